// Most kustomizations only list files, and treat each object by itself. A comparison then has kustomize build only the
// entries that it needs, which matters when one Kustomization holds a whole cluster.
import { dig, listAt, textAt, type DataMap } from "../../base/data";
import { inputsOf, resolveEntry, type Inputs } from "./inputs";

/** Resources whose built form depends on nothing outside `files`. */
export interface Part {
  /** A file or a folder of the artifact. */
  path: string;
  /** What it is built from. */
  own: string[];
  /** The kustomizations that lead to it, and their patches. */
  above: string[];
}

const ONE_AT_A_TIME = ["resources", "patches", "images", "labels", "commonLabels", "commonAnnotations"];
const INERT = ["apiVersion", "kind", "metadata"];

/** A patch without a target fails when its object is absent, and one that renames an object changes those that name it. */
const isLocalPatch = (patch: unknown): boolean =>
  dig(patch, "target") !== undefined && !dig(patch, "options") && !textAt(patch, "patch")?.includes("/metadata/name");

function isList(value: DataMap): boolean {
  const known = Object.keys(value).every((key) => ONE_AT_A_TIME.includes(key) || INERT.includes(key));
  return (
    known &&
    listAt(value, "patches").every(isLocalPatch) &&
    listAt(value, "resources").every((entry) => typeof entry === "string")
  );
}

/** `top` is the kustomization of the inputs' own folder, as Flux edits it. */
export function partsOf(inputs: Inputs, top: DataMap): Part[] {
  const whole = [{ path: inputs.folder, own: [...inputs.files], above: [] }];
  if (inputs.faults.length > 0 || inputs.remotes.length > 0) return whole;
  const lists: string[] = [];

  function split(path: string, above: string[]): Part[] {
    const kustomization = inputs.kustomizations.get(path);
    if (!kustomization) return [{ path, own: [path], above }];
    const { file } = kustomization;
    const value = path === inputs.folder ? top : kustomization.value;
    if (!isList(value) || lists.includes(file))
      return [{ path, own: [...inputsOf(inputs.artifact, { folder: path }).files], above }];
    lists.push(file);
    const patches = listAt(value, "patches").flatMap((patch) => textAt(patch, "path") ?? []);
    const through = [
      ...above,
      ...[file, ...patches.map((patch) => resolveEntry(path, patch))].filter((one) => inputs.files.has(one)),
    ];
    return listAt(value, "resources").flatMap((entry) => split(resolveEntry(path, String(entry)), through));
  }

  if (!isList(top)) return whole;
  const parts = split(inputs.folder, []);
  // A list that is also a base of some overlay must keep all its entries.
  const shared = parts.some(({ own }) => own.some((file) => lists.includes(file)));
  return shared || parts.length === 0 ? whole : parts;
}

/** The same build with only some of its parts. */
export function narrowed(inputs: Inputs, top: DataMap, kept: Part[]): { inputs: Inputs; top: DataMap } {
  const paths = new Set(kept.map(({ path }) => path));
  if (paths.has(inputs.folder)) return { inputs, top };
  const [own, above] = [new Set(kept.flatMap((part) => part.own)), new Set(kept.flatMap((part) => part.above))];
  const isKept = (path: string): boolean => paths.has(path) || above.has(inputs.kustomizations.get(path)?.file ?? "");
  const shortened = (folder: string, value: DataMap): DataMap => ({
    ...value,
    resources: listAt(value, "resources")
      .map(String)
      .filter((entry) => isKept(resolveEntry(folder, entry))),
  });
  const kustomizations: Inputs["kustomizations"] = new Map();
  for (const [folder, { file, value }] of inputs.kustomizations) {
    if (own.has(file)) kustomizations.set(folder, { file, value });
    else if (above.has(file) || folder === inputs.folder)
      kustomizations.set(folder, { file, value: shortened(folder, value), edited: true });
  }
  const files = new Set([...above, ...own]);
  const patchFiles = inputs.patchFiles.filter((file) => files.has(file));
  return { inputs: { ...inputs, files, kustomizations, patchFiles }, top: shortened(inputs.folder, top) };
}
