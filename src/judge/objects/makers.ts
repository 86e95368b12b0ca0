// The objects that a cluster has although no manifest or chart gives them.
import { listAt, mapAt, textAt, textsAt } from "../../base/data";
import { memoizeWeakly } from "../../base/once";
import type { KubeObject } from "../../repository/flux/model";
import { groupOf } from "../../repository/flux/object";
import { listPodTemplates } from "../placement/pod-templates";
import type { Subject } from "../subject/rule";
import { isBuiltIn, isFluxKind } from "./apis";
import { listApplied, listOfKind } from "./applied";
import { findAll } from "./checks";

export type Sought = Pick<KubeObject, "kind" | "namespace" | "name">;

const FLUX_PARTS = "(source|kustomize|helm|notification|image-\\w+)-controller|webhook-receiver|flux-operator";

/** Kubernetes, EKS, its add-ons and Flux's installers make these. Each pattern is for `namespace/name`. */
const PREINSTALLED = new Map([
  ["DaemonSet", /^kube-system\/(aws-node|kube-proxy|eks-.*|.*-csi-node)$/],
  ["Kustomization", /^flux-system\/flux-system$/],
  [
    "ConfigMap",
    /\/(kube-root-ca\.crt|istio-ca-root-cert)$|^kube-system\/(aws-auth|coredns|kube-proxy.*|amazon-vpc-cni)$/,
  ],
  ["Deployment", new RegExp(`^kube-system/(coredns|metrics-server)$|^flux-system/(${FLUX_PARTS})$`)],
  ["PriorityClass", /^\/system-(node|cluster)-critical$/],
  ["Role", /^kube-(system|public)\/(extension-apiserver-authentication-reader|system:.*|eks.*)$/],
  ["Secret", /^flux-system\/flux-system$/],
  ["Service", new RegExp(`^default/kubernetes$|^kube-system/(kube-dns|metrics-server)$|^flux-system/(${FLUX_PARTS})$`)],
  [
    "ServiceAccount",
    new RegExp(`/default$|^kube-system/(aws-node|coredns|kube-proxy|.*-csi-.*-sa)$|^flux-system/(${FLUX_PARTS})$`),
  ],
  ["StorageClass", /^\/gp2$/],
]);

/** By kind, where it names the Secrets that it makes. Without such a name, its own is taken. */
const SECRET_MAKERS = new Map([
  ["Certificate", "spec.secretName"],
  ["ExternalSecret", "spec.target.name"],
  ["Ingress", "spec.tls.*.secretName"],
  ["SealedSecret", "metadata.name"],
  ["SecretProviderClass", "spec.secretObjects.*.secretName"],
]);

function makesSecret(object: KubeObject, { namespace, name }: Sought): boolean {
  if (object.namespace !== namespace) return false;
  const names = findAll(object.value, SECRET_MAKERS.get(object.kind) ?? "").map(([, one]) => String(one));
  const hasOwnName = names.length === 0 && object.kind === "ExternalSecret";
  return (hasOwnName ? [object.name] : names).some((one) => one === name || one.includes("${"));
}

/** The kinds of these groups make nothing that another object would name. */
const MAKES_NOTHING =
  /^(karpenter\..*|nfd\.k8s-sigs\.io|kueue\.x-k8s\.io|gateway\.networking\.k8s\.io|elbv2\.k8s\.aws)$/;

const listTexts = (value: unknown): string[] =>
  typeof value === "object" && value !== null
    ? Object.values(value).flatMap(listTexts)
    : typeof value === "string"
      ? [value]
      : [];

/** The custom resources whose operators we do not know, each with all the text in it. */
const listOperated = memoizeWeakly((subject: Subject) =>
  listApplied(subject)
    .map(({ object }) => object)
    .filter((object) => !isBuiltIn(object) && !isFluxKind(object) && !SECRET_MAKERS.has(object.kind))
    .filter(
      ({ apiVersion, kind }) => !MAKES_NOTHING.test(groupOf(apiVersion)) && !/(Monitor|Rule|Store|Issuer)$/.test(kind),
    )
    .filter((object) => !listPodTemplates(object).some(({ isKnownKind }) => isKnownKind))
    .map((object) => ({ object, texts: new Set([object.name, ...listTexts(object.value.spec)]) })),
);

