// What the output lacks, and why.
import type { Located } from "../../base/located";
import { RENDER_CODES } from "../../repository/change/omissions";
import type { Problem, Release } from "../../repository/flux/model";
import { failsCommand } from "../../repository/flux/problems";
import { kustomizationId } from "../../repository/flux/walk";
import { describePrivateChart, type RenderFailure, type Rendering } from "../../repository/render";
import type { Omission } from "./model";
import type { Selection } from "./only";

const describeFault = ({ file, line, column, message, fix }: Located): string =>
  `${file && `${file}:${line}:${column} `}${message}${fix && `. ${fix}`}`;

/** The problems of what is selected, and of the Kustomizations that apply it. */
export function listUnread({ cluster, kustomizations, releases }: Selection, offline: boolean): Omission[] {
  const chosen = new Set([
    ...[...kustomizations, ...releases.map(({ object }) => object.owner)].map(kustomizationId),
    ...kustomizations.flatMap(({ objects }) => objects.map(({ id }) => id)),
    ...releases.map(({ object }) => object.id),
  ]);
  const children = cluster.kustomizations.filter((one) => !kustomizations.includes(one)).map(kustomizationId);
  const owners = releases.map(({ object }) => kustomizationId(object.owner));
  const isChosen = ({ name }: Problem): boolean =>
    children.length === 0 || (chosen.has(name) && (!children.includes(name) || owners.includes(name)));
  return cluster.problems.filter(isChosen).map((problem) => ({
    cluster: cluster.name,
    name: problem.name,
    code: problem.kind,
    reason: describeFault(problem),
    failed: failsCommand(problem, offline),
  }));
}

function omitRelease({ cluster, object }: Release, code: string, reason: string, failed = false): Omission {
  return { cluster, name: object.id, code, reason, failed };
}

export const omitOffline = (release: Release): Omission => omitRelease(release, "offline", "--offline reads no chart");

function omitFailure(failure: RenderFailure): Omission[] {
  const { cause, release } = failure;
  // An unresolved release is among the cluster's problems already.
  if (cause === "unresolved") return [];
  const code = RENDER_CODES[cause];
  if (cause === "private") return [omitRelease(release, code, describePrivateChart(failure))];
  const reason = describeFault(failure);
  if (cause === "template" && release.partialValues) return [omitRelease(release, "partial-values", reason)];
  return [omitRelease(release, code, reason, cause !== "unread")];
}

export function listUnrendered(rendering: Rendering): Omission[] {
  if (!rendering.ok) return omitFailure(rendering);
  const { release, withheld, guessed } = rendering;
  const guess = "it is rendered with invented values for variables that only the cluster knows; give them with --var";
  return [
    ...(withheld ? [omitRelease(release, "withheld", withheld)] : []),
    ...(guessed ? [omitRelease(release, "guessed-values", guess)] : []),
  ];
}
