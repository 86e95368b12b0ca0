// The versions in patches, for when no object turns out to hold them.
import { textAt, type KeyPath } from "../../base/data";
import { splitPointer } from "../declared/kustomize/edits";
import { describeDoubt } from "../declared/kustomize/manifest";
import { readPatches, type Patch } from "../declared/kustomize/patches";
import { findSlot, findTyped, listItems, type Slot } from "../declared/kustomize/typed";
import { compileBuiltTarget } from "../flux/target";
import { PINNING_KINDS } from "./objects";
import type { PinType } from "./pin";
import type { Placements } from "./placements";

export interface PatchedVersion {
  type: PinType;
  name: string;
  slot: Slot;
  reason: string;
  /** It may change an object all the same. */
  isDoubted: boolean;
}

const UNMATCHED = "the patch matches nothing that its kustomization builds from this repository";

function listVersions({ body, target }: Patch): { type: PinType; slot: Slot }[] {
  const selects = compileBuiltTarget({ kind: target ? target.kind : textAt(body?.value, "kind") });
  const findSlots = (path: KeyPath): Slot | Slot[] => {
    if (!Array.isArray(body?.value)) return findSlot(body, ...path) ?? [];
    return listItems(body).flatMap((operation) => {
      const pointer = splitPointer(textAt(operation.value, "path"));
      const sets =
        textAt(operation.value, "op") !== "test" && pointer.every((key, index) => key === String(path[index]));
      return (sets && findSlot(operation, "value", ...path.slice(pointer.length))) || [];
    });
  };
  return PINNING_KINDS.filter(({ kind }) => selects({ kind, name: "" })).flatMap(({ type, versions }) =>
    versions.flatMap(findSlots).map((slot) => ({ type, slot })),
  );
}

/** A patch may hand patches of its own to a Flux Kustomization. */
const withInner = (patch: Patch): Patch[] => [
  patch,
  ...readPatches(findTyped(patch.body, "spec"), "patches").flatMap(withInner),
];

export function listPatchedVersions({ builds, external }: Placements): PatchedVersion[] {
  const describe = (patch: Patch, reason: string, isDoubted: boolean): PatchedVersion[] =>
    withInner(patch).flatMap((one) => {
      const { target, body } = one;
      const name = target
        ? (target.name?.replaceAll("\\", "") ?? target.kind)
        : textAt(body?.value, "metadata", "name");
      return listVersions(one).map(({ type, slot }) => ({ type, name: name ?? "patch", slot, reason, isDoubted }));
    });
  const built = builds.flatMap(({ patches, doubted, unseen: [unseen] }) =>
    patches.flatMap((patch) => {
      const doubt = doubted.get(patch);
      if (doubt) return describe(patch, `what the patch changes is not known: ${describeDoubt(doubt)}`, true);
      return describe(patch, unseen ? `${UNMATCHED}, and ${unseen} is not followed` : UNMATCHED, unseen !== undefined);
    }),
  );
  const unbuilt = external.flatMap(({ typed }) => readPatches(findTyped(typed, "spec"), "patches"));
  return [...built, ...unbuilt.flatMap((patch) => describe(patch, UNMATCHED, true))];
}
