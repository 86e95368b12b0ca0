// The features of kustomize that we do not model, and the parts of objects that each may change.
import { NOWHERE, type Position } from "../../../base/located";
import { isInline } from "../../flux/inputs";
import { FieldSpecs, OverlayFile, PluginConfig, Replacement, type PatchTarget } from "../../flux/schema";
import { cutAtList } from "./edits";
import { withDoubts, type Manifest } from "./manifest";
import { compileSelection, PATCH_FIELDS, readInline, type ReadEntry } from "./patches";
import { findTyped, listChildren, listItems, locateTyped, type Typed } from "./typed";

/** What a feature may change. */
interface Reach {
  target: PatchTarget;
  path: string[];
}

const EVERYTHING: Reach[] = [{ target: {}, path: [] }];

/** These add objects that we cannot see, and change none that we can. */
export const UNSEEN_SOURCES = ["generators", "helmCharts", "helmChartInflationGenerator"];

const MODELLED = `apiVersion kind metadata resources bases components namespace namePrefix nameSuffix commonLabels
  commonAnnotations configMapGenerator secretGenerator`.split(/\s+/);

/** These change no field that decides a version. `vars` can only fill in a `$(NAME)`, which stays as it is typed. */
const HARMLESS = `images imageTags replicas generatorOptions buildMetadata sortOptions validators helmGlobals crds
  vars`.split(/\s+/);

const KNOWN = new Set([...MODELLED, ...PATCH_FIELDS, ...HARMLESS, ...UNSEEN_SOURCES]);

/** The built-in transformers that change only their `fieldSpecs` and, in some cases, one field of the metadata. */
const BUILT_IN = new Map([
  ["NamespaceTransformer", ["namespace"]],
  ["PrefixTransformer", ["name"]],
  ["SuffixTransformer", ["name"]],
  ["PrefixSuffixTransformer", ["name"]],
  ["LabelTransformer", ["labels"]],
  ["AnnotationsTransformer", ["annotations"]],
  ["ImageTagTransformer", []],
  ["ReplicaCountTransformer", []],
]);

function reachFieldSpecs(specs: unknown): Reach[] {
  return FieldSpecs.parse(specs).map(({ kind, path = "" }) => ({
    target: { kind },
    path: cutAtList(path.replace(/^\//, "").split("/")),
  }));
}

function reachReplacement(value: unknown, readEntry: ReadEntry): Reach[] {
  const { path, targets } = Replacement.parse(value);
  if (path) {
    const entries = readEntry(path)?.flatMap((document) => [document.value].flat());
    return entries?.flatMap((entry) => reachReplacement(entry, () => undefined)) ?? EVERYTHING;
  }
  return targets.flatMap(({ select = {}, fieldPaths }) =>
    (fieldPaths.length > 0 ? fieldPaths : ["metadata.name"]).map((field) => ({
      // A replacement selects by any name or namespace that the object ever had, and a patch by only two of them.
      target: { kind: select.kind, labelSelector: select.labelSelector, name: select.name && `.*(?:${select.name}).*` },
      path: cutAtList(field.replace(/^\./, "").split(".")),
    })),
  );
}

function reachPlugin({ value }: Typed): Reach[] {
  const { apiVersion, kind = "", target = {}, fieldSpecs } = PluginConfig.parse(value);
  if (apiVersion !== "builtin") return EVERYTHING;
  const own = BUILT_IN.get(kind)?.map((field) => ({ target: {}, path: ["metadata", field] }));
  return own ? [...own, ...reachFieldSpecs(fieldSpecs)] : [{ target: { kind: target.kind }, path: [] }];
}

/** `nameReference` keeps a reference true to its object, which we find by its earlier names too. */
function reachConfiguration(document: Typed): Reach[] {
  return [...listChildren(document)].flatMap(([key, specs]) =>
    key === "nameReference" || key === "varReference" ? [] : reachFieldSpecs(specs.value),
  );
}

function reachField(key: string, field: Typed, readEntry: ReadEntry): Reach[] {
  const readEach = (reach: (document: Typed) => Reach[]): Reach[] =>
    listItems(field).flatMap((entry) => {
      const { value } = entry;
      const documents = typeof value === "string" && !isInline(value) ? readEntry(value) : readInline(entry);
      return documents?.flatMap(reach) ?? EVERYTHING;
    });
  switch (key) {
    case "replacements":
      return listItems(field).flatMap(({ value }) => reachReplacement(value, readEntry));
    case "transformers":
      return readEach(reachPlugin);
    case "configurations":
      return readEach(reachConfiguration);
    case "labels":
      return OverlayFile.parse({ labels: field.value }).labels.flatMap(({ fields }) => reachFieldSpecs(fields));
    // A schema can make a patch merge a list that it would otherwise replace.
    case "openapi":
      return ["amiSelectorTerms", "patches"].map((list) => ({ target: {}, path: ["spec", list] }));
    default:
      return EVERYTHING;
  }
}

export function doubtWhole(manifests: Manifest[], cause: string, at: Position): Manifest[] {
  return manifests.map((manifest) => withDoubts(manifest, [{ path: [], cause, at }]));
}

/** Puts in doubt whatever the rest of a kustomization.yaml may change. */
export function doubtUnmodelled(manifests: Manifest[], overlay: Typed | undefined, readEntry: ReadEntry): Manifest[] {
  let result = manifests;
  for (const [key, field] of listChildren(overlay)) {
    if (KNOWN.has(String(key)) || field.value === null) continue;
    const at = locateTyped(findTyped(overlay, key) ?? field) ?? NOWHERE;
    for (const { target, path } of reachField(String(key), field, readEntry)) {
      const select = compileSelection(target, at);
      result = result.map((one) => (select(one) ? withDoubts(one, [{ path, cause: `\`${key}\``, at }]) : one));
    }
  }
  return result;
}
