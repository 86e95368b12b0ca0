// What the API server demands of built-in types, and its OpenAPI document does not say or says wrongly.
// A key is a type, with its group and version where two have one name, and then optionally a field.
import type { ValueCheck } from "../crd/violation";
import { atLeastOne, atMostOne, exactlyOne, isSet, onlyWith, uniqueBy } from "./checks";
import * as kind from "./kind-checks";
import * as pod from "./pod-checks";
import { schedule, timeZone } from "./schedule";
import * as shape from "./shapes";

const list = (text: string): string[] => text.trim().split(/\s+/);

/** The document calls these required, and the server takes an object without them. */
export const OPTIONAL_FIELDS = list(`
  ControllerRevision.revision CSIDriver.spec CSINode.spec CSINodeSpec.drivers DeviceClass.spec EndpointSlice.endpoints
  HTTPHeader.value ISCSIPersistentVolumeSource.lun ISCSIVolumeSource.lun LimitRangeSpec.limits PodFailurePolicy.rules
  PodFailurePolicyOnPodConditionsPattern.status PreferredSchedulingTerm.preference PriorityClass.value
  resource.v1.ResourceClaim.spec ResourceClaimTemplate.spec ResourceClaimTemplateSpec.spec RoleRef.apiGroup
  SleepAction.seconds Sysctl.value TokenRequest.audience`);

/** The server refuses an object without these, or with them empty. */
export const REQUIRED_FIELDS = list(`
  ConfigMapEnvSource.name ConfigMapKeySelector.name ConfigMapKeySelector.key ConfigMapVolumeSource.name Container.image
  Container.name CronJob.spec
  CrossVersionObjectReference.kind CrossVersionObjectReference.name CSIPersistentVolumeSource.driver
  CSIPersistentVolumeSource.volumeHandle HTTPIngressRuleValue.paths IPBlock.cidr KeyToPath.key KeyToPath.path
  RuntimeClass.handler DaemonSet.spec Deployment.spec EnvVar.name HorizontalPodAutoscaler.spec Ingress.spec
  IngressClass.spec IngressClassSpec.controller IngressServiceBackend.port Job.spec JobTemplateSpec.spec
  NodeSelector.nodeSelectorTerms PersistentVolume.spec PersistentVolumeClaim.spec PersistentVolumeClaimSpec.accessModes
  PersistentVolumeClaimSpec.resources PersistentVolumeClaimVolumeSource.claimName PersistentVolumeSpec.accessModes
  PersistentVolumeSpec.capacity Pod.spec PodAffinityTerm.topologyKey PodSpec.containers PodTemplateSpec.spec
  PolicyRule.verbs ReplicaSet.spec RoleRef.name SecretEnvSource.name SecretKeySelector.name SecretKeySelector.key
  SecretVolumeSource.secretName Service.spec StatefulSet.spec StorageClass.provisioner rbac.v1.Subject.name
  Volume.name VolumeMount.mountPath VolumeMount.name VolumeResourceRequirements.requests`);

const NOT_NEGATIVE = list(`
  CronJobSpec.failedJobsHistoryLimit CronJobSpec.startingDeadlineSeconds CronJobSpec.successfulJobsHistoryLimit
  DaemonSetSpec.minReadySeconds DaemonSetSpec.revisionHistoryLimit DeploymentSpec.minReadySeconds DeploymentSpec.replicas
  DeploymentSpec.revisionHistoryLimit JobSpec.activeDeadlineSeconds JobSpec.backoffLimit JobSpec.completions
  JobSpec.parallelism JobSpec.ttlSecondsAfterFinished PodSecurityContext.fsGroup PodSecurityContext.runAsGroup
  PodSecurityContext.runAsUser Probe.failureThreshold Probe.initialDelaySeconds Probe.periodSeconds
  Probe.successThreshold Probe.timeoutSeconds ReplicaSetSpec.replicas SecurityContext.runAsGroup
  SecurityContext.runAsUser StatefulSetSpec.replicas`);

const PORT = { minimum: 1, maximum: 65535 };
const WEIGHT = { minimum: 1, maximum: 100 };
const FILE_MODE = { minimum: 0, maximum: 0o777 };

