// Pods that have no node to run on, or only a group that has no node now.
import { unique } from "../../base/data";
import { located, type Located } from "../../base/located";
import { describeNodeSet } from "../../model/cluster/node-set";
import { NODE_GROUP_LABEL, NODE_POOL_LABEL } from "../../model/facts/labels";
import type { RuleId, Severity } from "../findings/catalog";
import { isContainerResource } from "../objects/pod-checks";
import { brief, explainObstacles } from "../placement/explain";
import { findFit } from "../placement/fit";
import { findNearestMiss, type Miss } from "../placement/miss";
import type { Placement } from "../placement/placing";
import type { SizedSet } from "../placement/sizing";
import { CONTROLLER_KINDS, type FindSetting, type Role, type Workload } from "../placement/workloads";
import { releasesOf } from "../subject/karpenter";
import type { Layout } from "../subject/layout";
import type { Report, Subject } from "../subject/rule";
import { findShortfall, judgeRollout, judgeTotals } from "./replicas";

/** Karpenter starts no node until these run. */
const BEFORE_KARPENTER = new Set<Role | undefined>(["flux", "karpenter", "dns"]);

interface Fault extends Located {
  /** The rule for a user's workload. */
  rule: RuleId;
  severity: Severity;
}

const nameSets = (sets: SizedSet[]): string => brief(sets.map(describeNodeSet), "node set");

const isEmpty = (set: SizedSet): boolean => set.kind === "nodeGroup" && set.desiredSize === 0;

function explainMiss({ workload }: Placement, miss: Miss): Located {
  const { message, ...rest } = explainObstacles(miss.obstacles, workload.setting);
  return { ...rest, message: `${describeNodeSet(miss.set)}, ${message}` };
}

/** The pools that start no node for a pod, though one that runs might take it. */
const listStranding = ({ forms }: Placement, sets: SizedSet[]): SizedSet[] =>
  sets.filter((set) => set.scalesForPods && findFit(forms, set, "running").reach !== "none");

function explainNowhere(
  placement: Placement,
  closed: SizedSet[],
  pools: SizedSet[],
  subject: Subject,
  layout: Layout,
): Fault {
  const { workload, forms } = placement;
  const miss = findNearestMiss(forms, closed);
  const found = miss && explainMiss(placement, miss);
  const rest = closed.filter((set) => set !== miss?.set);
  const stranding = listStranding(placement, closed);
  const inUse = stranding.filter((set) =>
    layout.placements.some(({ homes }) => homes.some((home) => home.set === set)),
  );
  const lines = [
    `has no node to run on${found ? `: on ${found.message}` : ""}`,
    ...(inUse.length > 0 ? [`It may find room on a node that ${nameSets(inUse)} starts for another pod.`] : []),
    ...(rest.length > 0 && inUse.length === 0 ? [`It does not fit ${nameSets(rest)}${found ? " either" : ""}.`] : []),
    ...(pools.length > 0 ? ["Karpenter's pools do not count, because Karpenter cannot start a node without it."] : []),
  ];
  // Where something other than Flux installs Karpenter, its pools may be there first.
  const poolsFirst = pools.length > 0 && !subject.declared.config && releasesOf(subject, "karpenter").length === 0;
  return {
    ...located(found ?? workload.setting("tolerations").at, lines.join("\n"), found?.fix ?? "Add a node group."),
    rule: "workload-unschedulable",
    severity: poolsFirst || inUse.length > 0 ? "warning" : "error",
  };
}

function explainEmpty(placement: Placement, open: SizedSet[], closed: SizedSet[], subject: Subject): Fault | undefined {
  const { workload, forms } = placement;
  const stranding = listStranding(placement, closed);
  // Reserved nodes are started when their time comes, and a job that is held back waits for them.
  const isPlanned =
    open.some(({ capacityReservation }) => typeof capacityReservation === "string") || workload.isSuspended;
  if (isPlanned && !workload.isController && stranding.length === 0) return undefined;
  const miss = findNearestMiss(forms, stranding.length > 0 || !workload.isController ? stranding : closed);
  const other = miss && explainMiss(placement, miss);
  const message = `can run only on ${nameSets(open)}, where the desired size is 0${other ? `\nOn ${other.message}.` : ""}`;
  const fix =
    other?.fix ?? "Scale the group up: nothing does so by itself, and Terraform sets its size only at creation.";
  return {
    ...located(other ?? workload.setting("nodeSelector").at, message, fix),
    rule: other ? "workload-unschedulable" : "workload-group-empty",
    // Someone may have scaled the group since, but not before the cluster's own controllers first ran.
    severity: subject.declared.config && workload.role ? "error" : "warning",
  };
}

