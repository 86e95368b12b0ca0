import type { GitHub } from "../../remote/github/client";
import { GitHubError, refusedWith } from "../../remote/github/errors";
import { enableAutoMerge, mergePull, readPull } from "../../remote/github/pulls";
import type { Repository } from "../../remote/github/repository";

/** `waiting`: GitHub merges it once its checks pass. */
export type Merging = { state: "merged" | "waiting" } | { state: "open"; reason: string };

const CAN_MERGE = ["clean", "has_hooks"];

const SETTING_OFF =
  'it cannot merge yet, and "Allow auto-merge" is off under Settings > General; a later run tries again';

/** Merges a pull request at `commit`, or has GitHub do so when its required checks pass. */
export async function mergeWhenReady(
  github: GitHub,
  { allowsAutoMerge, mergeMethod }: Repository,
  number: number,
  commit: string,
): Promise<Merging> {
  const pull = await readPull(github, number, commit);
  const open = (reason: string): Merging => ({ state: "open", reason });
  if (pull.state === "merged") return { state: "merged" };
  if (pull.head !== commit || pull.state !== "open" || pull.draft) return open("it changed after it was checked");
  if (pull.autoMerge) return { state: "waiting" };
  if (pull.mergeState === "dirty") return open("it conflicts with its base; a later run rebuilds it");
  // GitHub would merge this now, since those checks are not required. A person would wait for them.
  if (pull.mergeState === "unstable") return open("a check on it has not passed; a later run tries again");

  const merge = async (): Promise<Merging> => {
    await mergePull(github, number, commit, mergeMethod);
    return { state: "merged" };
  };
  try {
    if (CAN_MERGE.includes(pull.mergeState)) return await merge();
    if (allowsAutoMerge === false) return open(SETTING_OFF);
    return await enableAutoMerge(github, pull, commit, mergeMethod).then(
      (): Merging => ({ state: "waiting" }),
      async (error: Error): Promise<Merging> => {
        if (!refusedWith(error, 200) || error.fatal) throw error;
        // It is refused for a pull request that can merge, which this one may have become.
        const now = await readPull(github, number, commit);
        if (now.autoMerge) return { state: "waiting" };
        if (CAN_MERGE.includes(now.mergeState) || /clean status/i.test(error.said)) return merge();
        throw error;
      },
    );
  } catch (error) {
    if (!(error instanceof GitHubError) || error.fatal || error.status >= 500) throw error;
    return open(/auto.?merge is not allowed/i.test(error.said) ? SETTING_OFF : error.said);
  }
}