/** More keywords for a field's schema. */
export const KEYWORDS: Record<string, object> = {
  ...Object.fromEntries(NOT_NEGATIVE.map((field) => [field, { minimum: 0 }])),
  "ConfigMapVolumeSource.defaultMode": FILE_MODE,
  "ContainerPort.containerPort": PORT,
  "ContainerPort.hostPort": { ...PORT, minimum: 0 },
  "HorizontalPodAutoscalerSpec.maxReplicas": { minimum: 1 },
  "KeyToPath.mode": FILE_MODE,
  "LabelSelectorRequirement.operator": { enum: list("In NotIn Exists DoesNotExist") },
  "MetricSpec.type": { enum: list("ContainerResource External Object Pods Resource") },
  "MetricTarget.averageUtilization": { minimum: 1 },
  "MetricTarget.type": { enum: list("AverageValue Utilization Value") },
  "PersistentVolumeSpec.capacity": { required: ["storage"] },
  "PreferredSchedulingTerm.weight": WEIGHT,
  "ProjectedVolumeSource.defaultMode": FILE_MODE,
  "RoleRef.apiGroup": { enum: ["rbac.authorization.k8s.io"] },
  "RoleRef.kind": { enum: list("ClusterRole Role") },
  "SecretVolumeSource.defaultMode": FILE_MODE,
  "ServiceBackendPort.number": { ...PORT, minimum: 0 },
  "ServicePort.nodePort": { ...PORT, minimum: 0 },
  "ServicePort.port": PORT,
  "rbac.v1.Subject.kind": { enum: list("Group ServiceAccount User") },
  "TopologySpreadConstraint.maxSkew": { minimum: 1 },
  "VolumeResourceRequirements.requests": { required: ["storage"] },
  "WeightedPodAffinityTerm.weight": WEIGHT,
};

const EXTERNAL = ["NodePort", "LoadBalancer"];

