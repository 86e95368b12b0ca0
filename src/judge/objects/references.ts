// The fields by which one object names another.
import { dig, listAt, textAt, type KeyPath } from "../../base/data";
import type { KubeObject } from "../../repository/flux/model";
import { isClusterScoped } from "../../repository/flux/object";
import { groupKind } from "../crd/providers";
import { findAll } from "./checks";

/**
 * `needed`: nothing runs without it. `wanted`: something may work without it, or it is often made by hand.
 * `private`: it is usually kept out of git, so only a near miss is worth a finding.
 */
export type Need = "needed" | "wanted" | "private";

export interface ObjectReference {
  kind: string;
  /** Undefined for a cluster-scoped kind. */
  namespace: string | undefined;
  name: string;
  need: Need;
  /** Where the name is written. */
  path: KeyPath;
  /** The entries that it takes from a ConfigMap or Secret. */
  keys: [path: KeyPath, key: string][];
}

/** `kinds` are the ones that are judged. The first is meant unless a `kind` is written beside the name. */
type Row = [pattern: string, kinds: string, need: Need];

const CONTAINERS = "containers|initContainers.*";

/** From a pod's spec. */
const POD_ROWS: Row[] = [
  ["serviceAccountName", "ServiceAccount", "needed"],
  ["priorityClassName", "PriorityClass", "needed"],
  ["runtimeClassName", "RuntimeClass", "needed"],
  ["imagePullSecrets.*.name", "Secret", "wanted"],
  [`${CONTAINERS}.env.*.valueFrom.configMapKeyRef.name`, "ConfigMap", "needed"],
  [`${CONTAINERS}.env.*.valueFrom.secretKeyRef.name`, "Secret", "wanted"],
  [`${CONTAINERS}.envFrom.*.configMapRef.name`, "ConfigMap", "needed"],
  [`${CONTAINERS}.envFrom.*.secretRef.name`, "Secret", "wanted"],
  ["volumes.*.configMap.name", "ConfigMap", "needed"],
  ["volumes.*.secret.secretName", "Secret", "wanted"],
  ["volumes.*.projected.sources.*.configMap.name", "ConfigMap", "needed"],
  ["volumes.*.projected.sources.*.secret.name", "Secret", "wanted"],
  ["volumes.*.persistentVolumeClaim.claimName", "PersistentVolumeClaim", "needed"],
  ["volumes.*.csi.volumeAttributes.secretProviderClass", "SecretProviderClass", "needed"],
  ["resourceClaims.*.resourceClaimName", "ResourceClaim", "needed"],
  ["resourceClaims.*.resourceClaimTemplateName", "ResourceClaimTemplate", "needed"],
];

const WEBHOOK: Row[] = [["webhooks.*.clientConfig.service.name", "Service", "wanted"]];
const SOURCE: Row[] = [["spec.secretRef|certSecretRef.name", "Secret", "private"]];
const ROUTE: Row[] = [["spec.rules.*.backendRefs.*.name", "Service", "wanted"]];
const WORKLOADS = "Deployment StatefulSet";

