// The configurations of NVIDIA's device plugin: whether it gets them, which one each node picks, and what they hold.
import { dig, mapAt, textAt, textsAt, type KeyPath } from "../../base/data";
import type { Position } from "../../base/located";
import { nearest } from "../../base/nearest";
import { describeNodeSet } from "../../model/cluster/node-set";
import type { Release } from "../../repository/flux/model";
import { findObject, reportAbsence } from "../objects/absence";
import { isSet } from "../objects/checks";
import { judgeNvidiaConfig } from "../objects/nvidia-config";
import { listOfKind } from "../objects/applied";
import { describeCluster } from "../subject/layout";
import type { Report, Rules, Subject } from "../subject/rule";

/** A node picks a configuration by this label. */
const NODE_LABEL = "nvidia.com/device-plugin.config";

interface ChartLayout {
  /** Where the settings are in the values. */
  path: KeyPath;
  /** The key of the configurations that are written there, and whether the chart uses those. */
  inlineKey: string;
  usesInline(settings: unknown): boolean;
  /** How to make it use some. */
  fix: string;
  /** What is tried on a node without the label, when there is no default. */
  fallbacks(settings: unknown): string[];
}

const LAYOUTS = new Map<string, ChartLayout>([
  [
    "nvidia-device-plugin",
    {
      path: ["config"],
      inlineKey: "map",
      usesInline: (settings) => Object.keys(mapAt(settings, "map")).length > 0,
      fix: "Put the configurations under config.map, or name their ConfigMap in config.name. config.default only picks one by its key.",
      fallbacks: (settings) =>
        isSet(settings, "fallbackStrategies") ? textsAt(settings, "fallbackStrategies") : ["named", "single"],
    },
  ],
  [
    "gpu-operator",
    {
      path: ["devicePlugin", "config"],
      inlineKey: "data",
      usesInline: (settings) => dig(settings, "create") === true && isSet(settings, "name"),
      fix: "Name the ConfigMap in devicePlugin.config.name, and set `create: true` to have it made from `data`.",
      fallbacks: () => ["empty"],
    },
  ],
]);

interface Configs {
  entries: Record<string, unknown>;
  at(key: string): Position;
}

/** Undefined when their ConfigMap cannot be read. */
function findConfigs(subject: Subject, release: Release, layout: ChartLayout, report: Report): Configs | undefined {
  const [settings, path] = [dig(release.values, ...layout.path), ["spec", "values", ...layout.path]];
  if (layout.usesInline(settings))
    return {
      entries: mapAt(settings, layout.inlineKey),
      at: (key) => release.object.at([...path, layout.inlineKey, key]),
    };
  const sought = { kind: "ConfigMap", namespace: release.targetNamespace, name: textAt(settings, "name") ?? "" };
  const found = findObject(subject, sought);
  if (found)
    return found.declaration.encrypted
      ? undefined
      : { entries: mapAt(found.object.value, "data"), at: (key) => found.at(["data", key]) };
  // The plugin's own chart mounts the ConfigMap, so the rule about references speaks for it once it is rendered.
  const isMounted = release.chartName !== "gpu-operator" && subject.rendered.some((one) => one.release === release);
  const from = listOfKind(subject, "HelmRelease").find(({ object }) => object === release.object);
  if (from && !isMounted)
    reportAbsence(subject, from, { ...sought, need: "needed", path: [...path, "name"], keys: [] }, report);
  return undefined;
}

function reportUnknownKey(at: Position, chooser: string, key: string, keys: string[], report: Report): void {
  if (keys.includes(key) || key.includes("${")) return;
  const meant = nearest(key, keys);
  const fix = meant ? `Did you mean "${meant}"?` : `Name one of its configurations: ${keys.join(", ")}.`;
  const shown = key.includes("\n") ? "text in place of a key" : `"${key}"`;
  report.find(
    "plugin-config",
    at,
    `${chooser} is ${shown}, and NVIDIA's plugin has no such configuration, so it does not start`,
    fix,
  );
}

async function judgeRelease(subject: Subject, release: Release, layout: ChartLayout, report: Report): Promise<void> {
  const settings = dig(release.values, ...layout.path);
  const at = (key: string): Position => release.object.at(["spec", "values", ...layout.path, key]);
  const spell = (key: string): string => [...layout.path, key].join(".");
  if (!layout.usesInline(settings) && !isSet(settings, "name")) {
    const idle = isSet(settings, "default")
      ? "default"
      : Object.keys(mapAt(settings, layout.inlineKey)).length > 0 && layout.inlineKey;
    if (idle)
      report.find(
        "plugin-config",
        at(idle),
        `${spell(idle)} does nothing, since NVIDIA's plugin gets no ConfigMap`,
        layout.fix,
        "warning",
      );
    return;
  }
  const configs = findConfigs(subject, release, layout, report);
  if (!configs) return;
  const keys = Object.keys(configs.entries);
  const { nodeGroups, nodePools } = await describeCluster(subject);
  const labelled = [...nodeGroups, ...nodePools].filter(({ labels }) => labels[NODE_LABEL]);
  // With several releases, a node's label may be meant for another one.
  const isAlone = subject.cluster.releases.filter(({ chartName }) => LAYOUTS.has(chartName)).length === 1;
  for (const set of isAlone ? labelled : [])
    reportUnknownKey(
      set.at(["labels", NODE_LABEL]),
      `the label ${NODE_LABEL} of ${describeNodeSet(set)}`,
      set.labels[NODE_LABEL] ?? "",
      keys,
      report,
    );
  const [chosen, fallbacks] = [textAt(settings, "default"), layout.fallbacks(settings)];
  const fallback =
    fallbacks.includes("named") && keys.includes("default")
      ? "default"
      : fallbacks.includes("single") && keys.length === 1
        ? keys[0]
        : undefined;
  if (chosen) reportUnknownKey(at("default"), spell("default"), chosen, keys, report);
  else if (fallback === undefined && labelled.length === 0) {
    const effect = fallbacks.includes("empty") ? "uses none of its configurations" : "does not start";
    const message = `NVIDIA's plugin ${effect} on a node without the label ${NODE_LABEL}, and no node group or pool sets that`;
    report.find(
      "plugin-config",
      at("name"),
      message,
      `Set ${spell("default")} to one of ${keys.join(", ")}.`,
      "warning",
    );
  }
  const used = [chosen || fallback, ...labelled.map(({ labels }) => labels[NODE_LABEL])];
  for (const [key, text] of Object.entries(configs.entries)) {
    for (const { problem, fix, severity } of typeof text === "string" ? judgeNvidiaConfig(text) : [])
      report.find(
        "plugin-config",
        configs.at(key),
        `in the configuration "${key}" of NVIDIA's plugin, ${problem}`,
        fix,
        used.includes(key) ? severity : "warning",
      );
  }
}

export const pluginConfigRules: Rules = async (subject, report) => {
  for (const release of subject.cluster.releases) {
    const layout = LAYOUTS.get(release.chartName);
    // A chart in the repository may only wrap upstream's, and then has other values.
    if (layout && !release.partialValues && release.chart?.type !== "local")
      await judgeRelease(subject, release, layout, report);
  }
};