export const VALUE_CHECKS: Record<string, ValueCheck | ValueCheck[]> = {
  ClusterRoleBinding: kind.checkClusterBinding,
  ConfigMap: kind.limitSize(1024, { data: "utf8", binaryData: "base64" }),
  "ConfigMap.binaryData": shape.shapeMap(shape.dataKey, shape.base64),
  "ConfigMap.data": shape.shapeMap(shape.dataKey),
  "ConfigMapKeySelector.key": shape.dataKey,
  "ConfigMapKeySelector.name": shape.dnsName(),
  Container: [pod.checkContainer, uniqueBy("name", "ports"), uniqueBy("mountPath", "volumeMounts")],
  "Container.image": shape.shapeText((text) => text === text.trim(), "must not start or end with a space"),
  "Container.name": shape.dnsLabel(),
  "ContainerPort.name": shape.portName,
  "CronJobSpec.schedule": schedule,
  "CronJobSpec.timeZone": timeZone,
  DaemonSetSpec: kind.checkReplicated,
  DeploymentSpec: kind.checkReplicated,
  DeploymentStrategy: onlyWith("rollingUpdate", "type", "RollingUpdate", "RollingUpdate"),
  EnvFromSource: exactlyOne("configMapRef", "secretRef"),
  EnvVar: atMostOne("value", "valueFrom"),
  EnvVarSource: exactlyOne("configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef", "fileKeyRef"),
  HorizontalPodAutoscalerSpec: kind.checkAutoscaler,
  "HTTPGetAction.port": shape.port,
  HTTPIngressPath: kind.checkIngressPath,
  IngressBackend: exactlyOne("service", "resource"),
  "IngressRule.host": shape.hostName,
  "IngressServiceBackend.name": shape.dnsLabel(),
  IngressSpec: atLeastOne("rules", "defaultBackend"),
  "IngressTLS.secretName": shape.dnsName(),
  "IPBlock.cidr": shape.cidr,
  JobSpec: kind.checkJob,
  "KeyToPath.path": shape.relativePath,
  "LabelSelector.matchLabels": shape.labels,
  LabelSelectorRequirement: pod.checkRequirement,
  "LabelSelectorRequirement.key": shape.labelKey,
  MetricSpec: kind.checkMetric,
  MetricTarget: atLeastOne("averageUtilization", "averageValue", "value"),
  Namespace: kind.checkNamespace,
  NetworkPolicyPeer: atLeastOne("podSelector", "namespaceSelector", "ipBlock"),
  "NetworkPolicyPort.port": shape.port,
  NodeSelectorRequirement: pod.checkRequirement,
  "NodeSelectorRequirement.key": shape.labelKey,
  ObjectMeta: kind.limitSize(256, { annotations: "utf8" }),
  "ObjectMeta.annotations": shape.shapeMap(shape.annotationKey),
  "ObjectMeta.labels": shape.labels,
  "ObjectFieldSelector.fieldPath": shape.podField,
  PersistentVolumeSpec: kind.checkPersistentVolume,
  Pod: kind.checkBarePod,
  "PodAffinityTerm.topologyKey": shape.labelKey,
  PodDisruptionBudgetSpec: atMostOne("minAvailable", "maxUnavailable"),
  "PodDisruptionBudgetSpec.maxUnavailable": shape.countOrPercent,
  "PodDisruptionBudgetSpec.minAvailable": shape.countOrPercent,
  PodSpec: [pod.checkPod, uniqueBy("name", "containers", "initContainers"), uniqueBy("name", "volumes")],
  "PodSpec.hostname": shape.dnsLabel(),
  "PodSpec.nodeSelector": shape.labels,
  "PodSpec.priorityClassName": shape.dnsName(),
  "PodSpec.serviceAccountName": shape.dnsName(),
  PolicyRule: kind.checkPolicyRule,
  PriorityClass: kind.checkPriorityClass,
  Probe: exactlyOne("exec", "httpGet", "tcpSocket", "grpc"),
  Quantity: shape.quantity,
  ReplicaSetSpec: kind.checkReplicated,
  ResourceRequirements: pod.checkResources,
  RollingUpdateDaemonSet: kind.checkDaemonRollout,
  "RollingUpdateDaemonSet.maxSurge": shape.countOrPercent,
  "RollingUpdateDaemonSet.maxUnavailable": shape.countOrPercent,
  RollingUpdateDeployment: kind.checkRollout,
  "RollingUpdateDeployment.maxSurge": shape.countOrPercent,
  "RollingUpdateDeployment.maxUnavailable": shape.countOrPercent,
  "RuntimeClass.handler": shape.dnsLabel(),
  Secret: [kind.checkSecret, kind.limitSize(1024, { data: "base64", stringData: "utf8" })],
  "Secret.data": shape.shapeMap(shape.dataKey, shape.base64),
  "Secret.stringData": shape.shapeMap(shape.dataKey),
  "SecretKeySelector.key": shape.dataKey,
  "SecretKeySelector.name": shape.dnsName(),
  ServiceBackendPort: exactlyOne("name", "number"),
  "ServiceBackendPort.name": shape.portName,
  "ServicePort.name": shape.dnsLabel(),
  "ServicePort.targetPort": (value) => (value === "" ? [] : shape.port(value)),
  ServiceSpec: [
    kind.checkService,
    uniqueBy("name", "ports"),
    onlyWith("loadBalancerClass", "type", "ClusterIP", "LoadBalancer"),
    onlyWith("loadBalancerSourceRanges", "type", "ClusterIP", "LoadBalancer"),
    (spec) =>
      isSet(spec, "externalIPs") ? [] : onlyWith("externalTrafficPolicy", "type", "ClusterIP", ...EXTERNAL)(spec),
  ],
  "ServiceSpec.selector": shape.labels,
  StatefulSetSpec: kind.checkReplicated,
  "StatefulSetSpec.serviceName": shape.dnsLabel(),
  StatefulSetUpdateStrategy: onlyWith("rollingUpdate", "type", "RollingUpdate", "RollingUpdate"),
  "rbac.v1.Subject": kind.checkSubject,
  "TCPSocketAction.port": shape.port,
  Toleration: [pod.checkToleration, onlyWith("tolerationSeconds", "effect", "", "NoExecute")],
  "Toleration.key": shape.labelKey,
  "Toleration.value": shape.labelValue,
  Volume: pod.checkVolume,
  "Volume.name": shape.dnsLabel(),
  VolumeMount: atMostOne("subPath", "subPathExpr"),
  "VolumeMount.subPath": shape.relativePath,
};

const anyName = shape.shapeText((text) => !/[/%]/.test(text), 'must not hold "/" or "%"');

/** The form of an object's name, for the kinds whose name is not a DNS name of up to 253 characters. */
export const NAME_SHAPES = new Map<string, ValueCheck>([
  ...list("ClusterRole ClusterRoleBinding Role RoleBinding").map((one): [string, ValueCheck] => [one, anyName]),
  ...list("APIService CertificateSigningRequest IPAddress PodDisruptionBudget").map((one): [string, ValueCheck] => [
    one,
    anyName,
  ]),
  // The controller adds 11 characters for each Job, whose name becomes a label.
  ["CronJob", shape.dnsName(52)],
  ["Job", shape.dnsName(63)],
  ["Namespace", shape.dnsLabel()],
  ["Service", shape.dnsLabel()],
  ["StatefulSet", shape.dnsLabel()],
]);
