// All that a reviewer is told of a change. `diff`, `check --base` and the bot take it from here.
import { startOf } from "../base/located";
import type { Run } from "../model/run";
import { buildCluster } from "../repository/built/cluster";
import { compareRepositories, type RepositoryComparison } from "../repository/change";
import type { ClusterComparison } from "../repository/change/cluster";
import type { Omission, RepositoryDiff } from "../repository/change/model";
import { leavesChangeUnread } from "../repository/change/omissions";
import type { Pair } from "../repository/change/pairs";
import { compareTerraform } from "../repository/change/terraform-roots";
import { renderRelease, type Rendering } from "../repository/render";
import { judgeTerraformChanges, type TerraformEffect } from "./effects/terraform";
import type { Finding } from "./findings/findings";
import { STEP_RULES } from "./findings/step-rules";
import { readingRules } from "./rules/reading";
import { postRendererRules } from "./rules/unused-patches";
import { valueRules } from "./rules/values";
import { judgeState, type ClusterState } from "./state";
import { findFluxFailures, findTerraformFailures, type FluxStep } from "./step/failures";
import { findNewFindings } from "./step/findings";
import { listImageChanges, type ImageChange } from "./step/images";
import { chooseNeighbours, isConfined, refusesAdoption } from "./step/reach";
import { findObjectRisks, type Risk } from "./step/risks";
import { listTerraformRows, type TerraformRow } from "./step/terraform-rows";
import { createCollector, ignoredRules, listSecrets, type Collected } from "./subject/collect";

/** Safe to print, all of it. */
export interface ChangeReview extends RepositoryDiff {
  /** The worst effect comes first. */
  terraform: TerraformRow[];
  images: ImageChange[];
  /** The findings of `check` that only the later state has, and those about the step itself. Errors come first. */
  risks: Finding[];
  /** Every changed manifest, chart and Terraform file was compared. */
  complete: boolean;
}

type Judged = Pick<Collected, "findings" | "placement" | "nodeSets">;

const NOTHING: Judged = { findings: [], placement: [], nodeSets: [] };

/** With this for `judged`, only the step itself is judged. */
export const UNJUDGED = [NOTHING, NOTHING] as const;

export interface ReviewOptions {
  /** What the rules say of both states, for a caller that has run them or does not want them. */
  judged?: readonly [before: Judged, after: Judged];
}

/** These judge a release by itself, and are all that a confined change needs. */
const RELEASE_FAMILIES = [readingRules, postRendererRules, valueRules];

/** Reads as much of a cluster, in both states, as the rules need. No release is rendered a second time. */
async function readStates(
  { sides, reader }: RepositoryComparison,
  part: ClusterComparison,
  effects: TerraformEffect[],
  isBroad: boolean,
): Promise<Pair<ClusterState>> {
  const isWhole = refusesAdoption(part) || isBroad;
  const changesNodes = effects.some(({ group }) => group);
  const isNeighbour = chooseNeighbours(part, changesNodes);
  const untouched = new Map<string, Promise<Rendering>>();

  async function read(side: 0 | 1): Promise<ClusterState | undefined> {
    const [repository, root, partial] = [sides[side], part.roots[side], part.clusters[side]];
    if (!root || !partial) return undefined;
    const declared = repository.clusterAt(root);
    const built = isWhole ? await buildCluster(repository, declared, reader) : partial;
    const cluster = { ...built, name: part.name, kubernetesVersion: (await declared.kubernetes())?.value };
    const renderings = cluster.releases.map(async (release): Promise<Rendering[]> => {
      const { id } = release.object;
      if (!part.renderings.has(id) && isWhole && isNeighbour(release) && !repository.run.remotes.offline) {
        untouched.set(id, untouched.get(id) ?? renderRelease(repository.run, cluster, release));
      }
      const rendering = part.renderings.get(id)?.[side] ?? (await untouched.get(id));
      return rendering ? [{ ...rendering, release }] : [];
    });
    return { repository, declared, cluster, renderings: (await Promise.all(renderings)).flat() };
  }
  return Promise.all([read(0), read(1)]);
}

function listUnjudged({ name, renderings }: ClusterComparison, state: ClusterState | undefined): Omission[] {
  return (state?.renderings ?? []).flatMap((rendering) => {
    const { id } = rendering.release.object;
    if (rendering.ok || renderings.has(id)) return [];
    const reason = `it does not change, but the risks that depend on its chart are unknown: ${rendering.message}`;
    return [{ name: `${name}: ${id}`, reason, code: "risks-unjudged" }];
  });
}

function describeStep(part: ClusterComparison, [before, after]: Pair<ClusterState>): FluxStep {
  const listRendered = (state: ClusterState | undefined): FluxStep["rendered"][0] =>
    (state?.renderings ?? []).filter((rendering) => rendering.ok);
  return { part, clusters: [before?.cluster, after?.cluster], rendered: [listRendered(before), listRendered(after)] };
}

/** Throws an InputError when helm or kustomize is missing. */
export async function reviewChange(before: Run, after: Run, { judged }: ReviewOptions = {}): Promise<ChangeReview> {
  const ignored = ignoredRules(after.config);
  const comparison = await compareRepositories(before, after);
  const { diff, parts, sides, edits } = comparison;
  const terraform = await compareTerraform(sides, edits);
  const roots = terraform.roots.map((root) => ({
    ...root,
    effects: judgeTerraformChanges(root.changes, root.cluster),
  }));
  const [old, now, step] = [createCollector(ignored), createCollector(ignored), createCollector(ignored)];
  const risks: Risk[] = roots.flatMap(({ effects, cluster }) => findTerraformFailures(effects, cluster));

  for (const part of parts) {
    const effects = roots.flatMap((root) => (root.cluster === part.name ? root.effects : []));
    if (effects.length + part.renderings.size + part.diff.clusters.length + part.touched.size === 0) continue;
    const isBroad = !judged && (effects.length > 0 || !isConfined(part));
    const states = await readStates(comparison, part, effects, isBroad);
    const secrets = [...part.diff.secrets, ...states.flatMap((state) => (state ? listSecrets(state.cluster) : []))];
    for (const collector of [old, now, step]) collector.conceal(secrets);
    risks.push(...findFluxFailures(describeStep(part, states)));
    for (const { name, reason, code } of listUnjudged(part, states[1])) step.reportFor("").skip(name, reason, code);
    if (judged) continue;
    const families = isBroad ? (await import("./families")).FAMILIES : RELEASE_FAMILIES;
    if (states[0]) await judgeState(states[0], families, old);
    if (states[1]) await judgeState(states[1], families, now);
  }

  const [was, is] = judged ?? [old.collected(), now.collected()];
  risks.push(...findObjectRisks(diff, { before: was.placement, after: is.placement, columns: is.nodeSets }));
  for (const { rule, cluster, at, message, fix = STEP_RULES[rule].fix, severity } of risks) {
    const root = parts.find(({ name }) => name === cluster)?.roots.findLast(Boolean);
    step.reportFor(cluster).find(rule, at ?? startOf(root?.path ?? ""), message, fix, severity);
  }
  const { findings, skipped: unjudged } = step.collected();
  const all = [...findNewFindings(was.findings, is.findings), ...findings];
  const skipped = [...diff.skipped, ...terraform.skipped, ...unjudged];
  return {
    ...diff,
    skipped,
    terraform: listTerraformRows(roots),
    images: listImageChanges(diff),
    risks: all.sort((a, b) => Number(b.severity === "error") - Number(a.severity === "error")),
    complete: !diff.failed && !skipped.some(leavesChangeUnread),
  };
}