/** By `group/Kind`. */
const OBJECT_ROWS = new Map<string, Row[]>([
  ["admissionregistration.k8s.io/MutatingWebhookConfiguration", WEBHOOK],
  ["admissionregistration.k8s.io/ValidatingWebhookConfiguration", WEBHOOK],
  ["apiregistration.k8s.io/APIService", [["spec.service.name", "Service", "wanted"]]],
  ["autoscaling/HorizontalPodAutoscaler", [["spec.scaleTargetRef.name", WORKLOADS, "wanted"]]],
  ["keda.sh/ScaledObject", [["spec.scaleTargetRef.name", WORKLOADS, "wanted"]]],
  ["rbac.authorization.k8s.io/RoleBinding", [["roleRef.name", "Role", "wanted"]]],
  [
    "networking.k8s.io/Ingress",
    [
      ["spec.ingressClassName", "IngressClass", "wanted"],
      ["spec.defaultBackend.service.name", "Service", "wanted"],
      ["spec.rules.*.http.paths.*.backend.service.name", "Service", "wanted"],
    ],
  ],
  ["gateway.networking.k8s.io/HTTPRoute", ROUTE],
  ["gateway.networking.k8s.io/GRPCRoute", ROUTE],
  ["elbv2.k8s.aws/TargetGroupBinding", [["spec.serviceRef.name", "Service", "wanted"]]],
  ["resource.k8s.io/ResourceClaim", [["spec.devices.requests.*.exactly.deviceClassName", "DeviceClass", "needed"]]],
  [
    "resource.k8s.io/ResourceClaimTemplate",
    [["spec.spec.devices.requests.*.exactly.deviceClassName", "DeviceClass", "needed"]],
  ],
  ["cert-manager.io/Certificate", [["spec.issuerRef.name", "Issuer ClusterIssuer", "needed"]]],
  ["external-secrets.io/ExternalSecret", [["spec.secretStoreRef.name", "SecretStore ClusterSecretStore", "needed"]]],
  [
    "helm.toolkit.fluxcd.io/HelmRelease",
    [
      ["spec.serviceAccountName", "ServiceAccount", "needed"],
      ["spec.valuesFrom.*.name", "ConfigMap", "wanted"],
      ["spec.valuesFrom.*.name", "Secret", "private"],
    ],
  ],
  [
    "kustomize.toolkit.fluxcd.io/Kustomization",
    [
      ["spec.serviceAccountName", "ServiceAccount", "needed"],
      ["spec.healthChecks.*.name", `${WORKLOADS} DaemonSet HelmRelease Kustomization`, "wanted"],
      ["spec.decryption.secretRef.name", "Secret", "private"],
      ["spec.postBuild.substituteFrom.*.name", "ConfigMap Secret", "private"],
    ],
  ],
  ["source.toolkit.fluxcd.io/Bucket", SOURCE],
  ["source.toolkit.fluxcd.io/GitRepository", SOURCE],
  ["source.toolkit.fluxcd.io/HelmRepository", SOURCE],
  ["source.toolkit.fluxcd.io/OCIRepository", SOURCE],
]);

/** The Load Balancer Controller reads such a backend from an annotation. */
const isAction = (holder: unknown): boolean => textAt(holder, "port", "name") === "use-annotation";

function followRows(object: KubeObject, start: KeyPath, rows: Row[]): ObjectReference[] {
  const value = dig(object.value, ...start);
  return rows.flatMap(([pattern, kinds, need]) =>
    findAll(value, pattern).flatMap(([path, name]): ObjectReference[] => {
      const [holder, at] = [dig(value, ...path.slice(0, -1)), [...start, ...path.slice(0, -1)]];
      const judged = kinds.split(" ");
      const kind = textAt(holder, "kind") ?? judged[0] ?? "";
      if (typeof name !== "string" || name === "" || !judged.includes(kind)) return [];
      if (dig(holder, "optional") === true || isAction(holder)) return [];
      const namespace = isClusterScoped(kind) ? undefined : (textAt(holder, "namespace") ?? object.namespace);
      if (!isClusterScoped(kind) && (namespace === undefined || namespace.includes("${"))) return [];
      const keys = [...findAll(holder, "key"), ...findAll(holder, "items.*.key")].map(
        ([within, key]): [KeyPath, string] => [[...at, ...within], String(key)],
      );
      return [{ kind, namespace, name, need, path: [...start, ...path], keys }];
    }),
  );
}

export function listObjectReferences(object: KubeObject): ObjectReference[] {
  const rows = OBJECT_ROWS.get(groupKind(object));
  // With `kubeConfig`, these are the other cluster's.
  const isRemote = (pattern: string): boolean =>
    /serviceAccountName|healthChecks/.test(pattern) && dig(object.value, "spec", "kubeConfig") !== undefined;
  return rows
    ? followRows(
        object,
        [],
        rows.filter(([pattern]) => !isRemote(pattern)),
      )
    : [];
}

/** `path` is that of the pod's spec. */
export function listPodReferences(object: KubeObject, path: KeyPath): ObjectReference[] {
  const pod = dig(object.value, ...path);
  const mounted = findAll(pod, `${CONTAINERS}.volumeMounts|volumeDevices.*.name`).map(([, name]) => name);
  // A StatefulSet's own claim takes the place of a volume of its name.
  const replaced = findAll(object.value, "spec.volumeClaimTemplates.*.metadata.name").map(([, name]) => name);
  return followRows(object, path, POD_ROWS).filter((reference) => {
    const [field, index] = reference.path.slice(path.length);
    if (field !== "volumes") return true;
    const name = dig(listAt(pod, "volumes")[Number(index)], "name");
    // The kubelet passes over a volume that nothing mounts, but the scheduler waits for every claim.
    return !replaced.includes(name) && (mounted.includes(name) || reference.kind === "PersistentVolumeClaim");
  });
}
