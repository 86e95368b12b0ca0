import type { Run } from "../../model/run";
import { COMMENT_LIMIT, keepComment } from "../../remote/github/comment";
import type { ChangeReview } from "../../judge/review";
import { isEmpty } from "./document";
import { diffMarkdown } from "./markdown";

/** Keeps one comment on a pull request up to date. Returns a line that says what was done. */
export async function commentOnPullRequest(run: Run, result: ChangeReview, pullRequest: number): Promise<string> {
  const markdown = diffMarkdown(result, COMMENT_LIMIT);
  const empty = isEmpty(result) && result.skipped.length + result.risks.length === 0;
  const { action, url } = await keepComment({ ...run.remotes.github, pullRequest, markdown, empty });
  return action === "none" ? `Nothing changes, so #${pullRequest} gets no comment.` : `Comment ${action}: ${url}`;
}
