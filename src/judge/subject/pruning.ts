import type { FluxObject } from "../../repository/flux/model";
import { dig, textAt } from "../../base/data";

/** One of kustomize-controller's switches, which it reads from annotations and labels. */
export const policyOf = ({ value }: FluxObject, name: "prune" | "ssa"): string | undefined =>
  (["annotations", "labels"] as const)
    .map((place) => textAt(value, "metadata", place, `kustomize.toolkit.fluxcd.io/${name}`)?.toLowerCase())
    .find(Boolean);

export const canBePruned = (object: FluxObject): boolean =>
  policyOf(object, "prune") !== "disabled" && dig(object.owner.object?.value, "spec", "prune") !== false;
