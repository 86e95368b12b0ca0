// The rules about charts, and about objects that the cluster would refuse.
import { error, inCharts, warning, type RuleFacts } from "./rule-facts";

export const OBJECT_RULES = {
  "chart-missing": inCharts(error("A chart, or a version of it, that its repository does not have")),
  "render-failed": inCharts(error("A release that `helm template` refuses")),
  "values-unknown": inCharts(warning("A value that the chart does not know")),
  "crds-not-upgraded": inCharts(warning("CRDs in a chart's `crds/` folder that Flux would never upgrade")),
  "resource-invalid": inCharts(error("A custom resource that the pinned version's CRD rejects")),
  "resource-before-crd": inCharts(error("A custom resource that Flux applies before its CRD exists")),
} satisfies Record<string, RuleFacts>;
