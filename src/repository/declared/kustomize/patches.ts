// Reads a kustomization's patches, and applies them to the objects that they select.
import { dig, groupBy, isDataMap, textAt } from "../../../base/data";
import { InputError, NOWHERE, orInputError, type Position } from "../../../base/located";
import { isInline } from "../../flux/inputs";
import { PatchEntry, type PatchTarget } from "../../flux/schema";
import { compileTarget } from "../../flux/target";
import { applyOperations, cutAtList, mergePatch, splitPointer } from "./edits";
import { isModelled, unwrapLists } from "./files";
import { asCandidate, createManifest, findDoubt, listIdentities, rememberIdentity } from "./manifest";
import { wasEverNamed, withContent, withDoubts, type Doubt, type Manifest } from "./manifest";
import { findTyped, listChildren, listItems, locateTyped, withEntries, withTyped, type Typed } from "./typed";

export const PATCH_FIELDS = ["patchesStrategicMerge", "patches", "patchesJson6902"] as const;
export type PatchField = (typeof PATCH_FIELDS)[number];

export interface Patch {
  field: PatchField;
  target: PatchTarget | undefined;
  options: Record<string, unknown>;
  /** A map to merge, or a list of operations. Undefined when it cannot be read. */
  body: Typed | undefined;
  at: Position;
}

/** Gives the documents of a file that a kustomization names; undefined when they cannot be read. */
export type ReadEntry = (path: string) => Typed[] | undefined;

/** The documents in a string. Older Flux APIs hold a patch as data instead. */
export function readInline(typed: Typed | undefined): Typed[] | undefined {
  const text = typed?.value;
  if (!typed || typeof text !== "string") return typed && [typed];
  const read = orInputError(() => typed.places?.inner(typed.path, text));
  return read instanceof InputError ? undefined : read?.filter(({ value }) => value !== null);
}

/** `holder` is a kustomization.yaml, or the `spec` of a Flux Kustomization, whose patches name no file. */
export function readPatches(holder: Typed | undefined, field: PatchField, readEntry?: ReadEntry): Patch[] {
  return listItems(findTyped(holder, field)).flatMap((entry) => {
    const isBare = field === "patchesStrategicMerge";
    const { path, target, options } = PatchEntry.parse(isBare ? {} : entry.value);
    const file = typeof entry.value === "string" && !isInline(entry.value) ? entry.value : path;
    const inline = isBare ? entry : findTyped(entry, "patch");
    const bodies = file && readEntry ? readEntry(file) : readInline(inline);
    const at = locateTyped(inline ?? entry, inline ? [] : ["path"]) ?? NOWHERE;
    const patch = { field, target, options: readEntry ? options : {}, at };
    return (bodies?.flatMap(unwrapLists) ?? [undefined]).map((body): Patch => ({ ...patch, body }));
  });
}

const SELECTED_BY = {
  name: "name",
  namespace: "namespace",
  labelSelector: "labels",
  annotationSelector: "annotations",
};

/** Gives true or false, or the doubt that keeps us from telling whether a target selects an object. */
export function compileSelection(target: PatchTarget, at: Position): (manifest: Manifest) => boolean | Doubt {
  const selects = compileTarget(target);
  const unreadable: Doubt = { path: [], cause: "the target's pattern", at };
  return (manifest) => {
    if (!selects) return (compileTarget({ kind: target.kind })?.(asCandidate(manifest)) ?? true) && unreadable;
    if (manifest.doubts.length === 0) return selects(asCandidate(manifest));
    const doubts = Object.entries(SELECTED_BY).flatMap(([key, field]) => {
      const doubt = dig(target, key) ? findDoubt(manifest, ["metadata", field]) : undefined;
      return doubt ? { key, doubt } : [];
    });
    const certain = { ...target, ...Object.fromEntries(doubts.map(({ key }) => [key, undefined])) };
    return compileTarget(certain)?.(asCandidate(manifest)) === true && (doubts[0]?.doubt ?? true);
  };
}

/** A patch without a target is for the object that it names. */
function selectNamed(named: Manifest): (manifest: Manifest) => boolean | Doubt {
  return (manifest) => {
    if (manifest.kind !== named.kind || manifest.apiVersion !== named.apiVersion) return false;
    if (wasEverNamed(manifest, named)) return true;
    const hasName = listIdentities(manifest).some(({ name }) => name === named.name);
    return findDoubt(manifest, ["metadata", "name"], ...(hasName ? [["metadata", "namespace"]] : [])) ?? false;
  };
}

/** The parts of an object that a patch may change. */
function listTouched({ body }: Patch): string[][] {
  if (!body || dig(body.value, "$patch")) return [[]];
  if (Array.isArray(body.value)) {
    const pointers = body.value.flatMap((one) => ["path", "from"].flatMap((key) => textAt(one, key) ?? []));
    return pointers.map((pointer) => cutAtList(splitPointer(pointer)));
  }
  return ["metadata", "spec", "data"].flatMap((top) =>
    [...listChildren(findTyped(body, top)).keys()]
      .filter((key) => top !== "metadata" || (key !== "name" && key !== "namespace"))
      .map((key) => [top, String(key)]),
  );
}

