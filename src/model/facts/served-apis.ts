// The APIs that a Kubernetes minor serves without any feature gate, which is what EKS serves, and those of Flux.
import { unique } from "../../base/data";
import { lazy } from "../../base/once";
import { isBefore } from "../../base/versions";

/** `since` is the first minor that serves the kinds, and `until` the first that no longer does. */
type ServedApi = [apiVersion: string, kinds: string, since?: string, until?: string];

const FLOW_CONTROL = "FlowSchema PriorityLevelConfiguration";
const RBAC = "ClusterRole ClusterRoleBinding Role RoleBinding";
const WEBHOOKS = "MutatingWebhookConfiguration ValidatingWebhookConfiguration";

/** The table is exact from 1.23 on. */
const SERVED_APIS: ServedApi[] = [
  ["v1", "Binding ComponentStatus ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolume"],
  ["v1", "PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount"],
  ["admissionregistration.k8s.io/v1", WEBHOOKS],
  ["admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding", "1.30"],
  ["admissionregistration.k8s.io/v1", "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding", "1.36"],
  ["apiextensions.k8s.io/v1", "CustomResourceDefinition"],
  ["apiregistration.k8s.io/v1", "APIService"],
  ["apps/v1", "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet"],
  ["authentication.k8s.io/v1", "TokenReview"],
  ["authentication.k8s.io/v1", "SelfSubjectReview", "1.28"],
  ["authorization.k8s.io/v1", "LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview"],
  ["authorization.k8s.io/v1", "SubjectAccessReview"],
  ["autoscaling/v1", "HorizontalPodAutoscaler"],
  ["autoscaling/v2", "HorizontalPodAutoscaler"],
  ["autoscaling/v2beta1", "HorizontalPodAutoscaler", "1.8", "1.25"],
  ["autoscaling/v2beta2", "HorizontalPodAutoscaler", "1.12", "1.26"],
  ["batch/v1", "CronJob Job"],
  ["batch/v1beta1", "CronJob", "1.8", "1.25"],
  ["certificates.k8s.io/v1", "CertificateSigningRequest"],
  ["coordination.k8s.io/v1", "Lease"],
  ["discovery.k8s.io/v1", "EndpointSlice"],
  ["discovery.k8s.io/v1beta1", "EndpointSlice", "1.17", "1.25"],
  ["events.k8s.io/v1", "Event"],
  ["events.k8s.io/v1beta1", "Event", "1.8", "1.25"],
  ["flowcontrol.apiserver.k8s.io/v1", FLOW_CONTROL, "1.29"],
  ["flowcontrol.apiserver.k8s.io/v1beta1", FLOW_CONTROL, "1.20", "1.26"],
  ["flowcontrol.apiserver.k8s.io/v1beta2", FLOW_CONTROL, "1.23", "1.29"],
  ["flowcontrol.apiserver.k8s.io/v1beta3", FLOW_CONTROL, "1.26", "1.32"],
  ["networking.k8s.io/v1", "Ingress IngressClass NetworkPolicy"],
  ["networking.k8s.io/v1", "IPAddress ServiceCIDR", "1.33"],
  ["node.k8s.io/v1", "RuntimeClass"],
  ["node.k8s.io/v1beta1", "RuntimeClass", "1.14", "1.25"],
  ["policy/v1", "PodDisruptionBudget"],
  ["policy/v1beta1", "PodDisruptionBudget PodSecurityPolicy", "1.10", "1.25"],
  ["rbac.authorization.k8s.io/v1", RBAC],
  ["resource.k8s.io/v1", "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice", "1.34"],
  ["scheduling.k8s.io/v1", "PriorityClass"],
  ["storage.k8s.io/v1", "CSIDriver CSINode StorageClass VolumeAttachment"],
  ["storage.k8s.io/v1", "CSIStorageCapacity", "1.24"],
  ["storage.k8s.io/v1", "VolumeAttributesClass", "1.34"],
  ["storage.k8s.io/v1beta1", "CSIStorageCapacity", "1.21", "1.27"],
];

