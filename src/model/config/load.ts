import type * as z from "zod";
import { readText, type Tree } from "../../base/tree";
import { byPosition, InputError, located, refusal, startOf, type Located, type Position } from "../../base/located";
import { dig, isDataMap, mapAt, sortedEntries, type Data, type DataMap, type KeyPath } from "../../base/data";
import { nearest } from "../../base/nearest";
import { parseYaml, type YamlDocument } from "../../base/yaml";
import { checkSize, CONFIG_LIMITS } from "../../base/yaml-limits";
import { findConfig } from "./find";
import { ENTRY_MAPS, mergeLayers } from "./layers";
import { API_VERSION, clusterSchema, configSchema, type ClusterSettings, type Settings } from "./schema";
import { validate, withoutNulls } from "./validate";

const MOST_CLUSTERS = 200;

export interface ClusterConfig {
  key: string;
  /** All three layers merged. An entry that is turned off is `false`. */
  settings: ClusterSettings;
  /** Where a setting is written: in the cluster, else under `defaults`, else the nearest thing around it. */
  at(path: KeyPath): Position;
  /** The user wrote this setting, in either layer. */
  isWritten(path: KeyPath): boolean;
  /** It is written in this cluster and no alias shares it, so a version there sets the running one. */
  isOwn(path: KeyPath): boolean;
}

export interface Config {
  file: string;
  document: YamlDocument;
  settings: Settings;
  /** Sorted by key. */
  clusters: ClusterConfig[];
  warnings: Located[];
}

/** Undefined when the repository has no config. Throws an InputError that lists every fault. */
export function loadConfig(tree: Tree): Config | undefined {
  const file = findConfig(tree);
  if (!file) return undefined;
  checkSize(file, tree.size(file) ?? 0, CONFIG_LIMITS);
  return parseConfig(file, readText(tree, file) ?? "");
}

function onlyDocument(file: string, text: string): YamlDocument {
  const [document, second] = parseYaml(file, text, CONFIG_LIMITS).filter(({ value }) => value !== null);
  if (!document) throw refusal("the file is empty", "Remove it and run `gitops-init init`.", startOf(file));
  if (second) throw refusal("a second YAML document starts here", "Remove the --- line above.", second.at([]));
  const { value } = document;
  if (dig(value, "kind") === "ClusterConfig") {
    const fix = "Move it to another name and run `gitops-init init --from-eksctl FILE`.";
    throw refusal("this is an eksctl config", fix, document.at(["kind"]));
  }
  const apiVersion = dig(value, "apiVersion");
  if (typeof apiVersion === "string" && /^gitops-init\/v\d+$/.test(apiVersion) && apiVersion !== API_VERSION) {
    const message = `this build reads ${API_VERSION}, not ${apiVersion}`;
    throw refusal(message, "Use a newer gitops-init.", document.at(["apiVersion"]));
  }
  const keys = Object.keys(mapAt(value, "clusters"));
  if (keys.length > MOST_CLUSTERS) {
    const message = `${keys.length} clusters are more than the limit of ${MOST_CLUSTERS}`;
    throw refusal(message, "Split them over several repositories.", document.at(["clusters"]));
  }
  return document;
}

/** YAML reads a key with nothing after it as `null`, but people leave one behind when they comment out its entries. */
function layerAt(document: YamlDocument, data: Data, path: KeyPath, warnings: Located[]): DataMap {
  const layer = { ...mapAt(data, ...path) } as DataMap;
  const isBare = (...rest: string[]): boolean => {
    const range = document.find([...path, ...rest])?.node?.range;
    return !range || range[0] === range[1];
  };
  for (const name of ENTRY_MAPS) {
    if (layer[name] === null && isBare(name)) delete layer[name];
    for (const [entry, value] of Object.entries(mapAt(layer, name))) {
      if (value !== null || !isBare(name, entry)) continue;
      const fix = `Write \`${entry}: {}\` to turn it on, or \`${entry}: false\` to turn it off.`;
      warnings.push(located(document.keyAt([...path, name, entry]), `"${entry}" has no value, so it is off`, fix));
    }
  }
  return layer;
}

function typed<T extends z.ZodType>(schema: T, data: Data): z.output<T> {
  return schema.parse(withoutNulls(schema, data), { jitless: true });
}

function clusterConfig(document: YamlDocument, key: string, merged: DataMap): ClusterConfig {
  const layers = [["clusters", key], ["defaults"]];
  return {
    key,
    settings: typed(clusterSchema, merged),
    at(path) {
      // A list is never merged, so its items are in the layer that holds the list.
      const firstItem = path.findIndex((step) => typeof step === "number");
      for (let length = firstItem < 0 ? path.length : firstItem; length > 0; length--) {
        const layer = layers.find((top) => document.find([...top, ...path.slice(0, length)]));
        if (!layer) continue;
        return document.at([...layer, ...(document.find([...layer, ...path]) ? path : path.slice(0, length))]);
      }
      return document.keyAt(["clusters", key]);
    },
    isWritten: (path) => layers.some((top) => (dig(document.value, ...top, ...path) ?? null) !== null),
    isOwn(path) {
      const found = document.find(["clusters", key, ...path]);
      return found !== undefined && !found.aliased && !found.shared;
    },
  };
}

function promotionFaults(clusters: ClusterConfig[]): Located[] {
  const before = new Map(clusters.map(({ key, settings }) => [key, settings.promote?.from]));
  return clusters.flatMap((cluster) => {
    const { key, settings } = cluster;
    if (!settings.promote) return [];
    const { from } = settings.promote;
    const fault = (message: string, fix: string): Located[] => [located(cluster.at(["promote", "from"]), message, fix)];
    if (from === undefined) return fault(`promote needs "from"`, "Name the cluster that gets each version first.");
    if (!before.has(from)) {
      const near = nearest(from, before.keys());
      return fault(`there is no cluster "${from}"`, near ? `Did you mean "${near}"?` : "Use a key under clusters.");
    }
    const chain = [key];
    for (let next = before.get(key); next && !chain.includes(next); next = before.get(next)) chain.push(next);
    if (before.get(chain.at(-1) ?? "") !== key) return [];
    const circle = [...chain, key].join(" <- ");
    return fault(`promotion goes in a circle: ${circle}`, "Set `promote: null` on the cluster that goes first.");
  });
}

export function parseConfig(file: string, text: string): Config {
  const document = onlyDocument(file, text);
  const { value, errors, warnings } = validate(configSchema, document);
  if (isDataMap(value) && value.clusters && !dig(document.value, "apiVersion")) {
    errors.push(located(startOf(file), "apiVersion is missing", `Add \`apiVersion: ${API_VERSION}\` at the top.`));
  }
  if (errors.length > 0) throw new InputError(errors.sort(byPosition));
  const defaults = layerAt(document, value, ["defaults"], warnings);
  const clusters = sortedEntries(mapAt(value, "clusters")).map(([key]) =>
    clusterConfig(document, key, mergeLayers(defaults, layerAt(document, value, ["clusters", key], warnings))),
  );
  const faults = promotionFaults(clusters);
  if (faults.length > 0) throw new InputError(faults.sort(byPosition));
  return { file, document, settings: typed(configSchema, value), clusters, warnings };
}
