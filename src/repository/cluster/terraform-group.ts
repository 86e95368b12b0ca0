// One managed node group, read from the EKS module's arguments.
import type { KeyPath } from "../../base/data";
import { UNTOLD, type AmiFamily, type DescribedGroup, type NodeTaint, type Volume } from "../../model/cluster/node-set";
import { any, type Truth } from "../../model/cluster/truth";
import { TAINT_EFFECTS } from "../../model/config/fields";
import { DEVICE_LABELS } from "../../model/facts/labels";
import { isMap, isUnknown, knownEntries, numberOf, textOf, textsOf, truthOf, valueAt, type Value } from "../terraform";
import { findDataDevice, readAmiFamily } from "./ami-family";
import { isVersion21, readSwitch, type ModuleInputs } from "./terraform-module";

/** A group's arguments, under the module's names for them. */
export interface WrittenGroup extends ModuleInputs {
  /** Its name in our messages. */
  key: string;
  /** What its name in EKS is made from. */
  name: string | undefined;
  /** It is written in the EKS module's call. */
  isInline: boolean;
  /** The input comes from the defaults for all groups. */
  isInherited: (name: string) => boolean;
}

/** The module has taken both maps and lists for these. Undefined when the collection is unknown. */
export function listItems(value: Value | undefined): [key: string | number, item: Value][] | undefined {
  if (value === undefined) return [];
  return Array.isArray(value) ? [...value.entries()] : isMap(value) ? Object.entries(value) : undefined;
}

function readTaints(written: Value | undefined): NodeTaint[] | undefined {
  const taints = listItems(written)?.map(([, item]) => {
    const [key, value, spelling] = ["key", "value", "effect"].map((field) => textOf(valueAt(item, field) ?? ""));
    const effect = Object.entries(TAINT_EFFECTS).find(([, inEks]) => inEks === spelling)?.[0];
    return key && value !== undefined && effect ? { key, value, effect } : undefined;
  });
  return taints?.every((taint) => taint !== undefined) ? taints : undefined;
}

function readEfa({ get }: WrittenGroup, ownTemplate: boolean): Truth {
  // Where the interfaces are in a template that we do not read, or only a plan tells them, the label is all that we have.
  if (ownTemplate || (isUnknown(get("network_interfaces")) && get("enable_efa_support") === undefined))
    return textOf(valueAt(get("labels"), DEVICE_LABELS.efa)) === "true" || undefined;
  const types = listItems(get("network_interfaces"))?.map(([, item]) => textOf(valueAt(item, "interface_type") ?? ""));
  const attached = types && any(types.map((type) => type?.startsWith("efa")));
  return any([truthOf(get("enable_efa_support") ?? false), attached]);
}

/** The inputs that go into a node's user data. */
export const STARTUP_INPUTS = [
  "bootstrap_extra_args",
  "cloudinit_pre_nodeadm",
  "cloudinit_post_nodeadm",
  "pre_bootstrap_user_data",
  "post_bootstrap_user_data",
];

/** Whether the node's own start-up may set something, which no argument then shows. */
function isSetAtBoot({ get }: WrittenGroup, pattern: RegExp): boolean {
  return STARTUP_INPUTS.some((name) => pattern.test(JSON.stringify(get(name) ?? "")));
}

/** The key of the data volume in `block_device_mappings`. */
function findVolumeKey({ get }: WrittenGroup, family: AmiFamily | undefined): string | number | undefined {
  const device = findDataDevice(family);
  const mappings = listItems(get("block_device_mappings"));
  return device && mappings?.find(([, item]) => valueAt(item, "device_name") === device)?.[0];
}

function readVolume(ebs: Value | undefined): Volume | undefined {
  const [size, type, iops, throughput] = ["volume_size", "volume_type", "iops", "throughput"].map((name) =>
    valueAt(ebs, name),
  );
  // The limits on these two depend on each other, and on whether they are set at all.
  if (!isMap(ebs) || isUnknown(iops) || isUnknown(throughput)) return undefined;
  return { size: numberOf(size), type: textOf(type), iops: numberOf(iops), throughput: numberOf(throughput) };
}

function readReservation({ get }: WrittenGroup): DescribedGroup["capacityReservation"] {
  const target = valueAt(get("capacity_reservation_specification"), "capacity_reservation_target");
  return target === undefined ? undefined : (textOf(valueAt(target, "capacity_reservation_id")) ?? UNTOLD);
}

