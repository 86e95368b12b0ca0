import type { LabelRequirement } from "../../model/cluster/label-match";
import { DEVICE_RESOURCES, HOSTNAME_LABEL } from "../../model/facts/labels";
import { dig, listAt, mapAt, textAt } from "../../base/data";
import type { Device } from "./model";

export interface Requirement extends LabelRequirement {
  values: string[];
}

export interface Toleration {
  key: string;
  operator: string;
  value: string;
  effect: string;
}

/** What a pod asks of its node. */
export interface Pod {
  tolerations: Toleration[];
  selector: Requirement[];
  /** A node must meet all of one term. Undefined without a required node affinity. */
  terms: Requirement[][] | undefined;
  devices: Device[];
  /** No two replicas may share a node. */
  onePerNode: boolean;
}

/** Stands for the node's name among its labels. No real label is spelt this way. */
export const NODE_NAME = "field:metadata.name";

export const scalarText = (value: unknown): string =>
  typeof value === "string" ? value : typeof value === "number" || typeof value === "boolean" ? String(value) : "";

function requirementOf(entry: unknown): Requirement {
  return {
    key: textAt(entry, "key") ?? "",
    operator: textAt(entry, "operator") ?? "",
    values: listAt(entry, "values").map(scalarText),
  };
}

export function tolerationOf(entry: unknown): Toleration {
  const field = (name: string): string => scalarText(dig(entry, name));
  return { key: field("key"), operator: field("operator") || "Equal", value: field("value"), effect: field("effect") };
}

const exists = (key: string, effect: string): Toleration => ({ key, operator: "Exists", value: "", effect });

/** What the DaemonSet controller adds to each of its pods. */
function daemonTolerations(spec: unknown): Toleration[] {
  const conditions = ["disk-pressure", "memory-pressure", "pid-pressure", "unschedulable"];
  if (dig(spec, "hostNetwork") === true) conditions.push("network-unavailable");
  return conditions.map((condition) => exists(`node.kubernetes.io/${condition}`, "NoSchedule"));
}

function requestedDevices(spec: unknown): Device[] {
  const containers = [...listAt(spec, "containers"), ...listAt(spec, "initContainers")];
  const requests = (resource: string): boolean =>
    containers.some((container) => Number(dig(container, "resources", "limits", resource)) > 0);
  return (Object.keys(DEVICE_RESOURCES) as Device[]).filter((device) => requests(DEVICE_RESOURCES[device]));
}

function avoidsItself(template: unknown, term: unknown): boolean {
  const wanted = Object.entries(mapAt(term, "labelSelector", "matchLabels"));
  return (
    textAt(term, "topologyKey") === HOSTNAME_LABEL &&
    listAt(term, "labelSelector", "matchExpressions").length === 0 &&
    wanted.length > 0 &&
    wanted.every(([key, value]) => dig(template, "metadata", "labels", key) === value)
  );
}

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

export function podOf(template: unknown, daemon: boolean): Pod {
  const spec = dig(template, "spec");
  const devices = requestedDevices(spec);
  const nodeName = textAt(spec, "nodeName");
  const selected = [...Object.entries(mapAt(spec, "nodeSelector")), ...(nodeName ? [[NODE_NAME, nodeName]] : [])];
  const affinity = dig(spec, "affinity", "nodeAffinity", REQUIRED);
  const termOf = (term: unknown): Requirement[] => [
    ...listAt(term, "matchExpressions").map(requirementOf),
    ...listAt(term, "matchFields").map((entry) => ({ ...requirementOf(entry), key: NODE_NAME })),
  ];
  return {
    tolerations: [
      ...listAt(spec, "tolerations").map(tolerationOf),
      ...["not-ready", "unreachable"].map((condition) => exists(`node.kubernetes.io/${condition}`, "NoExecute")),
      // EKS admits a pod with a toleration for each device that it requests. A DaemonSet picks its nodes before that.
      ...(daemon ? daemonTolerations(spec) : devices.map((device) => exists(DEVICE_RESOURCES[device], "NoSchedule"))),
    ],
    selector: selected.map(([key, value]) => ({ key: String(key), operator: "In", values: [scalarText(value)] })),
    terms: affinity ? listAt(affinity, "nodeSelectorTerms").map(termOf) : undefined,
    devices,
    onePerNode: listAt(spec, "affinity", "podAntiAffinity", REQUIRED).some((term) => avoidsItself(template, term)),
  };
}
