import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { InputError, startOf, type Position } from "../../base/located";
import { dig, listAt, textAt, type KeyPath } from "../../base/data";
import type { YamlDocument } from "../../base/yaml";
import { isYaml } from "./artifact";
import type { Inputs } from "./inputs";
import type { KubeObject } from "./model";
import { PatchEntry } from "./schema";
import { literal } from "./sourceignore";
import { compileBuiltTarget } from "./target";

const ORIGIN = /^( +)config\.kubernetes\.io\/origin: \|\n((?:\1 .*\n)+)/m;

/** Takes kustomize's note of where an object came from off its text. The path is the artifact's. */
export function takeOrigin(inputs: Inputs, document: string): { text: string; path: string | undefined } {
  const note = ORIGIN.exec(document)?.[2];
  if (!note) return { text: document, path: undefined };
  const text = document.replace(ORIGIN, "").replace(/^ {2}annotations:\n(?! {4})/m, "");
  const named = /^ *(?:path|configuredIn): ["']?(.*?)["']?$/m.exec(note)?.[1];
  const path = named && !/^ *repo: /m.test(note) ? posix.join(inputs.folder, named) : undefined;
  return { text, path: path && inputs.files.has(path) ? path : undefined };
}

/** How well a typed name fits the built one, which may have gained a prefix, a suffix, a hash or a variable's value. */
function fit(typed: string | undefined, built: string): number {
  if (!typed) return 0;
  if (typed === built) return 1000;
  const pattern = typed
    .split(/\$\{[^}]*\}/)
    .slice(0, 4)
    .map(literal)
    .join(".*");
  return new RegExp(pattern).test(built) ? typed.length : 0;
}

interface Typed {
  document: YamlDocument;
  /** Where in the document the object is: in a List, or as a generator's entry. */
  base: KeyPath;
}

function typedIn(inputs: Inputs, path: string, object: KubeObject): Typed | undefined {
  const documents = inputs.artifact.documents(path);
  let best: Typed | undefined;
  let highest = 0;
  for (const document of documents instanceof InputError ? [] : documents) {
    const generator = { ConfigMap: "configMapGenerator", Secret: "secretGenerator" }[object.kind];
    const each = (field: string): KeyPath[] => listAt(document.value, field).map((_, index) => [field, index]);
    for (const base of [[], ...each("items"), ...(generator ? each(generator) : [])]) {
      const value = dig(document.value, ...base);
      const generated = base[0] === generator && generator !== undefined;
      if (!generated && dig(value, "kind") !== object.kind) continue;
      const metadata = generated ? value : dig(value, "metadata");
      const sameNamespace = textAt(metadata, "namespace") === object.namespace;
      const score = 2 * fit(textAt(metadata, "name"), object.name) + (sameNamespace ? 1 : 0) + 0.5;
      if (score > highest) [best, highest] = [{ document, base }, score];
    }
  }
  return best;
}

function isNamed({ document, base }: Typed, object: KubeObject): boolean {
  return fit(textAt(document.value, ...base, "metadata", "name"), object.name) > 0;
}

/** The file that declares an object, for when a patch has replaced its annotations or a remote base holds it. */
export function searchOrigin(inputs: Inputs, object: KubeObject): string | undefined {
  return [...inputs.files].find((path) => {
    if (!isYaml(path) || inputs.patchFiles.includes(path) || !inputs.artifact.text(path).includes(object.name))
      return false;
    const typed = typedIn(inputs, path, object);
    return typed !== undefined && isNamed(typed, object);
  });
}

/** The inline patch that may select an object, names a field and holds its final value. */
function findInlinePatch(inputs: Inputs, object: KubeObject, key: string, value: string): Position | undefined {
  for (const { file, value: kustomization } of inputs.kustomizations.values()) {
    for (const field of ["patchesJson6902", "patches"]) {
      const index = listAt(kustomization, field).findLastIndex((entry) => {
        const patch = textAt(entry, "patch");
        if (!patch?.includes(key) || !patch.includes(value)) return false;
        const { kind, name } = PatchEntry.parse(entry).target ?? {};
        // The patch itself, or a variable, may have given the object another name.
        return compileBuiltTarget({ kind, name: key === "name" || name?.includes("${") ? undefined : name })(object);
      });
      const documents = index < 0 ? [] : inputs.artifact.documents(file);
      const start = documents instanceof InputError ? undefined : documents[0]?.at([field, index, "patch"]);
      if (start) return findText(inputs.artifact.text(file), start, value) ?? start;
    }
  }
  return undefined;
}

/** The first place at or after `from` where a file's text holds `wanted`. */
export function findText(text: string, from: Position, wanted: string): Position | undefined {
  const lines = text.split("\n");
  const index = lines.findIndex((line, index) => index >= from.line - 1 && line.includes(wanted));
  return index < 0 ? undefined : { file: from.file, line: index + 1, column: (lines[index] ?? "").indexOf(wanted) + 1 };
}

/** Where the value at `path` of a built object is typed. Files are parsed only when this is asked. */
export function positionOf(inputs: Inputs, origin: string, object: KubeObject, path: KeyPath): Position {
  const declared = typedIn(inputs, origin, object);
  const start = ({ document, base }: Typed): Position =>
    document.at([...base, ...(path.length === 0 && document.find([...base, "kind"]) ? ["metadata", "name"] : path)]);
  const fallback = declared ? start(declared) : startOf(inputs.artifact.origin(origin));
  const final = dig(object.value, ...path);
  if (path.length === 0 || final === undefined) return fallback;
  const patches = inputs.patchFiles
    .flatMap((file) => typedIn(inputs, file, object) ?? [])
    .filter((typed) => isNamed(typed, object))
    .reverse();
  const valueIn = ({ document, base }: Typed): unknown => dig(document.value, ...base, ...path);
  const places = [...patches, ...(declared ? [declared] : [])].filter((typed) => valueIn(typed) !== undefined);
  const exact = places.find((typed) => isDeepStrictEqual(valueIn(typed), final));
  if (exact) return start(exact);
  const inline =
    typeof final === "object"
      ? undefined
      : findInlinePatch(inputs, object, String(path.at(-1)), JSON.stringify(final).replace(/^"|"$/g, ""));
  return inline ?? (places[0] ? start(places[0]) : fallback);
}