/** An operator names what it makes after its resource, or as that resource tells it. */
function mayBeOperated(subject: Subject, { namespace, name }: Sought): boolean {
  return listOperated(subject).some(({ object, texts }) => {
    const isBeside = namespace !== undefined && object.namespace === namespace;
    if (isBeside && `-${name}-`.includes(`-${object.name}-`)) return true;
    const isClusterWide = object.namespace === undefined || /^Cluster|^Bundle$/.test(object.kind);
    return texts.has(name) && (isBeside || isClusterWide || (namespace !== undefined && texts.has(namespace)));
  });
}

/** Whether a Role or ClusterRole lets its holder create a resource, such as `secrets`. */
export const grantsCreation = ({ kind, value }: KubeObject, resource: string): boolean =>
  kind.endsWith("Role") &&
  listAt(value, "rules").some((rule) => {
    const [resources, verbs] = [textsAt(rule, "resources"), textsAt(rule, "verbs")];
    const isNamed =
      resources.includes(resource) || (resources.includes("*") && textsAt(rule, "apiGroups").includes("*"));
    return isNamed && (verbs.includes("create") || verbs.includes("*"));
  });

/** Reflector, the replicator and kubed copy an object to other namespaces when its annotations ask them to. */
export const isCopied = ({ value }: KubeObject): boolean =>
  [mapAt(value, "metadata"), mapAt(value, "spec")].some((part) =>
    /reflector\.v1\.k8s\.emberstack\.com|replicator\.v1\.mittwald\.de|kubed\.appscode\.com/.test(JSON.stringify(part)),
  );

/** An ExternalSecret, a Certificate or the like writes to this Secret, and may add keys to those of its manifest. */
export const isFilledSecret = (subject: Subject, sought: Sought): boolean =>
  sought.kind === "Secret" &&
  listOfKind(subject, ...SECRET_MAKERS.keys()).some(({ object }) =>
    makesSecret(object, isCopied(object) ? { ...sought, namespace: object.namespace } : sought),
  );

function mayBeMadeSecret(subject: Subject, sought: Sought): boolean {
  return (
    isFilledSecret(subject, sought) ||
    listOfKind(subject, "Role").some(
      ({ object }) => object.namespace === sought.namespace && grantsCreation(object, "secrets"),
    )
  );
}

const isClaimOfSet = ({ namespace, name, value }: KubeObject, sought: Sought): boolean =>
  namespace === sought.namespace &&
  listAt(value, "spec", "volumeClaimTemplates").some((claim) =>
    sought.name.startsWith(`${textAt(claim, "metadata", "name")}-${name}-`),
  );

/** Whether something that runs in the cluster may make the object. */
export function mayBeMade(subject: Subject, sought: Sought): boolean {
  const { kind, namespace = "", name } = sought;
  if (PREINSTALLED.get(kind)?.test(`${namespace}/${name}`)) return true;
  if (kind === "Secret" && mayBeMadeSecret(subject, sought)) return true;
  if (
    kind === "PersistentVolumeClaim" &&
    listOfKind(subject, "StatefulSet").some(({ object }) => isClaimOfSet(object, sought))
  )
    return true;
  // Few operators may create classes, and those that may, such as Longhorn and the GPU Operator, do.
  const resource = `${kind.toLowerCase()}es`;
  const mayCreate = ({ object }: { object: KubeObject }): boolean =>
    JSON.stringify(object.value.rules ?? []).includes(resource) && grantsCreation(object, resource);
  if (kind.endsWith("Class")) return listOfKind(subject, "ClusterRole").some(mayCreate);
  return (
    listOfKind(subject, kind).some(({ object }) => object.name === name && isCopied(object)) ||
    mayBeOperated(subject, sought)
  );
}
