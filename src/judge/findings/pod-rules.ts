// The rules about where pods can run.
import { error, inCharts, warning, type RuleFacts } from "./rule-facts";

export const POD_RULES = {
  "plugin-missing": inCharts(error("An EFA, GPU or Neuron node on which its device plugin does not run")),
  "plugin-misplaced": inCharts(warning("A device plugin that lands where its device is absent")),
  "plugin-unfit": inCharts(
    warning("An EFA chart older than a node's type, or NVIDIA's plugin with MOFED on beside EFA"),
  ),
  "nfd-worker-missing": inCharts(error("A node on which Node Feature Discovery's worker does not run")),
  "nfd-duplicate": inCharts(warning("A second Node Feature Discovery, such as the one that NVIDIA's chart brings")),
  "controller-unschedulable": inCharts(error("A controller with no node to run on")),
  "flux-unschedulable": error("Flux's own controllers have no node to run on"),
} satisfies Record<string, RuleFacts>;
