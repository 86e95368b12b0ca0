// `configMapGenerator` and `secretGenerator`, whose entries may be a Flux Kustomization's variables.
import { posix } from "node:path";
import { mapAt, type DataMap } from "../../../base/data";
import { GeneratorEntry } from "../../flux/schema";
import { createManifest, wasEverNamed, withContent, type Manifest } from "./manifest";
import { findTyped, listItems, makeUp, withTyped, type Typed } from "./typed";

const GENERATORS = [
  { key: "configMapGenerator", kind: "ConfigMap", field: "data" },
  { key: "secretGenerator", kind: "Secret", field: "stringData" },
];

function splitPair(text: string): [string, string] {
  const [key = "", ...rest] = text.split("=");
  return [key, rest.join("=")];
}

function readEntries(generator: unknown, readText: (path: string) => string): DataMap {
  const { literals, files, envs, env } = GeneratorEntry.parse(generator);
  const lines = [...envs, ...(env ? [env] : [])].flatMap((path) => readText(path).split(/\r?\n/));
  return Object.fromEntries([
    ...lines
      .map((line) => line.trimStart())
      .filter((line) => /^[^#]/.test(line))
      .map(splitPair),
    ...literals.map(splitPair).map(([key, value]): [string, string] => [key, value.replace(/^(["'])(.*)\1$/s, "$2")]),
    ...files
      .map(splitPair)
      .map(([key, path]): [string, string] => (path ? [key, readText(path)] : [posix.basename(key), readText(key)])),
  ]);
}

/** A generated object keeps its name without the hash, as do the references that kustomize would add it to. */
export function runGenerators(
  manifests: Manifest[],
  file: string,
  overlay: Typed | undefined,
  readText: (path: string) => string,
): Manifest[] {
  const result = [...manifests];
  for (const { key, kind, field } of GENERATORS) {
    for (const entry of listItems(findTyped(overlay, key))) {
      const { name = "", namespace, behavior } = GeneratorEntry.parse(entry.value);
      const data = readEntries(entry.value, readText);
      const isEdit = behavior === "merge" || behavior === "replace";
      const index = isEdit
        ? result.findIndex((one) => one.kind === kind && wasEverNamed(one, { name, namespace }))
        : -1;
      const old = result[index];
      if (old) {
        const kept = behavior === "merge" ? (mapAt(old.typed.value, field) as DataMap) : {};
        result[index] = withContent(old, withTyped(old.typed, [field], makeUp({ ...kept, ...data })));
      } else {
        const metadata: DataMap = namespace ? { name, namespace } : { name };
        const value = { apiVersion: "v1", kind, metadata, [field]: data };
        result.push(createManifest(file, { value, places: entry.places, path: entry.path }));
      }
    }
  }
  return result;
}
