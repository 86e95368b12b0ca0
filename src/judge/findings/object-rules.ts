// The rules about charts, and about objects that the cluster would refuse.
import { error, inCharts, warning, type RuleFacts } from "./rule-facts";

export const OBJECT_RULES = {
  "chart-missing": inCharts(error("A chart, or a version of it, that its repository does not have")),
  "render-failed": inCharts(error("A release that `helm template` refuses")),
  "values-unknown": inCharts(warning("A value that the chart does not know")),
  "crds-not-upgraded": inCharts(warning("CRDs in a chart's `crds/` folder that Flux would never upgrade")),
  "api-not-served": error("An API that the cluster's version of Kubernetes or Flux does not serve"),
  "object-invalid": error("An object of one of Kubernetes' own kinds that the API server's strict validation rejects"),
  "resource-invalid": error("A Flux object or other custom resource that its CRD or its controller rejects"),
  "resource-before-crd": inCharts(error("A custom resource that Flux applies before its CRD exists")),
  "crd-missing": inCharts(error("A custom resource whose CRD nothing installs")),
  "namespace-unset": error("A manifest of a namespaced kind that gets no namespace"),
  "sops-undecrypted": error("An object encrypted with SOPS that its Kustomization does not decrypt"),
  "reference-missing": error("A service account, ConfigMap, Secret, key, claim or other object that nothing defines"),
  "class-missing": error("A storage, priority, runtime, ingress or device class that nothing defines"),
  "service-unreachable": warning("A Service or Ingress that reaches no pod, or whose load balancer nothing creates"),
  "claim-unbound": error("A claim that gets no volume: it has no class, or asks what its class or volume cannot give"),
  "storage-driver-missing": error("An EBS, EFS, FSx or S3 volume whose driver nothing installs"),
  "volume-unreachable": warning("An EBS volume that pods in another zone, or on another node, will need"),
  "pod-security": error("A pod that its namespace's Pod Security level refuses"),
  "quota-refused": error("A pod that its namespace's ResourceQuota or LimitRange refuses"),
  "container-unstartable": error("A container that the API server takes and the kubelet cannot start"),
  "eviction-blocked": warning("A PodDisruptionBudget that allows no eviction, so that node upgrades stall"),
  "webhook-deadlock": warning("An admission webhook that must be up for its own pods to be created"),
  "plugin-config": error("A configuration that NVIDIA's device plugin ignores or cannot start with"),
} satisfies Record<string, RuleFacts>;
