import { InputError, located, messageOf, NOWHERE } from "../../base/located";
import { dig, listAt, textAt } from "../../base/data";

export type Permission = "contents: read" | "contents: write" | "pull-requests: read" | "pull-requests: write";

/** A request that GitHub refused or never answered. It holds nothing of the request, so no token. */
export class GitHubError extends InputError {
  constructor(
    message: string,
    fix: string,
    /** 500 also stands for no answer, and 429 for any rate limit; 200 is a GraphQL refusal. */
    readonly status: number,
    /** GitHub's own words. */
    readonly said: string,
    /** The token, a setting or a rate limit is at fault, so the next pull request would fare no better. */
    readonly fatal: boolean,
  ) {
    super([located(NOWHERE, message, fix)]);
  }
}

export function refusedWith(error: unknown, status: number): error is GitHubError {
  return error instanceof GitHubError && error.status === status;
}

export const statusOf = (error: unknown): number => Number(dig(error, "status") ?? dig(error, "response", "status"));

export const headerOf = (error: unknown, name: string): string | undefined =>
  textAt(error, "response", "headers", name);

/** GitHub reports a rate limit as 429, or as 403 with one of these headers. */
export function isRateLimit(error: unknown): boolean {
  const marked = headerOf(error, "retry-after") !== undefined || headerOf(error, "x-ratelimit-remaining") === "0";
  return statusOf(error) === 429 || (statusOf(error) === 403 && marked);
}

export const ALLOW_PULLS =
  'Turn on "Allow GitHub Actions to create and approve pull requests" under Settings > Actions > General, or set the secret GITOPS_BOT_TOKEN.';

function wordsOf(error: unknown): string {
  const data = dig(error, "response", "data");
  const details = listAt(data, "errors").map((detail) =>
    typeof detail === "string"
      ? detail
      : (textAt(detail, "message") ?? [textAt(detail, "field"), textAt(detail, "code")].join(" ")),
  );
  const words = [textAt(data, "message"), ...details].filter(Boolean).join(": ");
  // Anything else with a response is a proxy's page, which says nothing of use and may echo the request.
  return (words || (dig(error, "response") ? `HTTP ${statusOf(error)}` : messageOf(error))).slice(0, 500);
}

function rateLimitFix(error: unknown): string {
  const wait = Number(headerOf(error, "retry-after"));
  const until = new Date(wait ? Date.now() + wait * 1000 : Number(headerOf(error, "x-ratelimit-reset")) * 1000);
  const when = Number.isNaN(until.getTime()) ? "later" : `after ${until.toISOString().slice(0, 19)}Z`;
  return `The rate limit is used up. Run the command again ${when}; it goes on from here.`;
}

/** The remedy for a refusal that would repeat itself. */
function lastingFix(error: unknown, status: number, said: string, permission: Permission): string | undefined {
  if (status === 429) return rateLimitFix(error);
  if (status === 401)
    return "GITHUB_TOKEN is wrong or has expired, or it belongs to another server than GITHUB_API_URL.";
  if (/not permitted to create/i.test(said)) return ALLOW_PULLS;
  if (/SAML/.test(said)) return "Authorize the token for the organization's single sign-on.";
  if (/archived/i.test(said)) return "Unarchive the repository under Settings > General.";
  if (/not accessible by/i.test(said) || (status === 403 && !/workflow|locked/i.test(said))) {
    return `Give the token the permission "${permission}". In Actions, that goes under the job's "permissions".`;
  }
  return undefined;
}

function passingFix(status: number, said: string, permission: Permission): string {
  if (status === 404) return `Check the name, and that the token has "${permission}" on that repository.`;
  if (/rule violation|protected branch/i.test(said)) return "Let the token past that rule under Settings > Rules.";
  if (status >= 500) return "Check GITHUB_API_URL, the proxy and GitHub's status. The next run goes on from here.";
  return "The next run tries again.";
}

/** Runs requests, and turns a failure into a message that says what was being done and what to change. */
export async function asking<T>(doing: string, permission: Permission, requests: () => Promise<T>): Promise<T> {
  try {
    return await requests();
  } catch (error) {
    if (error instanceof InputError || Number.isNaN(statusOf(error))) throw error;
    const said = wordsOf(error);
    const status = isRateLimit(error) || /rate limit/i.test(said) ? 429 : statusOf(error);
    const lasting = lastingFix(error, status, said, permission);
    const fix = lasting ?? passingFix(status, said, permission);
    throw new GitHubError(`could not ${doing} on GitHub: ${said}`, fix, status, said, lasting !== undefined);
  }
}