/** A merge keeps the object's own API version, kind, namespace and, unless it is allowed to change, name. */
function dropIdentity(body: Typed, keepsName: boolean): Typed {
  const without = (map: Typed, ...keys: string[]): Typed =>
    withEntries(map, new Map([...listChildren(map)].filter(([key]) => !keys.includes(String(key)))));
  const metadata = findTyped(body, "metadata");
  const rest = without(body, "apiVersion", "kind");
  return metadata
    ? withTyped(rest, ["metadata"], without(metadata, "namespace", ...(keepsName ? ["name"] : [])))
    : rest;
}

export interface PatchLog {
  /** kustomize refuses the patch. */
  fail(at: Position, message: string): void;
  /** A patch found no object, which kustomize refuses unless it comes from somewhere that we cannot see. */
  miss(at: Position, message: string): void;
  drop(manifest: Manifest, by: Position): void;
  doubt(patch: Patch, doubt: Doubt): void;
}

function patchManifest(manifest: Manifest, patch: Patch, log: PatchLog): Manifest | undefined {
  const { body, options, field, at } = patch;
  const doubt = (cause: string, paths: string[][]): Doubt[] => paths.map((path) => ({ path, cause, at }));
  if (!body) return withDoubts(manifest, doubt("the unreadable patch", [[]]));
  const option = Object.keys(options).find((key) => options[key] !== false && key !== "allowNameChange");
  if (option) return withDoubts(manifest, doubt(`the patch option ${option}`, [[]]));
  const isMerge = isDataMap(body.value);
  const renames = options.allowNameChange === true;
  const { typed, unmodelled, failure } = isMerge
    ? mergePatch(manifest.typed, dropIdentity(body, !renames))
    : applyOperations(manifest.typed, body);
  if (failure && manifest.doubts.length === 0) log.fail(at, failure);
  if (!typed) return void log.drop(manifest, at);
  const remembered = (isMerge ? renames : field === "patches") ? rememberIdentity(manifest) : manifest;
  const patched = {
    ...withContent(remembered, typed),
    unpatched: [...manifest.unpatched, { typed: manifest.typed, by: at }],
  };
  return withDoubts(patched, doubt("the patch", failure ? listTouched(patch) : unmodelled));
}

function indexByName(manifests: (Manifest | undefined)[]): (name: string) => number[] {
  const entries = manifests.flatMap((manifest, index) => {
    if (!manifest) return [];
    // An object whose name is in doubt may answer to any.
    const names = findDoubt(manifest, ["metadata", "name"]) ? [""] : listIdentities(manifest).map(({ name }) => name);
    return [...new Set(names)].map((name) => ({ name, index }));
  });
  const byName = groupBy(entries, ({ name }) => name);
  return (name) => [...(byName.get(name) ?? []), ...(byName.get("") ?? [])].map(({ index }) => index);
}

export function applyPatches(manifests: Manifest[], patches: Patch[], log: PatchLog): Manifest[] {
  if (patches.length === 0) return manifests;
  const result: (Manifest | undefined)[] = [...manifests];
  // Most patches name their object, and an overlay may hold one for each of thousands.
  let findNamed: ReturnType<typeof indexByName> | undefined;
  for (const patch of patches) {
    const named = !patch.target && patch.body ? createManifest("", patch.body) : undefined;
    if (named && Array.isArray(named.typed.value)) log.fail(patch.at, "a JSON patch needs a target");
    if (named && !isModelled(named)) continue;
    const select = named ? selectNamed(named) : compileSelection(patch.target ?? {}, patch.at);
    const name = named?.name ?? /^[\w-]+$/.exec(patch.target?.name ?? "")?.[0];
    let isUsed = false;
    for (const index of name ? (findNamed ??= indexByName(result))(name) : result.keys()) {
      const manifest = result[index];
      const selection = manifest && select(manifest);
      if (!manifest || !selection) continue;
      isUsed = true;
      const patched =
        selection === true
          ? patchManifest(manifest, patch, log)
          : withDoubts(
              manifest,
              listTouched(patch).map((path) => ({ ...selection, path })),
            );
      result[index] = patched;
      const doubt = patched?.doubts[manifest.doubts.length];
      if (doubt) log.doubt(patch, doubt);
      if (doubt || (patched && patched.name !== manifest.name)) findNamed = undefined;
    }
    if (named && !isUsed)
      log.miss(
        patch.at,
        `the patch is for ${named.kind} ${named.name}, and there is none with its API version and namespace`,
      );
  }
  return result.filter((manifest) => manifest !== undefined);
}
