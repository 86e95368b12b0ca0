import type { Manifest } from "./manifest";
import type { Placed } from "./place";
import { ancestors } from "./scan";

export interface Reference {
  kind: string;
  name: string;
  /** Undefined when the files do not say. */
  namespace: string | undefined;
}

/** The objects that a reference may mean: the nearest ones, one of each that differs. */
export type Resolve = (from: Placed, reference: Reference) => Manifest[];

export function knownNamespace(namespace: string | undefined): string | undefined {
  return namespace?.includes("$") ? undefined : namespace;
}

function scopesOf({ manifest, root, batch }: Placed): string[] {
  return [`batch ${batch}`, `root ${root}`, ...[...ancestors(manifest.at.file)].map((folder) => `in ${folder}`)];
}

function identityOf({ kind, at, fields }: Manifest): string {
  return kind === "HelmRepository" ? (fields.url?.text.replace(/\/+$/, "") ?? "") : `${at.file}:${at.line}`;
}

const [ANY, UNKNOWN] = ["*", "?"];

export function resolverFor(placed: Placed[]): Resolve {
  const index = new Map<string, Map<string, Manifest>>();
  for (const one of placed) {
    const { manifest } = one;
    if (!["HelmRepository", "OCIRepository", "HelmChart"].includes(manifest.kind)) continue;
    const identity = identityOf(manifest);
    for (const scope of scopesOf(one)) {
      for (const name of manifest.names) {
        for (const namespace of [knownNamespace(manifest.namespaces.at(-1)) ?? UNKNOWN, ANY]) {
          const key = `${manifest.kind} ${name} ${namespace} ${scope}`;
          index.set(key, (index.get(key) ?? new Map<string, Manifest>()).set(identity, manifest));
        }
      }
    }
  }
  return (from, { kind, name, namespace }) => {
    for (const scope of scopesOf(from)) {
      for (const wanted of namespace ? [namespace, UNKNOWN] : [UNKNOWN, ANY]) {
        const found = index.get(`${kind} ${name} ${wanted} ${scope}`);
        if (found) return [...found.values()];
      }
    }
    return [];
  };
}
