import { lazy } from "../../base/once";
import type { FluxCluster, Release } from "../../repository/flux/model";
import { hidesOwnFiles, isUnreadPart } from "../../repository/flux/problems";
import { listVariables } from "../../repository/flux/substitute";
import { listUnknownAt } from "../../repository/flux/variables";
import type { Report, Subject } from "./rule";

/** A build failed, so whatever it would have applied is unknown, and its absence is not a second fault. */
export function hasFailedBuild(cluster: FluxCluster): boolean {
  return cluster.kustomizations.some(({ state }) => state === "failed");
}

/** Other objects refer to these, and one whose name holds an unknown variable may be the very one that they name. */
const MAY_BE_NAMED = /^(?:\w+Repository|Bucket|HelmChart|HelmRelease|Kustomization|Namespace)\//;

/** The cluster gets objects from somewhere that we do not read, so something absent here may exist there. */
export function hasOutsideObjects(cluster: FluxCluster): boolean {
  return (
    cluster.kustomizations.some(({ state }) => state === "external") ||
    cluster.problems.some((problem) => isUnreadPart(problem) && !problem.name.startsWith("HelmRelease/")) ||
    cluster.objects.some(({ id, owner }) => owner.hasUnknownVariables && id.includes("${") && MAY_BE_NAMED.test(id))
  );
}

/** A Kustomization that was not followed, or that reads another ref, may lead to any file of this repository. */
export const mayUseAnyFile = ({ problems, kustomizations }: FluxCluster): boolean =>
  kustomizations.some(({ readsOtherRef }) => readsOtherRef) || problems.some(hidesOwnFiles);

/** A finding that quotes a variable which only the cluster knows is about our placeholder, and so becomes a skip. */
export function excuseUnknownVariables(report: Report, { objects }: FluxCluster): Report {
  const unknown = lazy(() => new Set(objects.flatMap((object) => listUnknownAt(object))));
  return {
    ...report,
    find(rule, at, message, fix, severity) {
      if (!listVariables(message).some((name) => unknown().has(name))) report.find(rule, at, message, fix, severity);
      else
        report.skip(
          `${rule} at ${at.file}:${at.line}`,
          `it depends on a variable that only the cluster knows: ${message}`,
          "unknown-variable",
        );
    },
  };
}

/** The releases whose objects we do not have. */
export function unrendered({ cluster, rendered }: Subject): Release[] {
  return cluster.releases.filter((release) => !rendered.some((one) => one.release === release));
}
