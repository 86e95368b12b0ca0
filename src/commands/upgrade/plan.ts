// Works out the way to a Kubernetes version from the repository alone. It keeps no state, and writes nothing.
import { located, refusal, startOf } from "../../base/located";
import { isBefore } from "../../base/versions";
import { NEWEST_KUBERNETES, standardSupportEnds } from "../../model/facts/kubernetes";
import { kubernetesInConfig } from "../../repository/declared/kubernetes-version";
import { listDrains, moveAddons } from "./aftermath";
import { addFindings, addRefusals, checkState } from "./blockers";
import { moveControlPlane, moveHeldGroups } from "./control-plane";
import { prepareCharts, prepareFlux, prepareKarpenter, preparePoolImages } from "./preparations";
import type { UpgradeState } from "./state";
import type { UpgradeReport } from "./step";
import { addBlocker, type Way, type WayStep } from "./way";

export interface UpgradePlan {
  report: UpgradeReport;
  /** The first step that takes an edit. Steps before it are only a person's. */
  next: WayStep | undefined;
}

export interface UpgradePlanOptions {
  /** Default: the next minor, as far as our tables go. */
  to?: string | undefined;
  forPullRequests?: boolean;
}

export const nextMinor = (minor: string): string => `1.${Number(minor.split(".")[1]) + 1}`;

function chooseTarget(from: string, asked: string | undefined): string {
  if (asked === undefined) return isBefore(from, NEWEST_KUBERNETES) ? nextMinor(from) : from;
  const to = /^v?(1\.[1-9]\d)$/.exec(asked)?.[1];
  if (!to) throw refusal(`--to: "${asked}" is not a Kubernetes minor`, `Write it like ${NEWEST_KUBERNETES}.`);
  if (isBefore(to, from)) throw refusal(`--to: the cluster is on ${from} already`, "An upgrade cannot go back.");
  if (to !== from && isBefore(NEWEST_KUBERNETES, to)) {
    const fix = `Go to ${NEWEST_KUBERNETES}, or use a newer gitops-init.`;
    throw refusal(`--to: this build does not know what Kubernetes ${to} needs`, fix);
  }
  return to;
}

const ROUND = [prepareKarpenter, prepareFlux, prepareCharts, preparePoolImages, moveControlPlane, moveAddons];

const distinct = <T>(items: T[]): T[] => [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];

export async function planUpgrade(state: UpgradeState, options: UpgradePlanOptions = {}): Promise<UpgradePlan> {
  const { cluster, run } = state;
  const from = (await cluster.kubernetes())?.value;
  if (!from) {
    const fix = "Its Terraform must call terraform-aws-modules/eks with a version that the files tell.";
    throw refusal(`the Kubernetes version of ${cluster.name} is not known`, fix, startOf(cluster.root.path));
  }
  const to = chooseTarget(from, options.to);
  const way: Way = {
    state,
    round: { from, to: from },
    steps: [],
    blockers: [],
    covered: [],
    skipped: [],
    lookupFailed: false,
    forPullRequests: options.forPullRequests ?? false,
  };
  const asked = cluster.config && kubernetesInConfig(run.config, cluster.config);
  if (asked && asked.value !== from) {
    const message = `the config asks for Kubernetes ${asked.value}, but the files have ${from}`;
    addBlocker(way, "config-drift", located(asked.at, message, `Put ${from} back, and let \`upgrade\` move it.`));
  }

  const today = await checkState(state);
  const results = [today];
  const judgeRound = async (): Promise<void> => {
    const result = await checkState(way.state);
    addFindings(way, today, result);
    await addRefusals(way);
    results.push(result);
  };
  // An earlier round may have left its add-ons behind.
  await moveAddons(way);
  while (way.round.to !== to) {
    way.round = { from: way.round.to, to: nextMinor(way.round.to) };
    for (const find of ROUND) await find(way);
    await judgeRound();
    if (way.round.to !== to) await listDrains(way);
  }
  await moveHeldGroups(way, from === to);
  if (from !== to) await listDrains(way);
  else if (way.steps.some(({ work }) => work)) await judgeRound();

  // A rule of a CRD that only the API server runs says nothing about a version.
  const unread = results.flatMap(({ skipped, complete }) =>
    complete ? [] : skipped.filter(({ code }) => code !== "crd-rule"),
  );
  const downloadFailed = way.lookupFailed || results.some((result) => result.downloadFailed);
  const report: UpgradeReport = {
    cluster: cluster.name,
    from,
    to,
    supportEnds: standardSupportEnds(from) ?? null,
    blockers: distinct(way.blockers),
    steps: way.steps.map(({ step }) => step),
    skipped: distinct([...way.skipped, ...unread]),
    complete: way.skipped.length === 0 && results.every(({ complete }) => complete),
    downloadFailed,
  };
  const next = way.steps.find(({ work, stuck }) => work ?? stuck);
  const isBlind = downloadFailed && next?.step.type === "kubernetes";
  return { report, next: isBlind ? { step: next.step, stuck: "a download failed, so a blocker may be unseen" } : next };
}
