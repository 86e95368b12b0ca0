import { meets, type LabelRequirement } from "../../model/cluster/label-match";
import { DEVICE_RESOURCES, HOSTNAME_LABEL, ZONE_LABEL } from "../../model/facts/labels";
import { dig, listAt, mapAt, textAt } from "../../base/data";
import type { Position } from "../../base/located";
import { sumRequests, type Requests } from "./requests";

export type Device = keyof typeof DEVICE_RESOURCES;

/** Where one of a pod's fields is set. */
export interface PodField {
  at: Position;
  /** For a sentence, such as "`worker.tolerations` in the values of HelmRelease/kube-system/nfd". */
  name: string;
}

export interface Requirement extends LabelRequirement {
  values: string[];
  /** Where it is set, when that is neither in the pod's node selector nor in its affinity. */
  origin?: PodField & { subject: string };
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
  /** Something that we cannot read may add tolerations. */
  mayTolerateMore: boolean;
  selector: Requirement[];
  /** A node must meet all of one term. Undefined without a required node affinity. */
  terms: Requirement[][] | undefined;
  devices: Device[];
  requests: Requests;
  /** Such as `9100/TCP`. */
  hostPorts: string[];
  /** No two replicas may share a node. */
  onePerNode: boolean;
  /** A zone takes at most `most` replicas, while there are fewer zones than `untilZones`. */
  zoneCaps: { most: number; untilZones: number }[];
  /** The labels that it must spread over, and so needs on its node. */
  spreadKeys: string[];
}

/** Stands for the node's name among its labels. No real label is spelt this way. */
export const NODE_NAME = "field:metadata.name";

export const scalarText = (value: unknown): string =>
  typeof value === "string" ? value : typeof value === "number" || typeof value === "boolean" ? String(value) : "";

export function requirementOf(entry: unknown): Requirement {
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

export const listSelected = (labels: Record<string, unknown>): Requirement[] =>
  Object.entries(labels).map(([key, value]) => ({ key, operator: "In", values: [scalarText(value)] }));

/** A label selector of Kubernetes, as requirements. */
export const readLabelSelector = (selector: unknown): Requirement[] => [
  ...listSelected(mapAt(selector, "matchLabels")),
  ...listAt(selector, "matchExpressions").map(requirementOf),
];

/** Whether a term of an anti-affinity or of a spread concerns all of the template's own pods. */
function concernsItself(template: unknown, term: unknown, topologyKey: string): boolean {
  const wanted = readLabelSelector(dig(term, "labelSelector"));
  // These make the term concern other pods, or only some of its own.
  const isNarrowed = ["namespaces", "matchLabelKeys", "mismatchLabelKeys"].some((key) => listAt(term, key).length > 0);
  return (
    textAt(term, "topologyKey") === topologyKey &&
    !isNarrowed &&
    dig(term, "namespaceSelector") === undefined &&
    wanted.some(({ operator }) => operator === "In" || operator === "Exists") &&
    wanted.every((one) => meets(one, textAt(template, "metadata", "labels", one.key)))
  );
}

function listZoneCaps(template: unknown, apart: unknown[], spreads: unknown[]): Pod["zoneCaps"] {
  const isZonal = (term: unknown): boolean => concernsItself(template, term, ZONE_LABEL);
  return [
    ...apart.filter(isZonal).map(() => ({ most: 1, untilZones: Infinity })),
    ...spreads.filter(isZonal).map((term) => ({
      most: Number(dig(term, "maxSkew")) || Infinity,
      untilZones: Number(dig(term, "minDomains")) || 0,
    })),
  ];
}

/** On the host's network, each of a container's ports is a port of the host. */
function listHostPorts(spec: unknown): string[] {
  const ports = listAt(spec, "containers").flatMap((container) => listAt(container, "ports"));
  return ports.flatMap((port) => {
    const number = Number(dig(port, dig(spec, "hostNetwork") === true ? "containerPort" : "hostPort"));
    const address = textAt(port, "hostIP");
    return number > 0 ? `${address ? `${address}:` : ""}${number}/${textAt(port, "protocol") ?? "TCP"}` : [];
  });
}

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

export function podOf(template: unknown, daemon: boolean): Pod {
  const spec = dig(template, "spec");
  const requests = sumRequests(spec);
  const asked = Object.keys(requests);
  const devices = (Object.keys(DEVICE_RESOURCES) as Device[]).filter((one) => asked.includes(DEVICE_RESOURCES[one]));
  const apart = listAt(spec, "affinity", "podAntiAffinity", REQUIRED);
  const spreads = listAt(spec, "topologySpreadConstraints").filter(
    (term) => textAt(term, "whenUnsatisfiable") === "DoNotSchedule",
  );
  const hostPorts = listHostPorts(spec);
  const nodeName = textAt(spec, "nodeName");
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
      ...(daemon
        ? daemonTolerations(spec)
        : asked.filter((name) => name.includes("/")).map((name) => exists(name, "NoSchedule"))),
    ],
    // A pod that names its node never meets the scheduler.
    mayTolerateMore: Boolean(nodeName),
    selector: listSelected({ ...mapAt(spec, "nodeSelector"), ...(nodeName && { [NODE_NAME]: nodeName }) }),
    terms: affinity ? listAt(affinity, "nodeSelectorTerms").map(termOf) : undefined,
    devices,
    requests,
    hostPorts,
    onePerNode: hostPorts.length > 0 || apart.some((term) => concernsItself(template, term, HOSTNAME_LABEL)),
    zoneCaps: listZoneCaps(template, apart, spreads),
    spreadKeys: spreads.flatMap((term) => textAt(term, "topologyKey") ?? []),
  };
}

export const listRequirements = ({ selector, terms = [] }: Pod): Requirement[] => [selector, ...terms].flat();
