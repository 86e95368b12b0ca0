// Traps in a node set's labels and taints, and in a pool's requirements.
import type { Position } from "../../base/located";
import { hasVariable, type LabelRequirement } from "../../model/cluster/label-match";
import { taintId } from "../../model/cluster/labels";
import { describeNodeSet, type DescribedNodeSet, type DescribedPool } from "../../model/cluster/node-set";
import { familyTraits } from "../../model/facts/instance-types";
import {
  CAPACITY_TYPE_LABEL,
  DEVICE_LABELS,
  HOSTNAME_LABEL,
  INSTANCE_TYPE_LABEL,
  NODE_POOL_LABEL,
} from "../../model/facts/labels";
import type { Gravity, Verdict } from "./verdict";

const LONGEST_GROUP_KEY = 63;

/** The kubelet lets a node give itself these, although they are under kubernetes.io. */
const KUBELET_ALLOWS =
  /^((beta\.)?kubernetes\.io\/(arch|os|instance-type|hostname)|(topology|failure-domain\.beta)\.kubernetes\.io\/(zone|region))$/;

/** Why a label cannot be set on this kind of nodes, if it cannot, and whether a group fails for it. */
function explainReserved(kind: DescribedNodeSet["kind"], key: string): [why: string, fatal: boolean] | undefined {
  const domain = key.includes("/") ? key.slice(0, key.indexOf("/")) : "";
  const isUnder = (name: string): boolean => domain === name || domain.endsWith(`.${name}`);
  const open = isUnder("node.kubernetes.io") || isUnder("kubelet.kubernetes.io");
  if (key === INSTANCE_TYPE_LABEL) return ["the node sets it", false];
  if (kind === "nodePool" && isUnder("node-restriction.kubernetes.io")) return undefined;
  if ((isUnder("kubernetes.io") && !open) || isUnder("k8s.io")) {
    return ["nodes that ask for it cannot join the cluster", !KUBELET_ALLOWS.test(key)];
  }
  if (domain === "eks.amazonaws.com") return ["EKS sets the labels under eks.amazonaws.com", false];
  const karpenters = isUnder("karpenter.sh") || isUnder("karpenter.k8s.aws");
  return key === NODE_POOL_LABEL || (kind === "nodePool" && karpenters) ? ["Karpenter sets it", false] : undefined;
}

/** Which other labels Karpenter refuses differs by release, so those are left to its CRD. */
function weighReserved(set: DescribedNodeSet, key: string, fatal: boolean): Gravity {
  if (set.kind === "nodePool") return key === NODE_POOL_LABEL || key === HOSTNAME_LABEL ? "failure" : "convention";
  // EKS does not hand a group's labels to the kubelet of a custom image.
  return fatal && set.amiFamily && !set.launchTemplate ? "failure" : "hazard";
}

export function* judgeLabels(set: DescribedNodeSet): Generator<Verdict> {
  if (set.kind === "nodeGroup" && !set.owned) return;
  const rule = "node-label";
  for (const [key, value] of Object.entries(set.labels)) {
    const [why, fatal = false] = explainReserved(set.kind, key) ?? [];
    if (why) {
      yield {
        rule,
        severity: weighReserved(set, key, fatal),
        at: set.at(["labels", key]),
        message: `the label ${key} is reserved: ${why}`,
        fix: "Use a name of your own, such as example.com/role.",
        ...(set.kind === "nodePool" && { fields: { pool: set.name, names: ["labels"] } }),
      };
    } else if (set.kind === "nodeGroup" && (key.length > LONGEST_GROUP_KEY || value === "")) {
      const message = `EKS needs a node group's label to have a value, and a key of at most ${LONGEST_GROUP_KEY} characters`;
      const fix = value === "" ? 'Give it a value such as "true".' : "Shorten the key.";
      yield { rule, severity: "hazard", at: set.at(["labels", key]), message, fix };
    }
  }
}

/** A device's label brings its plugin, which fails on a node without the device. */
export function* judgeDeviceLabels(set: DescribedNodeSet): Generator<Verdict> {
  if (set.kind === "nodeGroup" && !set.owned) return;
  const { instanceTypes = [] } = set;
  for (const [device, key] of Object.entries(DEVICE_LABELS)) {
    if (set.labels[key] !== "true") continue;
    const at = (): Position => set.at(["labels", key]);
    const lacksAccelerator =
      instanceTypes.length > 0 && instanceTypes.every((type) => familyTraits(type).device !== device);
    if (device === "efa" ? set.efa === false : lacksAccelerator) {
      const fix = `Remove it, or give the nodes ${device === "efa" ? "EFA interfaces" : "a type with that accelerator"}.`;
      yield {
        rule: "node-label",
        severity: "hazard",
        at: at(),
        message: `${key}=true is not true of ${describeNodeSet(set)}`,
        fix,
      };
    } else if (
      device === "efa" &&
      set.kind === "nodePool" &&
      set.networkInterfaces?.every(({ type }) => type !== "efa-only")
    ) {
      const message = `${describeNodeSet(set)} is labelled as having EFA, but its class lists no efa-only interface, so a node has none unless the pod that started it asked`;
      yield {
        rule: "node-efa",
        severity: "doubt",
        at: at(),
        message,
        fix: "List them in networkInterfaces of its EC2NodeClass.",
      };
    }
  }
}

export function* judgeTaints(set: DescribedNodeSet): Generator<Verdict> {
  const rule = "node-taint";
  const { taints = [] } = set;
  for (const [index, taint] of taints.entries()) {
    if (taints.findIndex((other) => taintId(other) === taintId(taint)) < index) {
      const message = `${describeNodeSet(set)} has the taint ${taintId(taint)} twice`;
      // Terraform merges equal taints, while Karpenter marks such a pool as not ready.
      const severity = set.kind === "nodePool" ? "failure" : "hazard";
      yield { rule, severity, at: set.at(["taints", index]), message, fix: "Keep one of them." };
    } else if (set.kind === "nodeGroup" && taint.key.length > LONGEST_GROUP_KEY) {
      const message = `EKS allows a taint's key ${LONGEST_GROUP_KEY} characters`;
      yield { rule, severity: "failure", at: set.at(["taints", index]), message, fix: "Shorten it." };
    }
  }
}

function explainRefusal(requirement: LabelRequirement): Pick<Verdict, "message" | "fix"> | undefined {
  const { key, operator, values = [], minValues = 0 } = requirement;
  if (key === HOSTNAME_LABEL || (/(^|\.)karpenter\.sh\//.test(key) && key !== CAPACITY_TYPE_LABEL)) {
    return { message: `Karpenter refuses a requirement on ${key}`, fix: "Remove it." };
  }
  if (hasVariable(...values)) return undefined;
  if (operator === "In" && values.length === 0) return { message: "In needs values", fix: "Add `values: [...]`." };
  if (operator === "In" && minValues > values.length) {
    return { message: "minValues is above the number of values", fix: "Lower it." };
  }
  if (/^[GL]te?$/.test(operator) && !/^\d+$/.test(values.join())) {
    return { message: `${operator} needs one whole number`, fix: 'Write `values: ["4"]`.' };
  }
  return undefined;
}

export function* judgeRequirements(pool: DescribedPool): Generator<Verdict> {
  for (const [index, requirement] of pool.requirements.entries()) {
    const refusal = explainRefusal(requirement);
    if (!refusal) continue;
    const fields = { pool: pool.name, names: ["requirements"] };
    yield { rule: "pool-requirement", severity: "failure", at: pool.at(["requirements", index]), fields, ...refusal };
  }
}
