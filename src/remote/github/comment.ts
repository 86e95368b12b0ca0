import { connect, everyItem, type ClientOptions, type GitHub } from "./client";
import { asking, GitHubError, refusedWith } from "./errors";
import { BODY_LIMIT } from "./settings";

const MARKER = "<!-- gitops-init diff -->\n";
const CUT = "\n\n… cut to fit. Run `gitops-init diff` for the rest.";

/** The most characters of Markdown that a comment holds whole. */
export const COMMENT_LIMIT = BODY_LIMIT - MARKER.length;

export interface CommentOptions extends ClientOptions {
  pullRequest: number;
  markdown: string;
  /** There is nothing to report: an earlier comment is corrected, and no new one is made. */
  empty?: boolean;
}

export interface CommentResult {
  action: "created" | "updated" | "unchanged" | "none";
  url: string | null;
}

interface Comment {
  id: number;
  body?: string;
  html_url: string;
}

/** Undefined for the tokens of Actions and of Apps, which are no user. */
async function ownLogin({ api }: GitHub): Promise<string | undefined> {
  try {
    return (await asking("read the token's user", "pull-requests: read", () => api.rest.users.getAuthenticated())).data
      .login;
  } catch (error) {
    if (refusedWith(error, 403) || refusedWith(error, 404)) return undefined;
    throw error;
  }
}

async function findComment(github: GitHub, issue_number: number): Promise<Comment | undefined> {
  const { api, name } = github;
  const comments = await asking(`read the comments of #${issue_number}`, "pull-requests: read", () =>
    everyItem(api.paginate.iterator(api.rest.issues.listComments, { ...name, issue_number, per_page: 100 })),
  );
  const marked = comments.filter(({ body }) => body?.startsWith(MARKER.trim()));
  if (marked.length === 0) return undefined;
  // Anyone can paste the marker, and could then rewrite what looks like our report.
  const login = await ownLogin(github);
  return marked.find(({ user }) => (login ? user?.login === login : user?.type === "Bot"));
}

/** Keeps one comment on a pull request up to date. */
export async function keepComment(options: CommentOptions): Promise<CommentResult> {
  const github = connect(options);
  const { api, name } = github;
  const { markdown, pullRequest: issue_number } = options;
  const fitted = markdown.length > COMMENT_LIMIT ? markdown.slice(0, COMMENT_LIMIT - CUT.length) + CUT : markdown;
  const body = (MARKER + fitted).trimEnd();
  const doing = `comment on #${issue_number}`;

  for (let tries = 1; ; tries++) {
    const old = await findComment(github, issue_number);
    if (old?.body === body) return { action: tries > 1 ? "created" : "unchanged", url: old.html_url };
    if (old) {
      await asking(doing, "pull-requests: write", () =>
        api.rest.issues.updateComment({ ...name, comment_id: old.id, body }),
      );
      return { action: "updated", url: old.html_url };
    }
    if (options.empty) return { action: "none", url: null };
    try {
      // A request whose answer was lost may have made the comment, so look before trying again.
      const { data } = await asking(doing, "pull-requests: write", () =>
        api.rest.issues.createComment({ ...name, issue_number, body, request: { retries: 0 } }),
      );
      return { action: "created", url: data.html_url };
    } catch (error) {
      if (!(error instanceof GitHubError) || error.status < 500 || tries === 3) throw error;
      await github.pause(tries);
    }
  }
}
