// Karpenter's NodePools, each read together with its EC2NodeClass.
import { textAt, type DataMap, type KeyPath } from "../../base/data";
import type { Position } from "../../base/located";
import { hasVariable, type LabelRequirement } from "../../model/cluster/label-match";
import {
  UNTOLD,
  type AmiFamily,
  type DescribedPool,
  type NodeSetup,
  type NodeTaint,
  type Volume,
} from "../../model/cluster/node-set";
import { listAllowedValues } from "../../model/cluster/pool-types";
import { parseAmount } from "../../model/cluster/quantity";
import {
  CAPACITY_TYPE_LABEL,
  DEVICE_LABELS,
  INSTANCE_TYPE_LABEL,
  KARPENTER_PREFIX,
  ZONE_LABEL,
} from "../../model/facts/labels";
import { findDataDevice, readAmiFamily } from "./ami-family";
import { nodeClassSchema, nodePoolSchema, type NodeClassSpec } from "./karpenter-schema";

/** A Kubernetes object that knows where its values are written. */
export interface PlacedObject {
  readonly value: DataMap;
  at(path?: KeyPath): Position;
}

type Manifest = Pick<PlacedObject, "value">;

const isKind = ({ value }: Manifest, kind: string, group: string): boolean =>
  value.kind === kind && typeof value.apiVersion === "string" && value.apiVersion.startsWith(group);

export const isNodePool = (object: Manifest): boolean => isKind(object, "NodePool", "karpenter.sh/");

export const isNodeClass = (object: Manifest): boolean => isKind(object, "EC2NodeClass", KARPENTER_PREFIX);

export function findNodeClass<T extends Manifest>(objects: T[], name: string | undefined): T | undefined {
  return objects.find((object) => isNodeClass(object) && textAt(object.value, "metadata", "name") === name);
}

function readVolume(mapping: NodeClassSpec["blockDeviceMappings"][number]): Volume | undefined {
  const { volumeSize = "", volumeType: type, iops, throughput } = mapping?.ebs ?? {};
  if (!mapping?.ebs || typeof iops === "string" || typeof throughput === "string") return undefined;
  const [, amount, unit] = /^(\d+)([GT])i$/.exec(volumeSize) ?? [];
  const size = amount === undefined ? undefined : Number(amount) * (unit === "T" ? 1024 : 1);
  return { size, type: hasVariable(type ?? "") ? undefined : type, iops, throughput };
}

function readReservation(spec: NodeClassSpec | undefined): DescribedPool["capacityReservation"] {
  if (!spec) return UNTOLD;
  const terms = spec.capacityReservationSelectorTerms;
  return terms.length === 0 ? undefined : (terms[0]?.id ?? "selected by tags");
}

/** Karpenter's size for a volume that a class does not describe. */
const DEFAULT_DISK = "20Gi";

function readSetup(spec: NodeClassSpec, amiFamily: AmiFamily | undefined): NodeSetup {
  const { blockDeviceMappings: mappings, networkInterfaces, kubelet = {} } = spec;
  const device = findDataDevice(amiFamily);
  const data = mappings.find((one) => one?.rootVolume) ?? mappings.find((one) => one?.deviceName === device);
  const efa = networkInterfaces.filter((one) => one?.interfaceType === "efa-only");
  return {
    amiFamily,
    kubelet,
    disk: parseAmount("ephemeral-storage", data?.ebs?.volumeSize ?? (device && DEFAULT_DISK)),
    usesLocalDisks: spec.instanceStorePolicy !== undefined,
    efaInterfaces: networkInterfaces.length > 0 ? efa.length : undefined,
    efaOnFirstCard: efa.filter((one) => one?.networkCardIndex === "0").length,
    // An image of the user's own may do anything at boot.
    startup: spec.amiSelectorTerms.some((term) => term?.alias) ? (spec.userData ?? "") : undefined,
  };
}

const NODE = ["spec", "template", "spec"];

const POOL_PATHS: Record<string, KeyPath> = {
  labels: ["spec", "template", "metadata", "labels"],
  taints: [...NODE, "taints"],
  startupTaints: [...NODE, "startupTaints"],
  requirements: [...NODE, "requirements"],
  disruption: ["spec", "disruption"],
  limits: ["spec", "limits"],
};

const REQUIREMENT_KEYS: Record<string, string> = {
  instanceTypes: INSTANCE_TYPE_LABEL,
  availabilityZones: ZONE_LABEL,
  capacityTypes: CAPACITY_TYPE_LABEL,
};

const listClassPaths = (volume: number): Record<string, KeyPath> => ({
  efa: ["networkInterfaces"],
  amiFamily: ["amiSelectorTerms"],
  amiVersion: ["amiSelectorTerms"],
  placementGroup: ["placementGroupSelector"],
  capacityReservation: ["capacityReservationSelectorTerms"],
  volumeSize: ["blockDeviceMappings", volume, "ebs", "volumeSize"],
  volumeType: ["blockDeviceMappings", volume, "ebs", "volumeType"],
  volumeIops: ["blockDeviceMappings", volume, "ebs", "iops"],
  volumeThroughput: ["blockDeviceMappings", volume, "ebs", "throughput"],
});

