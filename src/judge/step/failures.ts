// The steps that fail, or do harm, although the states before and after are both valid.
import { dig, textAt } from "../../base/data";
import { isBefore, minorOf } from "../../base/versions";
import { MANDATORY_STOPS, upgradeNotes } from "../../model/facts/karpenter";
import type { ClusterComparison } from "../../repository/change/cluster";
import { NOT_REBUILT } from "../../repository/change/held";
import { pairsOf, type Pair } from "../../repository/change/pairs";
import { findKarpenterReleases, readChartVersion } from "../../repository/cluster/releases";
import type { FluxCluster, Release } from "../../repository/flux/model";
import type { RenderedRelease } from "../../repository/render/model";
import { findPoolDrift, judgeFluxLosses } from "../effects/flux";
import type { TerraformEffect } from "../effects/terraform";
import type { Risk } from "./risks";

type Failure = Omit<Risk, "cluster">;

/** A cluster in both states, with the releases that were rendered in each. */
export interface FluxStep {
  part: ClusterComparison;
  clusters: Pair<FluxCluster>;
  rendered: [RenderedRelease[], RenderedRelease[]];
}

function findLosses({ clusters }: FluxStep): Failure[] {
  const [before, after] = clusters;
  const isBlind = clusters.some((cluster) => cluster?.kustomizations.some(({ state }) => state === "failed"));
  return judgeFluxLosses(clusters).flatMap(({ section, name, fact, what: message }): Failure[] => {
    if (section === "nodePools") {
      const pool = before?.objects.find((object) => object.kind === "NodePool" && object.name === name);
      return isBlind ? [] : [{ rule: "pool-nodes-replaced", at: pool?.at(), message }];
    }
    const object = after?.releases.find((release) => release.name === name)?.object;
    if (fact === "removed" || !object) return [];
    if (fact === "kustomization")
      return [{ rule: "release-reinstalled", at: (object.owner.object ?? object).at(["metadata", "name"]), message }];
    // Flux completes such a move, and it may be meant.
    const fix = "Keep the old setting, or save the release's data first.";
    return [{ rule: "release-reinstalled", at: object.at(), message, fix, severity: "warning" }];
  });
}

function findDrift({ clusters }: FluxStep): Failure[] {
  return findPoolDrift(clusters).map(({ pool, fields, held }) => ({
    rule: "pool-nodes-replaced",
    at: pool.at(),
    message: `the nodes of \`${pool.id}\` drift through ${fields.join(", ")}: ${
      held ? "its budgets keep them, so only new nodes change" : "Karpenter replaces them"
    }`,
    ...(held && { fix: "Delete its NodeClaims when their jobs can be interrupted." }),
  }));
}

interface ChartMove {
  release: Release;
  from: string;
  to: string;
}

function listChartMoves({ clusters, rendered }: FluxStep): ChartMove[] {
  const readVersion = (release: Release | undefined, side: 0 | 1): string | undefined => {
    const resolved = rendered[side].find((one) => one.release === release)?.chart.version;
    return release && readChartVersion(release, resolved)?.version.replace(/^v/, "");
  };
  const [before = [], after = []] = clusters.map((cluster) => cluster?.releases);
  return pairsOf(before, after, ({ object }) => object.id).flatMap(([old, release]) => {
    const [from, to] = [readVersion(old, 0), readVersion(release, 1)];
    return release && from && to && from !== to && old?.chartName === release.chartName ? { release, from, to } : [];
  });
}

function judgeKarpenterMove({ release, from, to }: ChartMove): Failure[] {
  if (findKarpenterReleases([release], "karpenter").length === 0) return [];
  const at = release.versionAt();
  const stops = MANDATORY_STOPS.filter((stop) => isBefore(from, stop.from) && !isBefore(to, stop.before));
  return [
    ...stops.map(({ from: first, before, why }): Failure => {
      const message = `Karpenter goes from ${from} to ${to}, but must first stop at a release from ${first} and below ${before}: ${why}`;
      return { rule: "karpenter-stop-skipped", at, message };
    }),
    ...upgradeNotes(from, to)
      .filter(({ review }) => review)
      .map(({ version, steps }): Failure => {
        return { rule: "karpenter-upgrade", at, message: `Karpenter crosses ${minorOf(version)}: ${steps.join(" ")}` };
      }),
  ];
}

