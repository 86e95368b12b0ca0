// Gathers moves into updates: one branch, one title and one pull request each.
import { byText, groupBy, unique } from "../../base/data";
import { branchStem, nameBranch } from "./branch";
import type { Move } from "./move";
import { findDatasource, OWN_KINDS } from "./choose/datasources";
import { byPlace } from "../../repository/pins/pin";
import type { Change, Note, Update } from "./plan";
import { compareVersions } from "../../base/versions";
import { largestStep, type UpdateKind } from "./choose/update-kind";

function branchOf({ pinGroup, group, kind, to }: Move): string {
  const stem = branchStem(pinGroup.cluster, group ?? nameBranch(pinGroup.name, pinGroup.oldest));
  if (OWN_KINDS.includes(kind)) return `${stem}-${kind}`;
  if (group) return kind === "major" ? `${stem}-major` : stem;
  if (kind === "patch" && compareVersions(to, pinGroup.oldest.version) === 0) return `${stem}-digest`;
  // A wider range must not share the branch of an update within it.
  if (kind === "major" && to.order.major === pinGroup.oldest.version.order.major) return `${stem}-range`;
  return `${stem}-${to.order.major}.x`;
}

function titleOf(moves: Move[], name: string, kind: UpdateKind, cluster: string | null): string {
  const words = unique(moves.map(({ pinGroup }) => findDatasource(pinGroup.oldest)));
  const { scope, noun } = words.length === 1 && words[0] ? words[0] : { scope: "deps", noun: "" };
  const targets = unique(moves.toSorted((a, b) => compareVersions(a.to, b.to)).map(({ to }) => to.text));
  const subject = moves.some(({ group }) => group)
    ? `group ${name}`
    : `${noun} ${name} to ${targets.join(", ")}`.trim();
  const prefix = `${kind === "patch" ? "fix" : "feat"}(${scope})${kind === "major" ? "!" : ""}`;
  return `${prefix}: update ${subject}${cluster === null ? "" : ` in ${cluster}`}`;
}

function distinctChanges(changes: Change[]): Change[] {
  const rows = groupBy(changes, ({ repository, name, from, to }) => `${name} ${repository} ${from} ${to}`);
  return [...rows]
    .sort(([a], [b]) => byText(a, b))
    .map(([, same]) => ({ ...same[0], users: unique(same.flatMap(({ users }) => users)) }));
}

function distinctNotes(notes: Note[]): Note[] {
  return [...new Map(notes.map((note) => [note.text, note])).values()];
}

/** With `severalClusters`, a title names its cluster. */
export function updatesOf(all: Move[], severalClusters: boolean): Update[] {
  return [...groupBy(all, branchOf)]
    .sort(([a], [b]) => byText(a, b))
    .map(([branch, moves]) => {
      const [{ pinGroup, group }] = moves;
      const { cluster } = pinGroup;
      const name = group ?? pinGroup.name;
      const kind = largestStep(moves.map((move) => move.kind));
      return {
        name,
        cluster,
        kind,
        branch,
        title: titleOf(moves, name, kind, severalClusters ? cluster : null),
        pins: moves.flatMap(({ pins }) => pins).sort(byPlace),
        changes: distinctChanges(moves.flatMap(({ changes }) => changes)),
        notes: distinctNotes(moves.flatMap(({ notes }) => notes)),
        automerge: moves.every(({ automerge }) => automerge),
      };
    });
}
