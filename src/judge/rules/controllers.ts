import { brief, obstacleTo, remedy, type Obstacle } from "../placement/explain";
import { reachOf, variantsFor } from "../placement/match";
import { describeNodeSet } from "../../model/cluster/node-set";
import type { ExpandedSet } from "../placement/model";
import type { Role, Workload } from "../placement/workloads";
import type { Severity } from "../findings/catalog";
import { releasesOf } from "../subject/karpenter";
import type { Layout } from "../subject/layout";
import type { Report, Subject } from "../subject/rule";

/** Karpenter starts no node until these run. */
const BEFORE_KARPENTER = new Set<Role | undefined>(["flux", "karpenter", "dns"]);

interface Fault {
  message: string;
  /** The pod's field that has to change. */
  field: string;
  fix: (setting: string) => string;
  severity: Severity;
}

const named = (sets: ExpandedSet[]): string => brief(sets.map(describeNodeSet), "node set");

const isEmpty = (set: ExpandedSet): boolean => set.kind === "nodeGroup" && set.desiredSize === 0;

/** What keeps a pod off its likeliest home: ordinary nodes that exist from the start. */
function nearestMiss({ pod }: Workload, sets: ExpandedSet[]): (Obstacle & { set: ExpandedSet }) | undefined {
  const isSpecial = ({ nodes }: ExpandedSet): boolean =>
    nodes.every(({ devices }) => Object.values(devices).includes(true));
  const cost = (set: ExpandedSet): number => Number(isEmpty(set)) + Number(isSpecial(set));
  const [set] = sets.toSorted((a, b) => cost(a) - cost(b));
  const [node] = set ? variantsFor([pod], set) : [];
  return set && node && { ...obstacleTo(pod, set, node), set };
}

function nowhere(workload: Workload, sets: ExpandedSet[], pools: ExpandedSet[], { cluster, declared }: Subject): Fault {
  const miss = nearestMiss(workload, sets);
  const rest = sets.filter((set) => set !== miss?.set);
  const lines = [
    `has no node to run on${miss ? `: on ${describeNodeSet(miss.set)}, ${miss.text}` : ""}`,
    ...(rest.length > 0 ? [`It does not fit ${named(rest)} either.`] : []),
    ...(pools.length > 0 ? ["Karpenter's pools do not count, because Karpenter cannot start a node without it."] : []),
  ];
  // Where something other than Flux installs Karpenter, its pools may be there first.
  const poolsFirst = pools.length > 0 && !declared.config && releasesOf({ cluster }, "karpenter").length === 0;
  return {
    message: lines.join("\n"),
    field: miss?.field ?? "tolerations",
    fix: (setting) => (miss ? remedy(miss, setting) : "Add a node group."),
    severity: poolsFirst ? "warning" : "error",
  };
}

function faultOf(workload: Workload, subject: Subject, all: ExpandedSet[]): Fault | undefined {
  const { pod, role, replicas } = workload;
  const fitting = all.filter((set) => reachOf(pod, set) !== "none");
  const counts = ({ kind }: ExpandedSet): boolean => kind === "nodeGroup" || !BEFORE_KARPENTER.has(role);
  const open = fitting.filter(counts);
  const closed = all.filter((set) => counts(set) && !open.includes(set));
  if (open.length === 0) return nowhere(workload, closed, fitting, subject);

  const scaled = subject.cluster.releases.some(({ chartName }) => chartName === "cluster-autoscaler");
  if (!scaled && open.every(isEmpty)) {
    const miss = nearestMiss(workload, closed);
    const other = miss ? `\nOn ${describeNodeSet(miss.set)}, ${miss.text}.` : "";
    return {
      message: `can run only on ${named(open)}, where the desired size is 0${other}`,
      field: miss?.field ?? "tolerations",
      fix: (setting) => (miss ? remedy(miss, setting) : "Raise the group's size: nothing scales it by itself."),
      // Someone may have scaled the group since, but not before the cluster's own controllers first ran.
      severity: subject.declared.config && role ? "error" : "warning",
    };
  }
  if (!pod.onePerNode) return undefined;
  const total = (size: "maxSize" | "desiredSize"): number =>
    fitting.reduce((sum, set) => sum + ((set.kind === "nodeGroup" ? set[size] : undefined) ?? Infinity), 0);
  const [most, desired] = [total("maxSize"), total("desiredSize")];
  if (replicas <= most && (scaled || replicas <= desired)) return undefined;
  const room = replicas > most ? `can hold at most ${most}` : `starts with ${desired}, and nothing scales it`;
  return {
    message: `needs a node for each of its ${replicas} replicas, but ${named(fitting)} ${room}`,
    field: "replicas",
    fix: (setting) => `Allow more nodes, or lower ${setting}.`,
    severity: replicas > most ? "error" : "warning",
  };
}

export function judgeControllers(subject: Subject, layout: Layout, report: Report): void {
  if (layout.unseenGroups.length > 0) return;
  const controllers = layout.workloads
    .filter(({ kind, replicas }) => kind !== "DaemonSet" && replicas > 0)
    .filter(({ role }) => (subject.offline ? role === "flux" : !layout.unseenPools || BEFORE_KARPENTER.has(role)));
  const said = new Set<string>();
  for (const workload of controllers) {
    const fault = faultOf(workload, subject, layout.sets);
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