function judgePreservedValues({ release: { object }, from, to }: ChartMove): Failure[] {
  const path = ["spec", "upgrade", "preserveValues"];
  if (dig(object.value, ...path) !== true) return [];
  const message = `\`${object.id}\` has \`upgrade.preserveValues\`, so chart ${to} gets the old values and defaults of ${from}, and not its own`;
  return [{ rule: "values-preserved", at: object.at(path), message }];
}

export const refusesOwnership = ({ object }: Release, action: string): boolean =>
  dig(object.value, "spec", action, "disableTakeOwnership") === true;

function findUnadopted({ clusters: [before], rendered: [old, now] }: FluxStep): Failure[] {
  return now.flatMap(({ release, objects, crds }): Failure[] => {
    const isOwn = (other: Release): boolean =>
      other.releaseName === release.releaseName && other.targetNamespace === release.targetNamespace;
    const action = before?.releases.some(isOwn) ? "upgrade" : "install";
    if (!refusesOwnership(release, action)) return [];
    const listIds = (renderings: RenderedRelease[]): string[] =>
      renderings.flatMap((one) => [...one.objects.filter(({ hook }) => !hook), ...one.crds].map(({ id }) => id));
    const plain = (before?.objects ?? []).filter(
      ({ value }) => textAt(value, "metadata", "annotations", "meta.helm.sh/release-name") !== release.releaseName,
    );
    const existing = new Set([...listIds(old.filter((one) => !isOwn(one.release))), ...plain.map(({ id }) => id)]);
    const owned = new Set(listIds(old.filter((one) => isOwn(one.release))));
    const [first, ...rest] = [...objects, ...crds.filter(({ fromCrdsFolder }) => !fromCrdsFolder)].filter(
      ({ id, hook }) => !hook && existing.has(id) && !owned.has(id),
    );
    if (!first) return [];
    const which = `\`${first.id}\`${rest.length > 0 ? ` and ${rest.length} more` : ""}`;
    const message = `\`${release.object.id}\` has \`disableTakeOwnership\`, so it cannot adopt ${which}, which the cluster has already`;
    return [{ rule: "object-not-adopted", at: release.object.at(["spec", action, "disableTakeOwnership"]), message }];
  });
}

function findUnbuiltCharts({ part }: FluxStep): Failure[] {
  return part.diff.releases
    .filter(({ held }) => held === NOT_REBUILT)
    .map(({ namespace, name, at }) => ({
      rule: "chart-not-rebuilt",
      at,
      message: `\`HelmRelease/${namespace}/${name}\`: ${NOT_REBUILT}`,
    }));
}

/** The messages may quote secrets. */
export function findFluxFailures(step: FluxStep): Risk[] {
  const moves = listChartMoves(step);
  return [
    ...findLosses(step),
    ...findDrift(step),
    ...moves.flatMap(judgeKarpenterMove),
    ...moves.flatMap(judgePreservedValues),
    ...findUnadopted(step),
    ...findUnbuiltCharts(step),
  ].map((failure) => ({ ...failure, cluster: step.part.name }));
}

export function findTerraformFailures(effects: TerraformEffect[], cluster: string): Risk[] {
  return effects.flatMap(({ loss, at }): Risk[] => {
    if (loss?.fact !== "kubernetes") return [];
    // EKS takes a step back by one minor in the week after an upgrade, and the files do not tell when that was.
    const severity = loss.what.includes("can roll back") ? "warning" : "error";
    return [{ rule: "kubernetes-step", cluster, at, message: loss.what, severity }];
  });
}
