import { unresolved } from "./pin";
import type { Manifest } from "./manifest";
import type { Placed } from "./place";
import { ancestors, type Scan } from "./scan";

export interface Reference {
  kind: string;
  name: string;
  /** Undefined when the files do not say. */
  namespace: string | undefined;
}

/** The objects that a reference may mean: the nearest ones, one of each that differs. Else why there is none. */
export type Resolve = (from: Placed, reference: Reference) => [Manifest, ...Manifest[]] | string;

export const show = ({ kind, namespace, name }: Reference): string =>
  `${kind} ${namespace ? `${namespace}/` : ""}${name}`;

function missing(reference: Reference, unread: Scan["unreadText"]): string {
  const { kind, name } = reference;
  if (!name) return "it names no source";
  const part = unread.find(({ text }) => /^kind:\s*["']?(\w+)/m.exec(text)?.[1] === kind && text.includes(name));
  if (part) return `${show(reference)} may be in ${part.file}, but ${part.reason}`;
  return unresolved("source's name", name) ?? `${show(reference)} is not in this repository`;
}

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

export function resolverFor(placed: Placed[], unread: Scan["unreadText"]): Resolve {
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
        const [nearest, ...rivals] = index.get(`${kind} ${name} ${wanted} ${scope}`)?.values() ?? [];
        if (nearest) return [nearest, ...rivals];
      }
    }
    return missing({ kind, name, namespace }, unread);
  };
}