/** These were gone by 1.23, and live on in old manifests and charts. */
const EARLIER_APIS: ServedApi[] = [
  ["admissionregistration.k8s.io/v1beta1", WEBHOOKS, "1.9", "1.22"],
  ["apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", "1.7", "1.22"],
  ["apiregistration.k8s.io/v1beta1", "APIService", "1.7", "1.22"],
  ["apps/v1beta1", "Deployment StatefulSet", "1.5", "1.16"],
  ["apps/v1beta2", "DaemonSet Deployment ReplicaSet StatefulSet", "1.8", "1.16"],
  ["certificates.k8s.io/v1beta1", "CertificateSigningRequest", "1.6", "1.22"],
  ["coordination.k8s.io/v1beta1", "Lease", "1.12", "1.22"],
  ["extensions/v1beta1", "DaemonSet Deployment NetworkPolicy PodSecurityPolicy ReplicaSet", "1.1", "1.16"],
  ["extensions/v1beta1", "Ingress", "1.1", "1.22"],
  ["networking.k8s.io/v1beta1", "Ingress IngressClass", "1.14", "1.22"],
  ["rbac.authorization.k8s.io/v1beta1", RBAC, "1.6", "1.22"],
  ["scheduling.k8s.io/v1beta1", "PriorityClass", "1.11", "1.22"],
  ["storage.k8s.io/v1beta1", "CSIDriver CSINode StorageClass VolumeAttachment", "1.4", "1.22"],
];

const SOURCES = "Bucket GitRepository HelmChart HelmRepository";
const IMAGES = "ImagePolicy ImageRepository ImageUpdateAutomation";

/** The minors here are Flux's. */
const FLUX_APIS: ServedApi[] = [
  ["helm.toolkit.fluxcd.io/v2", "HelmRelease", "2.3"],
  ["helm.toolkit.fluxcd.io/v2beta1", "HelmRelease", "0.1", "2.7"],
  ["helm.toolkit.fluxcd.io/v2beta2", "HelmRelease", "2.2", "2.8"],
  ["image.toolkit.fluxcd.io/v1", IMAGES, "2.7"],
  ["image.toolkit.fluxcd.io/v1beta1", IMAGES, "0.1", "2.7"],
  ["image.toolkit.fluxcd.io/v1beta2", IMAGES, "0.40", "2.9"],
  ["kustomize.toolkit.fluxcd.io/v1", "Kustomization", "2.0"],
  ["kustomize.toolkit.fluxcd.io/v1beta1", "Kustomization", "0.1", "2.7"],
  ["kustomize.toolkit.fluxcd.io/v1beta2", "Kustomization", "0.18", "2.8"],
  ["notification.toolkit.fluxcd.io/v1", "Receiver", "2.0"],
  ["notification.toolkit.fluxcd.io/v1beta1", "Alert Provider Receiver", "0.1", "2.7"],
  ["notification.toolkit.fluxcd.io/v1beta2", "Alert Provider Receiver", "0.38", "2.9"],
  ["notification.toolkit.fluxcd.io/v1beta3", "Alert Provider", "2.2"],
  ["source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "2.7"],
  ["source.toolkit.fluxcd.io/v1", "GitRepository", "2.0"],
  ["source.toolkit.fluxcd.io/v1", "HelmChart HelmRepository", "2.3"],
  ["source.toolkit.fluxcd.io/v1", "Bucket", "2.4"],
  ["source.toolkit.fluxcd.io/v1", "OCIRepository", "2.6"],
  ["source.toolkit.fluxcd.io/v1", "ExternalArtifact", "2.7"],
  ["source.toolkit.fluxcd.io/v1beta1", SOURCES, "0.1", "2.7"],
  ["source.toolkit.fluxcd.io/v1beta2", `${SOURCES} OCIRepository`, "0.28", "2.8"],
];

/** The newest minor whose APIs that table has. */
export const NEWEST_FLUX = "2.9";

/** One kind at one version of its API, and the minors that serve it. */
export interface ApiLife {
  apiVersion: string;
  kind: string;
  since: string | undefined;
  until: string | undefined;
}

const listLives = (table: ServedApi[]): ApiLife[] =>
  table.flatMap(([apiVersion, kinds, since, until]) =>
    kinds.split(" ").map((kind) => ({ apiVersion, kind, since, until })),
  );

export const listKubernetesApis = lazy(() => listLives([...SERVED_APIS, ...EARLIER_APIS]));
export const listFluxApis = lazy(() => listLives(FLUX_APIS));

/** Each `group/version` and `group/version/Kind`, as Helm spells them in `.Capabilities.APIVersions`. */
export function listServedApis(minor: string): string[] {
  const served = SERVED_APIS.filter(
    ([, , since, until]) => !(since && isBefore(minor, since)) && (!until || isBefore(minor, until)),
  );
  return unique(served.flatMap(([api, kinds]) => [api, ...kinds.split(" ").map((kind) => `${api}/${kind}`)]));
}
