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
} satisfies Record<string, RuleFacts>;
