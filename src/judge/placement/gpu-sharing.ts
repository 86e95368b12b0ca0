// Under which name, and how many times, NVIDIA's plugin offers each GPU of a node set.
import { parseDocument } from "yaml";
import { dig, listAt, mapAt, textAt } from "../../base/data";
import { DEVICE_RESOURCES } from "../../model/facts/labels";
import type { KubeObject, Release } from "../../repository/flux/model";
import type { ExpandedSet } from "./model";
import type { Workload } from "./workloads";

/** With `unknown`, time-slicing, MPS or MIG may multiply or rename the GPUs in any way. */
export type GpuSharing = { resource: string; replicas: number } | "unknown";

const WHOLE_GPUS = { resource: DEVICE_RESOURCES.nvidia, replicas: 1 };

/** By this label a node picks one of the plugin's configurations. */
const CONFIG_LABEL = "nvidia.com/device-plugin.config";

const SHARING_CHARTS = /hami|mig-|nos$|vgpu|gpushare|kai-scheduler|run-?ai/;
const SHARING_SETTINGS = /timeSlicing|\bmps\b|mig.?strategy(\W+value)?\W+(single|mixed)|config.file/i;

const mayShare = (settings: unknown): boolean => SHARING_SETTINGS.test(JSON.stringify(settings) ?? "");

function readPluginConfig(text: string | undefined): GpuSharing {
  const document = parseDocument(text ?? "", { logLevel: "silent" });
  if (text === undefined || document.errors.length > 0 || /[&*]/.test(text)) return "unknown";
  const config: unknown = document.toJS();
  if (mayShare(dig(config, "flags")) || dig(config, "resources") !== undefined) return "unknown";
  const method = dig(config, "sharing", "timeSlicing") ?? dig(config, "sharing", "mps");
  const [entry, ...others] = listAt(method, "resources");
  if (entry === undefined) return WHOLE_GPUS;
  const replicas = dig(entry, "replicas");
  const isPlain = others.length === 0 && Object.keys(mapAt(entry)).sort().join() === "name,replicas";
  if (!isPlain || typeof replicas !== "number") return "unknown";
  const suffix = dig(method, "renameByDefault") === true ? ".shared" : "";
  return { resource: DEVICE_RESOURCES.nvidia + suffix, replicas };
}

function readChartSharing({ values, partialValues }: Release, set: ExpandedSet): GpuSharing {
  const { config, ...flags } = values;
  // A configuration that the plugin is only pointed at may be made anywhere.
  if (partialValues || textAt(config, "name") || mayShare(flags)) return "unknown";
  const names = Object.keys(mapAt(config, "map"));
  if (names.length === 0) return WHOLE_GPUS;
  const own = Object.hasOwn(set.labels, CONFIG_LABEL) ? set.labels[CONFIG_LABEL] : undefined;
  // With a choice of configurations, someone may label a node by hand.
  const name = own ?? (names.length === 1 ? names[0] : undefined);
  return name === undefined ? "unknown" : readPluginConfig(textAt(config, "map", name));
}

/** The GPU Operator shares nothing until its values, or a node's labels, ask for it. */
function readOperatorSharing({ values, partialValues }: Release, set: ExpandedSet): GpuSharing {
  const isConfigured = ["devicePlugin", "migManager"].some((key) => dig(values, key, "config") !== undefined);
  const isLabelled = set.moreLabels || Object.hasOwn(set.labels, "nvidia.com/mig.config");
  return partialValues || isConfigured || isLabelled || mayShare(values) ? "unknown" : WHOLE_GPUS;
}

export function readGpuSharing(
  releases: Release[],
  objects: KubeObject[],
  workloads: Workload[],
): (set: ExpandedSet) => GpuSharing {
  const [plugin, ...others] = releases.filter(({ chartName }) => /nvidia|^k8s-device-plugin/.test(chartName));
  const operator = releases.find(({ chartName }) => chartName === "gpu-operator");
  const manifests = workloads.filter(({ role, from }) => role === "nvidia" && !from);
  const isUntold =
    releases.some(({ chartName }) => SHARING_CHARTS.test(chartName)) ||
    (!operator && objects.some(({ apiVersion }) => apiVersion.startsWith("nvidia.com/"))) ||
    others.some(({ values }) => mayShare(values) || dig(values, "config") !== undefined) ||
    manifests.some(({ template }) => mayShare(template));
  return (set) => {
    if (isUntold) return "unknown";
    // That image has the plugin built in, and its settings are in the user data.
    if (set.amiFamily === "bottlerocket") return WHOLE_GPUS;
    if (operator) return readOperatorSharing(operator, set);
    return plugin ? readChartSharing(plugin, set) : WHOLE_GPUS;
  };
}
