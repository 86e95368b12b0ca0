import type { FluxCluster } from "../../repository/flux/model";
import type { Rendering } from "../../repository/render/model";
import { refusal } from "../../base/located";
import { RULE_IDS, RULES } from "../../judge/findings/catalog";
import { createCollector, ignoredRules, listSecrets } from "./collect";
import { FAMILIES } from "../../judge/families";
import type { CheckResult } from "../../judge/findings/findings";
import { configDrift, openAccess } from "./config";
import { reportRendering } from "./renderings";
import { unusedManifests } from "../../judge/rules/unused-manifests";
import { unusedPatches } from "../../judge/rules/unused-patches";
import { hasFailedBuild } from "../../judge/subject/unread";
import type { Run } from "../../model/run";
import { buildClusters } from "../../repository/built/cluster";
import { openRepository, type DeclaredCluster } from "../../repository/declared/repository";
import { checkPaths } from "../../repository/flux/roots";
import { renderReleases } from "../../repository/render";

export { RULES, type RuleId, type Severity } from "../../judge/findings/catalog";
export { type CheckResult, type Finding, type PlacementRow } from "../../judge/findings/findings";

export interface CheckOptions {
  /** Only the clusters with these names. */
  clusters?: string[];
}

/** Finds what would merge green and fail on the cluster. Throws an InputError when it cannot run at all. */
export async function check(run: Run, options: CheckOptions = {}): Promise<CheckResult> {
  const { tree, config, paths } = run;
  const { offline } = run.remotes;
  const ignored = ignoredRules(config);
  const repository = openRepository(run);
  checkPaths(paths, repository.files());
  const built = await buildClusters(repository);
  if (built.length === 0 && !config?.clusters.length) {
    throw refusal("there is nothing for Flux here", "Run this in a Flux repository, or name its root with --path.");
  }
  const clusters = built.filter(({ name }) => options.clusters?.includes(name) ?? true);
  const collector = createCollector(ignored);
  collector.conceal(clusters.flatMap(listSecrets));
  const { reportFor } = collector;

  async function render(cluster: FluxCluster): Promise<Rendering[]> {
    if (offline || cluster.releases.length === 0) return [];
    run.progress(`Rendering the releases of ${cluster.name}`);
    return renderReleases(run, cluster);
  }

  let complete = !offline && !clusters.some(hasFailedBuild);
  let downloadFailed = false;
  // One cluster at a time, so that memory holds one cluster's objects however large the fleet is.
  for (const cluster of clusters) {
    const report = reportFor(cluster.name);
    const renderings = await render(cluster);
    for (const rendering of renderings) {
      reportRendering(rendering, report);
      if (rendering.ok) collector.conceal(rendering.secrets ?? []);
      complete &&= rendering.ok;
      downloadFailed ||= !rendering.ok && rendering.cause === "download";
    }
    const declared = repository.clusters()[built.indexOf(cluster)] as DeclaredCluster;
    const { found: terraform } = await declared.terraform();
    const rendered = renderings.filter((rendering) => rendering.ok);
    const subject = { repository, declared, cluster, terraform, rendered, offline };
    for (const rules of FAMILIES) await rules(subject, report);
  }

  unusedManifests(tree, built, paths.length > 0, reportFor(""));
  unusedPatches(tree, built, reportFor(""));
  if (config?.clusters.length) {
    openAccess(config, reportFor);
    if (!ignored.has("config-drift")) await configDrift(repository, config, reportFor);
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
