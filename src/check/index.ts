import { loadConfig } from "../config/load";
import { readFlux } from "../flux/index";
import type { FluxCluster, ReadOptions } from "../flux/model";
import { hiderOf } from "../flux/secrets";
import type { Registry } from "../registry/index";
import type { Rendering } from "../render/model";
import type { Tree } from "../repo/tree";
import { refusal } from "../report/located";
import { RULE_IDS, RULES } from "./catalog";
import { createCollector, ignoredRules } from "./collect";
import { FAMILIES } from "./families";
import type { CheckResult } from "./findings";
import { configDrift, openAccess } from "./rules/config";
import { reportRenderFailure } from "./rules/reading";
import { unusedManifests } from "./rules/unused-manifests";
import { unusedPatches } from "./rules/unused-patches";
import { terraformLookup } from "./terraform";
import { hasFailedBuild } from "./unread";

export { RULES, type RuleId, type Severity } from "./catalog";
export { newFindings, type CheckResult, type Finding, type PlacementRow } from "./findings";

export interface CheckOptions extends ReadOptions {
  /** Only the clusters with these names. */
  clusters?: string[];
  /** A client to share with other work. By default one is made from the mirrors. */
  registry?: Registry;
  now?: Date;
  progress?: (text: string) => void;
}

/** Finds what would merge green and fail on the cluster. Throws an InputError when it cannot run at all. */
export async function check(tree: Tree, options: CheckOptions = {}): Promise<CheckResult> {
  const { paths = [], offline = false, env = process.env, now = new Date() } = options;
  const config = loadConfig(tree);
  const ignored = ignoredRules(config);
  const mirrors = { ...config?.settings.mirrors, ...options.mirrors };
  const repository = await readFlux(tree, { paths, offline, mirrors, env });
  if (repository.clusters.length === 0 && !config?.clusters.length) {
    throw refusal("there is nothing for Flux here", "Run this in a Flux repository, or name its root with --path.");
  }
  const clusters = repository.clusters.filter(({ name }) => options.clusters?.includes(name) ?? true);
  const collector = createCollector(ignored, hiderOf(clusters.flatMap(({ secrets }) => secrets)));
  const { reportFor } = collector;

  let registry = options.registry;
  async function render(cluster: FluxCluster): Promise<Rendering[]> {
    if (offline || cluster.releases.length === 0) return [];
    options.progress?.(`Rendering the releases of ${cluster.name}`);
    registry ??= (await import("../registry/index")).createRegistry({ mirrors, env });
    return (await import("../render/index")).renderReleases(tree, cluster, { registry, env });
  }

  const terraformOf = terraformLookup(tree, config, repository.clusters.length === 1);
  let complete = !offline && !clusters.some(hasFailedBuild);
  let downloadFailed = false;
  // One cluster at a time, so that memory holds one cluster's charts however large the fleet is.
  for (const cluster of clusters) {
    const report = reportFor(cluster.name);
    const renderings = await render(cluster);
    for (const failure of renderings.filter((rendering) => !rendering.ok)) {
      reportRenderFailure(failure, report);
      complete = false;
      downloadFailed ||= failure.cause === "download";
    }
    const declared = config?.clusters.find(({ key }) => key === cluster.name);
    const terraform = await terraformOf(cluster.name, report);
    const rendered = renderings.filter((rendering) => rendering.ok);
    const subject = { tree, config, declared, cluster, terraform, rendered, offline, now };
    for (const rules of FAMILIES) await rules(subject, report);
  }

  unusedManifests(tree, repository.clusters, paths.length > 0, reportFor(""));
  unusedPatches(tree, repository.clusters, reportFor(""));
  if (config?.clusters.length) {
    openAccess(config, reportFor);
    if (!ignored.has("config-drift")) await configDrift(tree, config, reportFor);
  }
  for (const rule of RULE_IDS) {
    if (ignored.has(rule)) reportFor("").skip(rule, "listed in check.ignore");
    else if (offline && RULES[rule].charts) reportFor("").skip(rule, "--offline reads no chart");
  }

  const names = clusters.map(({ name }) => name);
  const collected = collector.collected();
  const narrowed = paths.length > 0 || options.clusters !== undefined;
  const findings = collected.findings.filter(({ cluster }) => !narrowed || cluster === "" || names.includes(cluster));
  return { ...collected, findings, clusters: names, complete, downloadFailed };
}
