import { isDataMap, textAt, type Data, type DataMap } from "../../base/data";
import type { FluxObject, KubeObject, Reference } from "./model";

const CLUSTER_SCOPED = new Set(
  `APIService CSIDriver CSINode CertificateSigningRequest ClusterIssuer ClusterPolicy ClusterRole ClusterRoleBinding
  ClusterExternalSecret ClusterSecretStore CustomResourceDefinition DeviceClass EC2NodeClass ENIConfig FlowSchema
  GatewayClass IngressClass IngressClassParams MutatingAdmissionPolicy MutatingAdmissionPolicyBinding
  MutatingWebhookConfiguration Namespace Node NodeClaim NodeFeatureRule NodeOverlay NodePool PersistentVolume
  PodSecurityPolicy PriorityClass PriorityLevelConfiguration RuntimeClass StorageClass ValidatingAdmissionPolicy
  ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttachment VolumeAttributesClass
  VolumeSnapshotClass VolumeSnapshotContent`.split(/\s+/),
);

export const isClusterScoped = (kind: string): boolean => CLUSTER_SCOPED.has(kind);

export function objectId({ kind, namespace, name }: Pick<KubeObject, "kind" | "namespace" | "name">): string {
  return namespace ? `${kind}/${namespace}/${name}` : `${kind}/${name}`;
}

/** Empty for the core group. */
export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));
}

/** Tells Flux's kinds from others of the same name, such as kustomize's own Kustomization. */
export function isFlux(object: Pick<KubeObject, "apiVersion" | "kind">, kind: string): boolean {
  return object.kind === kind && groupOf(object.apiVersion).endsWith(".fluxcd.io");
}

/** The same for the kinds of the Flux Operator. */
export function isOperatorKind(object: Pick<KubeObject, "apiVersion" | "kind">, kind: string): boolean {
  return object.kind === kind && groupOf(object.apiVersion) === "fluxcd.controlplane.io";
}

export const readOperatorAnnotation = ({ value }: KubeObject, name: string): string | undefined =>
  textAt(value, "metadata", "annotations", `fluxcd.controlplane.io/${name}`);

/** The key of a switch on an object, which depends on the controller that applies it. */
export const spellSwitch = ({ owner }: FluxObject, name: string): string =>
  `${owner.object?.kind === "ResourceSet" ? "fluxcd.controlplane.io" : "kustomize.toolkit.fluxcd.io"}/${name}`;

/** The state of such a switch, which Flux reads from annotations and labels. */
export const readSwitch = (object: FluxObject, name: "prune" | "ssa" | "force"): string | undefined =>
  ["annotations", "labels"]
    .map((place) => textAt(object.value, "metadata", place, spellSwitch(object, name))?.toLowerCase())
    .find(Boolean);

/** Undefined unless the value has a kind and a name. */
export function kubeObject(value: Data | undefined): KubeObject | undefined {
  if (!isDataMap(value)) return undefined;
  const kind = textAt(value, "kind");
  const name = textAt(value, "metadata", "name") ?? textAt(value, "metadata", "generateName");
  if (!kind || !name) return undefined;
  // kustomize puts its namespace on every kind that it does not know, and the API server drops it again.
  const namespace = isClusterScoped(kind) ? undefined : textAt(value, "metadata", "namespace") || undefined;
  const apiVersion = textAt(value, "apiVersion") ?? "";
  return { id: objectId({ kind, namespace, name }), apiVersion, kind, namespace, name, value };
}

export const namespaceOf = (object: Pick<KubeObject, "namespace">): string => object.namespace ?? "default";

export function referenceTo(object: KubeObject): Reference {
  return { kind: object.kind, namespace: namespaceOf(object), name: object.name };
}

/** Reads a `sourceRef`, `chartRef`, `dependsOn` or `valuesFrom` entry of `from`. */
export function referenceIn(from: Pick<KubeObject, "namespace">, entry: unknown, kind: string): Reference {
  return {
    kind: textAt(entry, "kind") ?? kind,
    namespace: textAt(entry, "namespace") || namespaceOf(from),
    name: textAt(entry, "name") ?? "",
  };
}

export const isCiphertext = (text: string): boolean => text.includes("ENC[AES256_GCM,");

/** A ConfigMap's or Secret's entries as text. Ciphertext stays as it is. */
export function entriesOf({ kind, value }: Pick<KubeObject, "kind" | "value">): Map<string, string> {
  const entries = new Map<string, string>();
  const add = (map: DataMap[string] | undefined, base64: boolean): void => {
    for (const [key, item] of Object.entries(isDataMap(map) ? map : {})) {
      const text = typeof item === "string" ? item : item === null ? "" : JSON.stringify(item);
      entries.set(key, base64 && !isCiphertext(text) ? Buffer.from(text, "base64").toString() : text);
    }
  };
  add(value.data, kind === "Secret");
  add(value.stringData, false);
  return entries;
}
