// What becomes of a violation, given who applies the object and what the repository leaves unknown.
import { dig, textAt } from "../../base/data";
import { isBefore } from "../../base/versions";
import { hasVariable } from "../../model/cluster/label-match";
import type { FluxCluster, Release } from "../../repository/flux/model";
import type { Violation } from "../crd/violation";
import type { Severity } from "../findings/catalog";
import { isBuiltIn } from "./apis";
import { keepsVariables, mayBePartial, type AppliedObject } from "./applied";

/** From Flux 2.8, Helm applies on the server's side by default. False when the version is not known. */
function appliesOnServer({ fluxVersion, featureGates }: FluxCluster, { object }: Release): boolean {
  if (textAt(object.value, "spec", "upgrade", "serverSideApply") === "enabled") return true;
  const written = dig(object.value, "spec", "install", "serverSideApply");
  if (typeof written === "boolean") return written;
  return fluxVersion !== undefined && !isBefore(fluxVersion, "2.8") && !featureGates.UseHelm3Defaults;
}

/** kustomize-controller passes Kubernetes' own kinds through their Go types, all but these. */
const SENT_AS_WRITTEN = ["Role", "ClusterRole", "APIService"];

export interface Consequence {
  severity: Severity;
  /** To follow the problem. */
  effect: string;
  /** To take the place of the violation's fix. */
  fix?: string;
}

/** Undefined when it does no harm, or may do none. */
export function weighViolation(
  cluster: FluxCluster,
  applied: AppliedObject,
  violation: Violation,
): Consequence | undefined {
  const { object, rendering, declaration } = applied;
  const { path, unknownField, onlyWhenApplied, isLack } = violation;
  if (isLack && mayBePartial(applied)) return undefined;
  const written = unknownField ? "" : JSON.stringify(dig(object.value, ...path) ?? "");
  if (hasVariable(written, ...path.map(String))) {
    // A variable that is still there has a value that only the cluster knows.
    if (!keepsVariables(applied)) return undefined;
    const fix = `Kustomization ${declaration.owner.name} has no postBuild, so Flux substitutes no variable. Add one.`;
    if (/^"[^"]*\$\{/.test(written) && object.kind !== "Secret") return { severity: "error", effect: "", fix };
  }
  if (!rendering) {
    const isDropped = unknownField && isBuiltIn(object) && !SENT_AS_WRITTEN.includes(object.kind);
    return { severity: "error", effect: isDropped ? ", so Flux drops it" : "" };
  }
  const { release } = rendering;
  if (onlyWhenApplied && !appliesOnServer(cluster, release))
    return unknownField ? { severity: "warning", effect: ", so it has no effect" } : undefined;
  // A chart may have made anything of a variable's text, such as 0 for a number.
  const isDoubtful = !unknownField && !keepsVariables(applied) && hasVariable(JSON.stringify(release.values));
  return {
    severity: isDoubtful ? "warning" : "error",
    effect: onlyWhenApplied ? ", which fails Helm's server-side apply" : "",
  };
}