function findFault(placement: Placement, subject: Subject, layout: Layout): Fault | undefined {
  const fitting = unique(placement.homes.map(({ set }) => set));
  const counts = ({ kind }: SizedSet): boolean =>
    kind === "nodeGroup" || !BEFORE_KARPENTER.has(placement.workload.role);
  const open = fitting.filter(counts);
  const closed = layout.sets.filter((set) => counts(set) && !open.includes(set));
  if (open.length === 0) return explainNowhere(placement, closed, fitting, subject, layout);
  const shortfall = findShortfall(placement, layout);
  const tooMany: Fault | undefined = shortfall && { ...shortfall, rule: "workload-replicas" };
  if (layout.scalesGroups || !open.every(isEmpty)) return tooMany;
  return tooMany ?? explainEmpty(placement, open, closed, subject);
}

/** A pod that selects sets by name can run on none that we do not see. */
function isConfined({ pod }: Workload, sets: SizedSet[]): boolean {
  const isSeen = (key: string, name: string): boolean =>
    sets.some((set) =>
      set.kind === "nodePool"
        ? key === NODE_POOL_LABEL && set.name === name
        : key === NODE_GROUP_LABEL && set.eksName === name,
    );
  return pod.selector.some(
    ({ key, operator, values }) => operator === "In" && values.every((name) => isSeen(key, name)),
  );
}

function canJudge({ workload, refusal }: Placement, { offline }: Subject, layout: Layout): boolean {
  const { kind, replicas, role, isController } = workload;
  if (kind === "DaemonSet" || replicas === 0 || (refusal && !refusal.isAboutCoverage)) return false;
  // The rules on schemas report such a request, in all but a TrainJob.
  if (kind !== "TrainJob" && !workload.doubtful && !Object.keys(workload.pod.requests).every(isContainerResource))
    return false;
  if (offline && isController && role !== "flux") return false;
  const seesAll = layout.unseenGroups.length === 0 && (!layout.unseenPools || BEFORE_KARPENTER.has(role));
  return seesAll || isConfined(workload, layout.sets);
}

/** One patch moves all of Flux's controllers. */
function redirectToPatch(placement: Placement): Placement {
  const setting: FindSetting = (field, key) => ({
    at: placement.workload.setting(field, key).at,
    name: `\`${field}\` in a patch on the Deployments labelled app.kubernetes.io/part-of=flux`,
  });
  return { ...placement, workload: { ...placement.workload, setting } };
}

export function judgeScheduling(subject: Subject, layout: Layout, report: Report): void {
  const said = new Set<string>();
  const sound: Placement[] = [];
  const isIgnored = subject.repository.run.config?.settings.check?.ignore?.includes("controller-unschedulable");
  for (const placement of layout.placements.filter((one) => canJudge(one, subject, layout))) {
    const { id, kind, role, isController, doubtful } = placement.workload;
    const fault = findFault(role === "flux" ? redirectToPatch(placement) : placement, subject, layout);
    if (!fault) {
      sound.push(placement);
    } else if (role !== "flux") {
      // That rule has always covered these kinds, so a config that turns it off must keep passing.
      if (isIgnored && CONTROLLER_KINDS.includes(kind)) continue;
      const rule = isController ? "controller-unschedulable" : fault.rule;
      report.find(rule, fault, `${id} ${fault.message}`, fault.fix, doubtful ? "warning" : fault.severity);
    } else if (!said.has(fault.message)) {
      said.add(fault.message);
      report.find("flux-unschedulable", fault, `Flux (${id}) ${fault.message}`, fault.fix, fault.severity);
    }
  }
  for (const placement of sound) judgeRollout(placement, report);
  judgeTotals(sound, layout, report);
}
