import type { FluxCluster } from "../../repository/flux/model";
import type { Rendering } from "../../repository/render/model";
import { refusal } from "../../base/located";
import { RULE_IDS, RULES } from "../../judge/findings/catalog";
import { createCollector, ignoredRules, listSecrets } from "../../judge/subject/collect";
import { FAMILIES } from "../../judge/families";
import { isStepRule, STEP_RULES } from "../../judge/findings/step-rules";
import { reviewChange, UNJUDGED } from "../../judge/review";
import { judgeState } from "../../judge/state";
import { openStep } from "../../repository/change/base";
import { selectClusters } from "../../repository/declared/select-clusters";
import type { CheckResult } from "../../judge/findings/findings";
import { configDrift, openAccess } from "./config";
import { judgeUnclaimedTerraform } from "../../judge/rules/unclaimed-terraform";
import { unusedManifests } from "../../judge/rules/unused-manifests";
import { unusedPatches } from "../../judge/rules/unused-patches";
import { mayUseAnyFile } from "../../judge/subject/unread";
import type { Run } from "../../model/run";
import { buildClusters } from "../../repository/built/cluster";
import { openRepository, type DeclaredCluster } from "../../repository/declared/repository";
import { hidesObjects } from "../../repository/flux/problems";
import { checkPaths } from "../../repository/flux/roots";
import { describeUnreadDefaults, renderReleases } from "../../repository/render";

export { RULES, type RuleId, type Severity } from "../../judge/findings/catalog";
export { type CheckResult, type Finding, type PlacementRow } from "../../judge/findings/findings";

export interface CheckOptions {
  /** A git ref. The step from it to the run's files is judged too. */
  base?: string | undefined;
  /** Judge the files alone, without asking what `generate` would do. */
  withoutDrift?: boolean;
}

/** Finds what would merge green and fail on the cluster. Throws an InputError when it cannot run at all. */
export async function check(run: Run, options: CheckOptions = {}): Promise<CheckResult> {
  const { tree, config, paths } = run;
  const { offline } = run.remotes;
  const ignored = ignoredRules(config);
  const repository = openRepository(run);
  checkPaths(paths, repository.files());
  const chosen = selectClusters(repository).map(({ name }) => name);
  const step = options.base === undefined ? undefined : openStep(run, options.base);
  const built = await buildClusters(repository);
  if (built.length === 0 && !config?.clusters.length) {
    throw refusal("there is nothing for Flux here", "Run this in a Flux repository, or name its root with --path.");
  }
  const clusters = built.filter(({ name }) => chosen.includes(name));
  const collector = createCollector(ignored);
  collector.conceal(clusters.flatMap(listSecrets));
  const { reportFor } = collector;

  async function render(cluster: FluxCluster): Promise<Rendering[]> {
    if (offline || cluster.releases.length === 0) return [];
    run.progress(`Rendering the releases of ${cluster.name}`);
    return renderReleases(run, cluster);
  }

  let complete = !offline && !clusters.some(({ problems }) => problems.some(hidesObjects));
  let downloadFailed = false;
  // One cluster at a time, so that memory holds one cluster's objects however large the fleet is.
  for (const cluster of clusters) {
    const renderings = await render(cluster);
    complete &&= renderings.every((one) => one.ok && !describeUnreadDefaults(one.chart));
    downloadFailed ||= renderings.some((rendering) => !rendering.ok && rendering.cause === "download");
    const declared = repository.clusters()[built.indexOf(cluster)] as DeclaredCluster;
    await judgeState({ repository, declared, cluster, renderings }, FAMILIES, collector);
  }

  if (step) {
    const { risks, skipped } = await reviewChange(...step, { judged: UNJUDGED });
    for (const risk of risks) {
      const { rule, cluster, message, fix, severity } = risk;
      if (isStepRule(rule) && STEP_RULES[rule].fails) reportFor(cluster).find(rule, risk, message, fix, severity);
    }
    // What fails in the later state is among the findings already.
    for (const { name, reason, code } of skipped.filter((entry) => entry.reason.startsWith("before the change"))) {
      complete = false;
      reportFor("").skip(`the step of ${name}`, reason, code);
    }
  }

  if (paths.length + run.clusters.length === 0) await judgeUnclaimedTerraform(repository, reportFor(""));
  unusedManifests(tree, built, paths.length > 0 || built.some(mayUseAnyFile), reportFor(""));
  unusedPatches(tree, built, reportFor(""));
  if (config?.clusters.length) {
    openAccess(config, reportFor);
    if (!ignored.has("config-drift") && !options.withoutDrift) await configDrift(repository, config, reportFor);
  }
  for (const rule of RULE_IDS) {
    if (ignored.has(rule)) reportFor("").skip(rule, "listed in check.ignore", "ignored");
    else if (offline && RULES[rule].charts && (!isStepRule(rule) || (step && STEP_RULES[rule].fails)))
      reportFor("").skip(rule, "--offline reads no chart", "offline");
  }

  const names = clusters.map(({ name }) => name);
  const collected = collector.collected();
  const narrowed = paths.length > 0 || run.clusters.length > 0;
  const findings = collected.findings.filter(({ cluster }) => !narrowed || cluster === "" || names.includes(cluster));
  return { ...collected, findings, clusters: names, complete, downloadFailed };
}
