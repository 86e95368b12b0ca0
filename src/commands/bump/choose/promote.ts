// Promotion: a cluster is offered only what its predecessor has run for long enough, by the base branch's history.
import { durationMs } from "../../../model/config/duration";
import { oncePerKey } from "../../../base/once";
import { gitOutput } from "../../../base/git";
import { commitTree } from "../../../base/tree";
import { kubernetesFolderOf, terraformFolderOf } from "../../../model/layout/paths";
import type { Run } from "../../../model/run";
import { findClusterPins } from "../../../repository/pins";
import { isUnread, listWithRanges, type FoundPins, type Pin, type Skip } from "../../../repository/pins/pin";
import { isTerraformFile } from "../../../repository/terraform";
import { compareVersions, type Version } from "../../../base/versions";
import { spanOf } from "./age";
import type { PinGroup } from "./pin-groups";

export interface History {
  /** The commits of the base branch that changed a cluster, newest first. */
  changes(cluster: string): { commit: string; time: number }[];
  pinsAt(cluster: string, commit: string): Promise<Pin[]>;
  /** Older commits are missing. */
  isShallow(): boolean;
}

/** The history up to `base`, or else of the config's branch, or else of HEAD. Outside git it is empty. */
export function openHistory(run: Run, base?: string): History {
  const { root, config } = run;
  const branch = config?.settings.github?.branch ?? "main";
  const refs = base ? [base] : [`refs/heads/${branch}`, `origin/${branch}`, "HEAD"];
  const answers = oncePerKey<string | undefined>();
  const git = (...args: string[]): string | undefined => answers(args.join(" "), () => gitOutput(root, args));
  const snapshots = oncePerKey<Promise<Pin[]>>();
  return {
    changes(cluster) {
      const ref = refs.find((one) => git("rev-parse", "--verify", "--quiet", "--end-of-options", `${one}^{commit}`));
      const folders = [kubernetesFolderOf(cluster), terraformFolderOf(cluster)];
      // A merged branch's commits are older than their arrival, so only first parents tell the time.
      const log = ref && git("rev-list", "--first-parent", "--timestamp", ref, "--", ...folders);
      return [...(log ?? "").matchAll(/^(\d+) (\w+)$/gm)].map(([, time, commit = ""]) => ({
        commit,
        time: Number(time) * 1000,
      }));
    },
    pinsAt: (cluster, commit) =>
      snapshots(`${cluster} ${commit}`, () => findClusterPins(run, commitTree(root, commit), cluster)),
    isShallow: () => git("rev-parse", "--is-shallow-repository") === "true",
  };
}

export interface Promotion {
  /** The predecessor's pin, whose version or range alone may be offered. */
  proven?: Pin;
  /** Why no other is. */
  reason: string;
  /** A full history might allow more. */
  unsure?: boolean;
}

/** The same releases where the predecessor has them, else whichever use the chart. */
export function listCounterparts<T extends Pin | Skip>({ pins }: PinGroup, theirs: T[]): T[] {
  const named = theirs.filter(({ type, name }) => pins.some((pin) => pin.type === type && pin.name === name));
  const same = named.filter(({ users }) => pins.some((pin) => pin.users.some((user) => users.includes(user))));
  return same.length > 0 ? same : named;
}

export interface Predecessor {
  from: string;
  after?: string;
}

/** Undefined when the predecessor lacks this pin, which is then offered normally. */
export async function promotionOf(
  pinGroup: PinGroup,
  { from, after }: Predecessor,
  found: FoundPins,
  history: History,
  now: number,
): Promise<Promotion | undefined> {
  // A range does not tell which version the predecessor has run, so it can vouch only for another range.
  const vouches = ({ cluster, range }: Pin): boolean =>
    cluster === from && (!range || pinGroup.oldest.range !== undefined);
  if (listCounterparts(pinGroup, listWithRanges(found).filter(vouches)).length === 0) {
    const theirs = found.skipped.filter(({ cluster }) => cluster === from);
    const hides = (one: Skip): boolean =>
      isUnread(one) && isTerraformFile(one.file) && pinGroup.pins.some(({ file }) => isTerraformFile(file));
    const skip = listCounterparts(pinGroup, theirs)[0] ?? theirs.find(hides);
    if (!skip) return undefined;
    const reason = `it is promoted from ${from}, whose version in ${skip.file} is not known: ${skip.reason}`;
    return { reason, unsure: isUnread(skip) || skip.isTemporary };
  }
  const needed = durationMs(after);
  let reason = `it is promoted from ${from}, which has not had this version on the base branch`;
  if (needed > 0) reason += ` for ${after}`;

  // Back through each unbroken stretch of one version. One that was later rolled back has proved nothing.
  let stretch: { version: Version; until: number } | undefined;
  let [ceiling, later]: [Version | undefined, number] = [undefined, now];
  let waiting = "";
  for (const { commit, time } of history.changes(from)) {
    const theirs = listCounterparts(pinGroup, (await history.pinsAt(from, commit)).filter(vouches));
    const [proven] = theirs.sort((a, b) => compareVersions(a.version, b.version));
    if (!proven) break;
    const { version } = proven;
    if (compareVersions(version, pinGroup.oldest.version) <= 0) return { reason: reason + waiting };
    if (!stretch || compareVersions(version, stretch.version) !== 0) stretch = { version, until: later };
    if (!ceiling || compareVersions(version, ceiling) <= 0) {
      ceiling = version;
      if (Math.max(stretch.until - time, 0) >= needed)
        return { proven, reason: reason + (stretch.until === now ? "" : waiting) };
      if (stretch.until === now) waiting = ` (it has had ${version.text} for ${spanOf(now - time)})`;
    }
    later = time;
  }
  if (!history.isShallow()) return { reason: reason + waiting };
  return { reason: `${reason}, as far as this shallow clone shows; run \`git fetch --unshallow\``, unsure: true };
}
