// `upgrade`: lists the way to the next Kubernetes minor, and writes its first step.
import { refusal } from "../../base/located";
import type { Run } from "../../model/run";
import { openRepository } from "../../repository/declared/repository";
import { selectClusters } from "../../repository/declared/select-clusters";
import { checkPaths } from "../../repository/flux/roots";
import { writePins } from "../bump/write";
import { planUpgrade } from "./plan";
import { openState, type UpgradeState } from "./state";
import type { UpgradeReport } from "./step";

export type { Blocker, UpgradeReport, UpgradeStep } from "./step";

export interface UpgradeOptions {
  /** Needed when the repository has several. */
  cluster?: string | undefined;
  to?: string | undefined;
  /** Make the first step that remains. */
  write?: boolean | undefined;
}

function openCluster(run: Run, name: string | undefined): UpgradeState {
  const repository = openRepository({ ...run, clusters: name === undefined ? [] : [name] });
  checkPaths(run.paths, repository.files());
  const clusters = selectClusters(repository);
  const [only, other] = clusters;
  if (!only) {
    const fix = "Run `gitops-init generate` first, or name the Flux root with --path.";
    throw refusal("there is nothing for Flux here", fix);
  }
  if (other) {
    const fix = `Name one, as in \`gitops-init upgrade ${only.name}\`. The clusters are: ${clusters.map((one) => one.name).join(", ")}.`;
    throw refusal("this repository has several clusters", fix);
  }
  return openState(run, only.root);
}

export async function upgrade(run: Run, { cluster, to, write }: UpgradeOptions = {}): Promise<UpgradeReport> {
  const { report, next } = await planUpgrade(openCluster(run, cluster), { to });
  if (!write || !next || report.blockers.length > 0) return report;
  if (!next.work) return { ...report, notWritten: `${next.step.name}: ${next.stuck}` };
  await writePins(run, [next.work]);
  const start = report.steps.indexOf(next.step);
  const after = report.steps.findIndex(({ withPrevious }, index) => index > start && !withPrevious);
  for (const step of report.steps.slice(start, after < 0 ? undefined : after)) step.written = true;
  return report;
}
