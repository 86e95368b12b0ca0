import { codeOf, messageOf } from "../../base/located";
import { DownloadError, shown } from "./failure";
import { oncePerKey } from "../../base/once";
import type { Answer } from "./transport";

export interface RetryPolicy {
  /** How long a server may stay silent, in ms. */
  timeout: number;
  /** The first wait between tries, in ms. Each later one doubles. */
  backoff: number;
}

type Retrier = (host: string, url: URL, send: () => Promise<Answer>) => Promise<Answer>;

const AT_ONCE = 8;
const LONGEST_WAIT = 60_000;
const TRIES = { rateLimit: 7, fault: 3, timeout: 2 };
const PASSING_STATUSES = [408, 500, 502, 503, 504];
const PASSING_CODES = ["ECONNRESET", "EPIPE", "EAI_AGAIN", "UND_ERR_SOCKET", "ERR_STREAM_PREMATURE_CLOSE"];

/** What this run has learnt about one host. */
interface Lane {
  width: number;
  running: number;
  waiting: (() => void)[];
  /** Ends when every request that has met a rate limit is done. */
  turns: Promise<unknown>;
  pausedUntil: number;
  answered: boolean;
  failures: number;
  /** Set once it is plain that further requests would only wait and fail in the same way. */
  closed?: DownloadError;
}

/** `Retry-After` in ms. A date is read against the server's own clock. */
function askedWait({ headers }: Answer): number | undefined {
  const value = headers["retry-after"]?.trim() ?? "";
  const wait = /^\d+(\.\d+)?$/.test(value)
    ? Number(value) * 1000
    : Date.parse(value) - (Date.parse(headers.date ?? "") || Date.now());
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

export function unreachable(url: URL, error: unknown, timeout: number): DownloadError {
  if (error instanceof DownloadError) return error;
  const code = codeOf(error) ?? "";
  const failure = (cause: string, fix: string): DownloadError =>
    new DownloadError("unreachable", `could not get ${shown(url)}: ${cause}`, fix);
  if (code === "ETIMEDOUT") {
    const fix = "Check the server and any proxy. GITOPS_INIT_TIMEOUT sets the time to wait, in seconds.";
    return failure(`timed out after ${timeout / 1000} s of waiting for the server`, fix);
  }
  if (/CERT|SIGNATURE|ISSUER/.test(code)) {
    const fix = "If a private authority signed it, set NODE_EXTRA_CA_CERTS to that authority's PEM file.";
    return failure(`its TLS certificate is not trusted (${code})`, fix);
  }
  const causes: Record<string, string> = {
    ENOTFOUND: "the host name is not known",
    EAI_AGAIN: "the host name could not be looked up",
    ECONNREFUSED: "the connection was refused",
    EPROTO: "the server does not speak TLS",
  };
  const cause = causes[code] ?? (PASSING_CODES.includes(code) ? "the connection broke" : messageOf(error) || code);
  return failure(cause, "Check the URL, your network and HTTPS_PROXY, or name a mirror with --mirror HOST=URL.");
}

/** Runs reads a few at a time for each host, and repeats those that fail for a passing reason. */
export function createRetrier({ timeout, backoff }: RetryPolicy): Retrier {
  const lanes = oncePerKey<Lane>();

  async function persist(
    lane: Lane,
    url: URL,
    send: () => Promise<Answer>,
    first = 1,
    inTurn = false,
  ): Promise<Answer> {
    for (let tries = first, wait = 0; ; tries++) {
      const resume = Date.now() + wait;
      while (!lane.closed && (wait = Math.max(resume, lane.pausedUntil) - Date.now()) > 0) {
        await new Promise((resolve) => setTimeout(resolve, wait));
      }
      if (lane.closed) throw lane.closed;
      wait = backoff * 2 ** (tries - 1);
      let answer: Answer;
      try {
        answer = await send();
      } catch (error) {
        const code = codeOf(error) ?? "";
        if (tries < (code === "ETIMEDOUT" ? TRIES.timeout : PASSING_CODES.includes(code) ? TRIES.fault : 1)) continue;
        if (code === "ETIMEDOUT" && !lane.answered && ++lane.failures >= AT_ONCE) {
          lane.closed = unreachable(new URL(url.origin), error, timeout);
        }
        throw unreachable(url, error, timeout);
      }
      lane.answered = true;
      const limited = answer.status === 429;
      if (!limited && !PASSING_STATUSES.includes(answer.status)) return answer;
      const asked = askedWait(answer);
      if (asked !== undefined && asked > LONGEST_WAIT) {
        const wanted = `${Math.ceil(asked / 1000)} s, past the limit of ${LONGEST_WAIT / 1000} s`;
        const message = `${url.host} answered ${answer.status} and asks for a wait of ${wanted}`;
        throw (lane.closed = new DownloadError("unreachable", message, "Run the command again after that time."));
      }
      if (tries >= (limited ? TRIES.rateLimit : TRIES.fault)) return answer;
      wait = asked ?? wait;
      if (limited) {
        // Requests that race each other for one slot a second would use up their tries. So new ones start one at a
        // time, and those that are running take turns.
        lane.width = 1;
        lane.pausedUntil = Math.max(lane.pausedUntil, Date.now() + wait);
        if (inTurn) continue;
        const turn = lane.turns.then(() => persist(lane, url, send, tries + 1, true));
        lane.turns = turn.catch(() => undefined);
        return turn;
      }
    }
  }

  return async (host, url, send) => {
    const lane = lanes(host, () => ({
      width: AT_ONCE,
      running: 0,
      waiting: [],
      turns: Promise.resolve(),
      pausedUntil: 0,
      answered: false,
      failures: 0,
    }));
    if (lane.running < lane.width) lane.running++;
    else await new Promise<void>((resolve) => lane.waiting.push(resolve));
    try {
      return await persist(lane, url, send);
    } finally {
      const next = lane.running <= lane.width ? lane.waiting.shift() : undefined;
      if (next) next();
      else lane.running--;
    }
  };
}
