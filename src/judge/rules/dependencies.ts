import { startOf } from "../../base/located";
import { unique } from "../../base/data";
import { nearest } from "../../base/nearest";
import type { Report, Rules, Subject } from "../subject/rule";
import { hasFailedBuild, hasOutsideObjects } from "../subject/unread";
import { circleThrough, kindOf, unitId, waitsOf, type Unit, type Waits } from "../subject/waits";

function missingDependencies({ cluster, rendered }: Subject, waits: Waits, report: Report): void {
  const fromCharts = new Set(rendered.flatMap(({ objects }) => objects.map(({ id }) => id)));
  for (const unit of waits.units) {
    for (const [index, reference] of unit.dependsOn.entries()) {
      const { kind, namespace, name } = reference;
      const id = `${kind}/${namespace}/${name}`;
      // A ResourceSet may wait for any object, and most come from elsewhere.
      if (!/^(?:Kustomization|HelmRelease|ResourceSet)$/.test(kind)) continue;
      if (!unit.object || waits.find(reference) || fromCharts.has(id) || id.includes("${")) continue;
      if (hasFailedBuild(cluster)) {
        report.skip(unitId(unit), `it depends on ${id}, which a build that failed may define`);
        continue;
      }
      const peers = waits.units.filter((other) => other !== unit && kindOf(other) === kind);
      const namesake = peers.find((other) => other.name === name);
      const near = nearest(
        name,
        peers.flatMap((other) => (other.namespace === namespace ? other.name : [])),
      );
      const fix = namesake
        ? `Set \`namespace: ${namesake.namespace}\` on this entry.`
        : near
          ? `Did you mean "${near}"?`
          : "Add it to the repository, or remove this entry.";
      const message = `${unitId(unit)} depends on ${id}, which nothing in the repository defines`;
      const at = unit.object.at(["spec", "dependsOn", index, "name"]);
      report.find(
        "dependency-missing",
        at,
        message,
        fix,
        hasOutsideObjects(cluster) && !namesake ? "warning" : undefined,
      );
    }
  }
}

function cycles({ cluster }: Subject, waits: Waits, report: Report): void {
  const reported = new Set<Unit>();
  // Nesting alone makes no circle, so each one passes through some dependsOn.
  for (const unit of waits.units.filter(({ dependsOn }) => dependsOn.length > 0)) {
    const circle = reported.has(unit) ? undefined : circleThrough(waits.applied(unit));
    if (!circle) continue;
    const members = unique(circle.map((step) => step.unit));
    const index = unit.dependsOn.findIndex((reference) => waits.find(reference) === circle[1]?.unit);
    if (index < 0) continue;
    for (const member of members) reported.add(member);
    report.find(
      "dependency-cycle",
      unit.object?.at(["spec", "dependsOn", index, "name"]) ?? startOf(cluster.root),
      `these wait for each other, so none becomes ready: ${[...members, unit].map(unitId).join(" -> ")}`,
      "Remove one dependsOn entry. A Kustomization with `wait: true` also waits for all that it applies.",
    );
  }
}

export const dependencyRules: Rules = (subject, report) => {
  const waits = waitsOf(subject.cluster);
  missingDependencies(subject, waits, report);
  cycles(subject, waits, report);
};
