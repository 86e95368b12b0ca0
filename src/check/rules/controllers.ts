import { obstacleTo, brief, tolerationText } from "../../placement/explain";
import { reachOf, variantsFor } from "../../placement/match";
import { describeNodeSet, type NodeSet } from "../../placement/model";
import type { Workload } from "../../placement/workloads";
import type { Severity } from "../catalog";
import type { Layout } from "../layout";
import type { Report, Subject } from "../rule";

/** Karpenter starts no node until these run. */
const BEFORE_KARPENTER = new Set(["flux", "karpenter", "dns"]);

interface Fault {
  message: string;
  field: string;
  fix: (setting: string) => string;
  severity: Severity;
}

function nowhere({ pod }: Workload, sets: NodeSet[], withoutPools: boolean): Fault {
  const obstacles = sets.flatMap((set) => {
    const [node] = variantsFor([pod], set);
    return node ? { ...obstacleTo(pod, set, node), set, accelerated: node.devices.nvidia || node.devices.neuron } : [];
  });
  // The likeliest home comes first: ordinary nodes that exist from the start.
  const cost = ({ set, accelerated }: (typeof obstacles)[number]): number =>
    Number(set.empty) + Number(accelerated === true);
  const [first, ...rest] = obstacles.sort((a, b) => cost(a) - cost(b));
  const others =
    rest.length > 0
      ? `\nNor can it use ${brief(
          rest.map(({ set }) => describeNodeSet(set)),
          "node set",
        )}.`
      : "";
  const pools = withoutPools ? "\nKarpenter's pools do not count, because Karpenter cannot start them without it." : "";
  return {
    message: `has no node to run on${first ? `: on ${describeNodeSet(first.set)}, ${first.text}` : ""}${others}${pools}`,
    field: first?.field ?? "tolerations",
    fix: (setting) =>
      !first
        ? "Add a node group."
        : first.taints.length > 0
          ? `Add ${tolerationText(first.taints)} to ${setting}.`
          : `Change ${setting}, or the nodes' labels.`,
    severity: "error",
  };
}

function faultOf(workload: Workload, { cluster, declared }: Subject, all: NodeSet[]): Fault | undefined {
  const { pod, role, replicas } = workload;
  const sets = all.filter(({ kind }) => kind === "nodeGroup" || !BEFORE_KARPENTER.has(role ?? ""));
  const open = sets.filter((set) => reachOf(pod, set) !== "none");
  if (open.length === 0) return nowhere(workload, sets, sets.length < all.length);
  const names = brief(open.map(describeNodeSet), "node set");
  const scaled = cluster.releases.some(({ chartName }) => chartName === "cluster-autoscaler");
  if (!scaled && open.every(({ empty }) => empty)) {
    const closed = nowhere(
      workload,
      sets.filter((set) => !open.includes(set)),
      false,
    );
    return {
      message: `can run only on ${names}, which starts with no node`,
      field: closed.field,
      fix: (setting) => `Give it a desired size.${sets.length > open.length ? ` Or: ${closed.fix(setting)}` : ""}`,
      // Someone may have scaled the group since, but not before the cluster's own controllers first ran.
      severity: declared && role ? "error" : "warning",
    };
  }
  const most = open.reduce((sum, { maxSize = Infinity }) => sum + maxSize, 0);
  if (!pod.onePerNode || replicas <= most) return undefined;
  return {
    message: `needs a node for each of its ${replicas} replicas, but ${names} can hold at most ${most}`,
    field: "replicas",
    fix: (setting) => `Allow more nodes, or lower ${setting}.`,
    severity: "error",
  };
}

export function judgeControllers(subject: Subject, { sets, workloads, unseenNodes }: Layout, report: Report): void {
  if (unseenNodes.length > 0) return;
  const controllers = workloads.filter(({ kind, replicas }) => kind !== "DaemonSet" && replicas > 0);
  const said = new Set<string>();
  for (const workload of controllers.filter(({ role }) => !subject.offline || role === "flux")) {
    const fault = faultOf(workload, subject, sets);
    if (!fault) continue;
    const { at, name } = workload.setting(fault.field);
    if (workload.role !== "flux") {
      const severity = workload.doubtful ? "warning" : fault.severity;
      report.find("controller-unschedulable", at, `${workload.id} ${fault.message}`, fault.fix(name), severity);
    } else if (!said.has(fault.message)) {
      // One patch moves all of Flux's controllers.
      said.add(fault.message);
      const patch = `\`${fault.field}\` in a patch on the Deployments labelled app.kubernetes.io/part-of=flux`;
      report.find("flux-unschedulable", at, `Flux (${workload.id}) ${fault.message}`, fault.fix(patch), fault.severity);
    }
  }
}
