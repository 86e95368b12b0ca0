// The few fields of a Kubernetes object that decide which version of what it pins.
import { InputError, type Position } from "../../base/located";
import { dig, listAt, mapAt, textAt, textsAt, type KeyPath } from "../../base/data";
import type { Slot } from "./pin";
import { below, type Reader } from "./reader";

const FIELD_PATHS = {
  namespace: "metadata/namespace",
  releaseName: "spec/releaseName",
  chart: "spec/chart/spec/chart",
  version: "spec/chart/spec/version",
  chartSourceKind: "spec/chart/spec/sourceRef/kind",
  chartSourceName: "spec/chart/spec/sourceRef/name",
  chartSourceNamespace: "spec/chart/spec/sourceRef/namespace",
  chartRefKind: "spec/chartRef/kind",
  chartRefName: "spec/chartRef/name",
  chartRefNamespace: "spec/chartRef/namespace",
  ownChart: "spec/chart",
  ownVersion: "spec/version",
  sourceKind: "spec/sourceRef/kind",
  sourceName: "spec/sourceRef/name",
  sourceNamespace: "spec/sourceRef/namespace",
  url: "spec/url",
  insecure: "spec/insecure",
  tag: "spec/ref/tag",
  semver: "spec/ref/semver",
  digest: "spec/ref/digest",
  path: "spec/path",
  targetNamespace: "spec/targetNamespace",
  amiAlias: "spec/amiSelectorTerms/0/alias",
} as const;

export type Field = keyof typeof FIELD_PATHS;
export type Fields = Partial<Record<Field, Slot>>;

const FIELDS = Object.entries(FIELD_PATHS).map(([field, path]) => ({
  field: field as Field,
  pointer: `/${path}/`,
  path: path.split("/").map((step) => (step === "0" ? 0 : step)),
}));

export const VERSION_FIELDS = ["version", "ownVersion", "tag", "semver", "amiAlias"] as const;

const GROUPS: Record<string, string> = {
  HelmRelease: "helm.toolkit.fluxcd.io",
  HelmRepository: "source.toolkit.fluxcd.io",
  HelmChart: "source.toolkit.fluxcd.io",
  OCIRepository: "source.toolkit.fluxcd.io",
  Kustomization: "kustomize.toolkit.fluxcd.io",
  EC2NodeClass: "karpenter.k8s.aws",
};

export const KINDS = Object.keys(GROUPS);

export interface Manifest {
  kind: string;
  at: Position;
  /** Every name that kustomize has given it, the first first. A patch may use any. */
  names: string[];
  /** The same for namespaces. */
  namespaces: string[];
  labels: Record<string, unknown>;
  annotations: Record<string, unknown>;
  fields: Fields;
  /** Its fields before each patch that replaced a version. */
  earlier: Fields[];
  /** What a Flux Kustomization does to the objects at its path. */
  patches: Patch[];
  components: string[];
  /** The manifest as it is in its file, when this is a changed copy. */
  origin?: Manifest;
}

export interface Target {
  kind?: string;
  name?: string;
  namespace?: string;
  labelSelector?: string;
  annotationSelector?: string;
}

/** A strategic merge patch, or one operation of a JSON patch. */
export interface Patch {
  target: Target;
  clears: Field[];
  sets: Fields;
  deletes?: boolean;
  patches?: Patch[];
}

function fieldsOf(reader: Reader, under = "/"): Fields {
  const fields: Fields = {};
  const depth = under.split("/").length - 2;
  const encrypted = depth === 0 && dig(reader.value, "sops", "mac") !== undefined;
  for (const { field, pointer, path } of FIELDS) {
    const rest = depth === 0 ? path : path.slice(depth);
    const value = pointer.startsWith(under) ? dig(reader.value, ...rest) : undefined;
    const slot = value === undefined || typeof value === "object" ? undefined : reader.slot(rest);
    if (slot && encrypted) slot.locked = "the file is encrypted with SOPS, and an edit would break its checksum";
    if (slot) fields[field] = slot;
  }
  return fields;
}

export function manifestsOf(reader: Reader): Manifest[] {
  const { value } = reader;
  const kind = textAt(value, "kind") ?? "";
  if (kind === "List") return listAt(value, "items").flatMap((item, i) => manifestsOf(below(reader, item, "items", i)));
  if (!Object.hasOwn(GROUPS, kind) || !textAt(value, "apiVersion")?.startsWith(`${GROUPS[kind]}/`)) return [];
  const fields = fieldsOf(reader);
  const isFlux = kind === "Kustomization";
  return [
    {
      kind,
      at: reader.at(["kind"]),
      names: [reader.slot(["metadata", "name"])?.text ?? ""],
      namespaces: fields.namespace ? [fields.namespace.text] : [],
      labels: mapAt(value, "metadata", "labels"),
      annotations: mapAt(value, "metadata", "annotations"),
      fields,
      earlier: [],
      patches: isFlux ? inlinePatches(reader) : [],
      components: isFlux ? textsAt(value, "spec", "components") : [],
    },
  ];
}

export function targetOf(entry: unknown): Target | undefined {
  if (!dig(entry, "target")) return undefined;
  const keys = ["kind", "name", "namespace", "labelSelector", "annotationSelector"] as const;
  return Object.fromEntries(keys.map((key) => [key, textAt(entry, "target", key)]));
}

/** The documents of a patch that is written in place. One that is not YAML patches nothing; `check` reports it. */
export function patchDocuments(reader: Reader, path: KeyPath): Reader[] {
  try {
    return reader.inner(path);
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}

function inlinePatches(reader: Reader): Patch[] {
  return listAt(reader.value, "spec", "patches").flatMap((entry, index) =>
    patchDocuments(reader, ["spec", "patches", index, "patch"]).flatMap((one) => patchesOf(one, targetOf(entry))),
  );
}

function operationOf(reader: Reader, target: Target): Patch[] {
  const [op, path] = [textAt(reader.value, "op"), textAt(reader.value, "path")];
  if (!path || (op !== "add" && op !== "replace" && op !== "remove")) return [];
  const clears = FIELDS.filter(({ pointer }) => pointer.startsWith(`${path}/`)).map(({ field }) => field);
  const sets = op === "remove" ? {} : fieldsOf(below(reader, dig(reader.value, "value"), "value"), `${path}/`);
  return clears.length > 0 ? [{ target, clears, sets }] : [];
}

export function patchesOf(reader: Reader, given: Target | undefined): Patch[] {
  const { value } = reader;
  if (Array.isArray(value)) return given ? value.flatMap((op, i) => operationOf(below(reader, op, i), given)) : [];
  const { namespace, ...sets } = fieldsOf(reader);
  const [kind, name] = [textAt(value, "kind"), reader.slot(["metadata", "name"])?.text];
  if (!given && (!kind || !name)) return [];
  const target = given ?? {
    kind,
    name: name?.replace(/\W/g, "\\$&"),
    namespace: namespace?.text.replace(/\W/g, "\\$&"),
  };
  const isNull = (path: KeyPath): boolean => path.some((_, i) => dig(value, ...path.slice(0, i + 1)) === null);
  const clears = FIELDS.filter(({ path }) => path[0] === "spec" && isNull(path)).map(({ field }) => field);
  const patches = dig(value, "spec", "patches") ? inlinePatches(reader) : undefined;
  return [{ target, clears, sets, deletes: dig(value, "$patch") === "delete", patches }];
}
