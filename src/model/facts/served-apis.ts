// The built-in APIs that a Kubernetes minor serves without any feature gate, which is what EKS serves.
import { unique } from "../../base/data";
import { isBefore } from "../../base/versions";

/** `since` is the first minor that serves the kinds, and `until` the first that no longer does. */
type ServedApi = [apiVersion: string, kinds: string, since?: string, until?: string];

const FLOW_CONTROL = "FlowSchema PriorityLevelConfiguration";

/** The table is exact from 1.23 on. */
const SERVED_APIS: ServedApi[] = [
  ["v1", "Binding ComponentStatus ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolume"],
  ["v1", "PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret Service ServiceAccount"],
  ["admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration ValidatingWebhookConfiguration"],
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
  ["rbac.authorization.k8s.io/v1", "ClusterRole ClusterRoleBinding Role RoleBinding"],
  ["resource.k8s.io/v1", "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice", "1.34"],
  ["scheduling.k8s.io/v1", "PriorityClass"],
  ["storage.k8s.io/v1", "CSIDriver CSINode StorageClass VolumeAttachment"],
  ["storage.k8s.io/v1", "CSIStorageCapacity", "1.24"],
  ["storage.k8s.io/v1", "VolumeAttributesClass", "1.34"],
  ["storage.k8s.io/v1beta1", "CSIStorageCapacity", "1.21", "1.27"],
];

/** Each `group/version` and `group/version/Kind`, as Helm spells them in `.Capabilities.APIVersions`. */
export function listServedApis(minor: string): string[] {
  const served = SERVED_APIS.filter(
    ([, , since, until]) => !(since && isBefore(minor, since)) && (!until || isBefore(minor, until)),
  );
  return unique(served.flatMap(([api, kinds]) => [api, ...kinds.split(" ").map((kind) => `${api}/${kind}`)]));
}
