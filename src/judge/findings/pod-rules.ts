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
  "workload-unschedulable": error("A user's workload that no node takes, or for which Karpenter starts none"),
  "workload-replicas": error("A workload with more pods than its groups, pools or zones can hold"),
  "workload-group-empty": warning("A workload whose only groups have no node, and nothing that scales them"),
  "workload-rollout": warning("A Deployment that fills its nodes, and may stop no pod to roll out a change"),
  "workload-shm": warning("A container with several GPUs and no volume at `/dev/shm`"),
  "workload-efa": warning("A job on several EFA nodes that requests no EFA, or that may span zones"),
  "workload-disruptable": warning("A job of several accelerator pods on a pool that consolidates nodes in use"),
  "nodes-overbooked": warning("Services that together need more than the only nodes that take them"),
  "daemon-unschedulable": inCharts(
    error("A DaemonSet that is too large, clashes on a port, or misses nodes that need it"),
  ),
  "monitor-missing": inCharts(error("A GPU or Neuron exporter that misses the nodes which it is to watch")),
  "pool-idle": error("A NodePool whose requirements, limits or DaemonSets leave it no type to start"),
  "startup-taint-stuck": inCharts(error("A startup taint that nothing removes")),
  "queue-missing": error("A Kueue queue or flavor that is named, and that nothing defines"),
  "queue-refuses": error("A job that its ClusterQueue never admits, by namespace, resource, taint or quota"),
  "flavor-unmatched": warning("A ResourceFlavor whose labels no node has"),
  "runtime-missing": warning("A TrainJob that misspells its runtime"),
} satisfies Record<string, RuleFacts>;