const ARGUMENT_NAMES: Record<string, string> = {
  instanceTypes: "instance_types",
  availabilityZones: "subnet_ids",
  minSize: "min_size",
  desiredSize: "desired_size",
  maxSize: "max_size",
  capacityType: "capacity_type",
  capacityReservation: "capacity_reservation_specification",
  amiFamily: "ami_type",
  amiVersion: "ami_release_version",
  kubernetesVersion: "kubernetes_version",
  launchTemplate: "launch_template_id",
  update: "update_config",
};

const VOLUME_FIELDS: Record<string, string> = {
  volumeSize: "volume_size",
  volumeType: "volume_type",
  volumeIops: "iops",
  volumeThroughput: "throughput",
};

/** From a key of the config to the arguments that hold its value. */
function translatePath({ get }: WrittenGroup, volume: string | number | undefined, path: KeyPath): KeyPath {
  const [key, ...rest] = path;
  if (typeof key !== "string") return [];
  const field = VOLUME_FIELDS[key];
  if (field) return ["block_device_mappings", volume ?? "", "ebs", field];
  if (key === "efa") return [get("enable_efa_support") === undefined ? "network_interfaces" : "enable_efa_support"];
  if (key === "kubernetesVersion" && get("cluster_version") !== undefined) return ["cluster_version"];
  if (key === "taints") return [key, listItems(get(key))?.[Number(rest[0])]?.[0] ?? ""];
  return [ARGUMENT_NAMES[key] ?? key, ...rest];
}

/** `kubernetes` is the version that the group takes when it names none. */
export function readGroup(written: WrittenGroup, kubernetes: string | undefined, zones?: string[]): DescribedGroup {
  const { get } = written;
  const template = get("launch_template_id") ?? get("launch_template");
  const ownTemplate = template !== undefined;
  // The module then gives EKS no launch template, and so drops the arguments that would go into one.
  const buildsTemplate = !ownTemplate && truthOf(get("use_custom_launch_template") ?? true) === true;
  const labels = get("labels");
  const fallbackTypes = ownTemplate ? undefined : ["t3.medium"];
  const customImage = (get("ami_id") ?? "") !== "";
  const amiFamily = customImage ? undefined : readAmiFamily(textOf(get("ami_type") ?? "AL2023"));
  const volume = buildsTemplate ? findVolumeKey(written, amiFamily) : undefined;
  const usesPrefix = readSwitch(written, "use_name_prefix", true);
  // Where the module names no image, EKS takes the template's, or else its standard one.
  const presetImage = ownTemplate ? undefined : "AL2023_x86_64_STANDARD";
  const ownKubernetes = get("kubernetes_version") ?? get("cluster_version");
  return {
    kind: "nodeGroup",
    name: written.key,
    at: (path) => written.at(...translatePath(written, volume, path)),
    owned: true,
    eksName: usesPrefix === false ? written.name : undefined,
    namePrefix: usesPrefix ? written.name : undefined,
    amiType: customImage ? undefined : textOf(get("ami_type") ?? presetImage),
    mayInstallDriver: isSetAtBoot(written, /(nvidia|neuronx?)[\w-]*(driver|dkms)|cuda|NVIDIA-Linux|file\(/),
    update: {
      maxUnavailable: numberOf(get("update_config", "max_unavailable")),
      maxUnavailablePercentage: numberOf(get("update_config", "max_unavailable_percentage")),
    },
    instanceTypes: get("instance_types") === undefined ? fallbackTypes : textsOf(get("instance_types")),
    zones,
    efa: readEfa(written, ownTemplate),
    amiFamily,
    amiVersion: textOf(get("ami_release_version")),
    followsLatestAmi: readSwitch(written, "use_latest_ami_release_version", isVersion21(written)),
    kubernetesVersion: ownKubernetes === undefined ? kubernetes : textOf(ownKubernetes),
    volume: volume === undefined ? undefined : readVolume(valueAt(get("block_device_mappings"), volume, "ebs")),
    capacityType: textOf(get("capacity_type") ?? "ON_DEMAND")
      ?.toLowerCase()
      .replace("_", "-"),
    capacityReservation: buildsTemplate ? readReservation(written) : UNTOLD,
    launchTemplate: ownTemplate ? { id: textOf(template) } : undefined,
    labels: Object.fromEntries(
      knownEntries(labels).flatMap(([key, value]) => (value === null ? [] : [[key, textOf(value)]])),
    ),
    moreLabels: isUnknown(labels) || isSetAtBoot(written, /node-labels/),
    taints: isSetAtBoot(written, /-with-taints|WithTaints|node-taints/) ? undefined : readTaints(get("taints")),
    minSize: numberOf(get("min_size")),
    desiredSize: numberOf(get("desired_size")),
    maxSize: numberOf(get("max_size") ?? 3),
  };
}
