// Offers the next step of a Kubernetes upgrade, once standard support nears its end.
import { InputError, located, type Position } from "../../base/located";
import { commitTree } from "../../base/tree";
import { isBefore } from "../../base/versions";
import { durationMs } from "../../model/config/duration";
import { NEWEST_KUBERNETES, outOfStandardSupport } from "../../model/facts/kubernetes";
import type { Run } from "../../model/run";
import { openRepository, type DeclaredCluster } from "../../repository/declared/repository";
import type { Note, Plan, Update } from "../bump";
import { branchStem } from "../bump/branch";
import { openHistory } from "../bump/choose/promote";
import { nextMinor, planUpgrade, type UpgradePlan } from "../upgrade/plan";
import { openState } from "../upgrade/state";
import { describeStep, describeSupport } from "../upgrade/text";

const NOTICE = durationMs("120d");

const NAME = "kubernetes";

/** Why a promoted cluster must still wait for its predecessor, if it must. */
async function explainWait(
  run: Run,
  { config }: DeclaredCluster,
  to: string,
  base?: string,
): Promise<string | undefined> {
  const { from, after } = config?.settings.promote ?? {};
  if (!from) return undefined;
  for (const { commit, time } of openHistory(run, base).changes(from)) {
    const then = openRepository({ ...run, tree: commitTree(run.root, commit) });
    const running = await then.clusterWithKey(from).runningKubernetes();
    if (!running || isBefore(running.value, to)) break;
    if (Math.max(run.now.getTime() - time, 0) >= durationMs(after)) return undefined;
  }
  return `it is promoted from ${from}, which has not had ${to} on the base branch${after ? ` for ${after}` : ""}`;
}

function listPlanNotes({ report, next }: UpgradePlan, now: Date): Note[] {
  const steps = report.steps.map((step, index) => {
    return `Step ${index + 1}${step === next?.step ? ", this pull request" : ""}: ${describeStep(step)}.`;
  });
  return [
    `${describeSupport(report, now)} This is a step of the upgrade to ${report.to}. Merge it only when the earlier ones are applied.`.trim(),
    ...steps,
    ...report.skipped.map(({ name, reason }) => `Not checked for ${report.to}: ${name}: ${reason}`),
  ].map((text) => ({ level: "step", text }));
}

async function offerUpgrade(
  run: Run,
  plan: Plan,
  cluster: DeclaredCluster,
  branch: string,
  base?: string,
): Promise<Update | undefined> {
  const version = await cluster.kubernetes();
  const isDue =
    version &&
    isBefore(version.value, NEWEST_KUBERNETES) &&
    outOfStandardSupport(version.value, new Date(run.now.getTime() + NOTICE));
  if (!isDue || !(cluster.config ?? (await cluster.terraform()).found)) return undefined;
  const to = nextMinor(version.value);
  const key = cluster.config?.key ?? null;
  const place = { type: NAME, name: NAME, cluster: key, file: version.at.file, line: version.at.line } as const;
  const wait = await explainWait(run, cluster, to, base);
  if (wait) return void plan.held.push({ ...place, version: to, reason: wait });

  const stop = (at: Position, cause: string, fix: string): void => {
    plan.held.push({ ...place, version: to, reason: cause });
    plan.warnings.push(located(at, `the upgrade of ${cluster.name} to Kubernetes ${to} waits: ${cause}`, fix));
  };
  const upgrade = await planUpgrade(openState(run, cluster.root), { forPullRequests: true });
  const { report, next } = upgrade;
  // An outage must close no pull request.
  if (report.downloadFailed) plan.undecided.push(branch);
  for (const blocker of report.blockers) stop(blocker, blocker.message, blocker.fix);
  if (report.blockers.length > 0 || !next) return undefined;
  const { step, work, stuck } = next;
  if (!work) return void stop(version.at, `${step.name}: ${stuck}`, "`gitops-init upgrade` lists the steps.");
  const subject = step.type === NAME ? step.name : `${step.name} ${step.to}`;
  return {
    name: NAME,
    cluster: key,
    kind: "minor",
    branch,
    title: `feat(kubernetes): upgrade ${cluster.name} to ${to}: ${subject}`,
    pins: [{ ...place, from: version.value, to, kind: "minor", edits: work.edits }],
    changes: work.changes,
    notes: [...listPlanNotes(upgrade, run.now), ...work.notes],
    automerge: false,
  };
}

/** The upgrades go first, so that `maxOpen` never defers one. With `isNarrowed`, their pull requests stay as they are. */
export async function addUpgrades(run: Run, plan: Plan, isNarrowed: boolean, base?: string): Promise<void> {
  if (run.config?.settings.updates?.types?.includes(NAME) === false) return;
  const offers: Update[] = [];
  for (const cluster of openRepository(run).clusters()) {
    const branch = cluster.config ? branchStem(cluster.name, NAME) : branchStem(null, `${NAME}-${cluster.name}`);
    try {
      const isUntold = isNarrowed || (await cluster.terraform()).problems.length > 0;
      const offer = isUntold ? void plan.undecided.push(branch) : await offerUpgrade(run, plan, cluster, branch, base);
      if (offer) offers.push(offer);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      plan.undecided.push(branch);
      plan.warnings.push(...error.errors);
    }
  }
  plan.updates.unshift(...offers);
}