/** The values that the pool allows for a label. Undefined when it lists none, or a variable stands among them. */
function readListed(requirements: LabelRequirement[], key: string): string[] | undefined {
  const values = listAllowedValues(requirements, key);
  return values && !hasVariable(...values) ? values : undefined;
}

/** Finds the requirement that holds a key of the config, or one of its values. */
function findRequirement(requirements: LabelRequirement[], key: string, item: unknown): KeyPath {
  const index = requirements.findIndex((one) => one.key === key && one.operator === "In");
  const value = typeof item === "number" ? readListed(requirements, key)?.[item] : undefined;
  const within = value === undefined ? [] : ["values", requirements[index]?.values?.indexOf(value) ?? 0];
  return [...NODE, "requirements", ...(index < 0 ? [] : [index, ...within])];
}

const readTaint = (taint: { [Key in keyof NodeTaint]?: string | undefined } | undefined): NodeTaint => ({
  key: taint?.key ?? "",
  value: taint?.value ?? "",
  effect: taint?.effect ?? "",
});

function readPool(object: PlacedObject, classes: PlacedObject[]): DescribedPool {
  const { metadata, spec: pool } = nodePoolSchema.parse(object.value);
  const { nodeClassRef = {}, requirements: written = [], taints = [], startupTaints = [] } = pool?.template?.spec ?? {};
  const { group = "karpenter.k8s.aws", kind = "EC2NodeClass", name: className } = nodeClassRef;
  const usesAwsKarpenter = `${group}/` === KARPENTER_PREFIX && kind === "EC2NodeClass";
  const nodeClass = usesAwsKarpenter ? findNodeClass(classes, className) : undefined;
  const spec = nodeClass && nodeClassSchema.parse(nodeClass.value).spec;
  const requirements = written.map((one) => ({ ...one, key: one?.key ?? "", operator: one?.operator ?? "" }));
  const labels = pool?.template?.metadata?.labels ?? {};
  const alias = spec?.amiSelectorTerms.find((term) => term?.alias)?.alias;
  const amiFamily = readAmiFamily(alias ?? spec?.amiFamily);
  const device = findDataDevice(amiFamily);
  const volume = spec?.blockDeviceMappings.findIndex((one) => device && one?.deviceName === device) ?? -1;
  const networkInterfaces = spec?.networkInterfaces.map((one) => ({ type: one?.interfaceType }));
  // Without listed interfaces a node gets EFA only for a pod that requests it, which is what the label announces.
  const efa = networkInterfaces?.some(({ type }) => type === "efa-only") || labels[DEVICE_LABELS.efa] === "true";
  const listsTypes = listAllowedValues(requirements, INSTANCE_TYPE_LABEL) !== undefined;

  function at([key = "", ...rest]: KeyPath): Position {
    const [inPool, required, inClass] = [POOL_PATHS[key], REQUIREMENT_KEYS[key], listClassPaths(volume)[key]];
    if (inPool) return object.at([...inPool, ...rest]);
    if (required) return object.at(findRequirement(requirements, required, rest[0]));
    return inClass && nodeClass ? nodeClass.at(["spec", ...inClass]) : object.at();
  }

  return {
    kind: "nodePool",
    name: metadata?.name ?? "",
    at,
    nodeClass: className,
    usesAwsKarpenter,
    requirements,
    instanceTypes: listsTypes ? readListed(requirements, INSTANCE_TYPE_LABEL) : [],
    zones: readListed(requirements, ZONE_LABEL),
    capacityTypes: readListed(requirements, CAPACITY_TYPE_LABEL),
    efa: usesAwsKarpenter ? efa || (nodeClass && false) : undefined,
    networkInterfaces,
    amiFamily,
    amiVersion: alias?.split("@")[1]?.replace(/^latest$/, "") || undefined,
    volume: readVolume(spec?.blockDeviceMappings[volume]),
    capacityReservation: readReservation(spec),
    placementGroup: spec?.placementGroupSelector && { name: spec.placementGroupSelector.name },
    disruption: { consolidationPolicy: pool?.disruption?.consolidationPolicy },
    limits: pool?.limits ?? {},
    replicas: pool?.replicas,
    setup: spec && readSetup(spec, amiFamily),
    labels,
    moreLabels: !usesAwsKarpenter || /node-labels/.test(spec?.userData ?? ""),
    taints: taints.map(readTaint),
    startupTaints: startupTaints.map(readTaint),
  };
}

export function readNodePools(objects: PlacedObject[]): DescribedPool[] {
  const classes = objects.filter(isNodeClass);
  return objects.filter(isNodePool).map((pool) => readPool(pool, classes));
}
