import type { IncomingHttpHeaders } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import { codeOf } from "../../base/located";
import { memoize } from "../../base/once";
import { DownloadError } from "./failure";
import { explainNetworkError, isBrokenConnection, isTimeout } from "./network-error";
import type { Answer, Exchange, Transport } from "./transport";

export interface RetryPolicy {
  /** How long a server may stay silent, in ms. */
  timeout: number;
  /** The first wait between tries, in ms. Each later one doubles. */
  backoff: number;
}

const AT_ONCE = 8;
const LONGEST_WAIT = 60_000;
const TRIES = { rateLimit: 7, fault: 3, timeout: 2 };
const PASSING_STATUSES = [408, 429, 500, 502, 503, 504];

/** What this run has learnt about one host. */
interface HostState {
  requests: LimitFunction;
  /** Requests that have met a rate limit take turns here, or they would use up their tries racing for one slot. */
  turns: LimitFunction;
  pausedUntil: number;
  answered: boolean;
  timeouts: number;
  /** It is set once further requests would plainly only wait and fail in the same way. */
  closed?: DownloadError;
}

/** undici reports a status in `PASSING_STATUSES` as an error with these fields. */
type FailedTry = Error & { statusCode?: number; headers?: IncomingHttpHeaders };

function countAllowedTries(failure: FailedTry): number {
  if (failure.statusCode) return failure.statusCode === 429 ? TRIES.rateLimit : TRIES.fault;
  return isTimeout(codeOf(failure)) ? TRIES.timeout : isBrokenConnection(codeOf(failure)) ? TRIES.fault : 1;
}

/** `Retry-After` in ms. A date is read against the server's own clock. */
function readRetryAfter(headers: IncomingHttpHeaders = {}): number | undefined {
  const value = String(headers["retry-after"]).trim();
  const wait = /^\d+(\.\d+)?$/.test(value)
    ? Number(value) * 1000
    : Date.parse(value) - (Date.parse(headers.date ?? "") || Date.now());
  return Number.isNaN(wait) ? undefined : Math.max(wait, 0);
}

async function waitForHost(host: HostState, notBefore = 0): Promise<void> {
  const remaining = (): number => Math.max(notBefore, host.pausedUntil) - Date.now();
  while (!host.closed && remaining() > 0) await sleep(remaining());
  if (host.closed) throw host.closed;
}

/** Resolves with the function that ends the turn. */
function takeTurn(host: HostState): Promise<() => void> {
  return new Promise((begin) => void host.turns(() => new Promise<void>(begin)));
}

/** Sends a few requests at a time to each host, and tells undici's retry agent when to repeat one. */
export function paceRequests(
  transport: Transport,
  { timeout, backoff }: RetryPolicy,
): (hostName: string, exchange: Exchange) => Promise<Answer> {
  const hosts = memoize<HostState>(() => ({
    requests: pLimit(AT_ONCE),
    turns: pLimit(1),
    pausedUntil: 0,
    answered: false,
    timeouts: 0,
  }));

  async function send(host: HostState, exchange: Exchange): Promise<Answer> {
    const { url } = exchange;
    let endTurn: (() => void) | undefined;

    async function waitToRetry(failure: FailedTry, tries: number): Promise<void> {
      if (failure.statusCode) host.answered = true;
      const asked = readRetryAfter(failure.headers);
      if (asked !== undefined && asked > LONGEST_WAIT) {
        const wanted = `${Math.ceil(asked / 1000)} s, past the limit of ${LONGEST_WAIT / 1000} s`;
        const message = `${url.host} answered ${failure.statusCode} and asks for a wait of ${wanted}`;
        throw (host.closed = new DownloadError("unreachable", message, "Run the command again after that time."));
      }
      if (tries >= countAllowedTries(failure)) throw failure;
      const notBefore = Date.now() + (asked ?? backoff * 2 ** (tries - 1));
      if (failure.statusCode === 429) {
        host.requests.concurrency = 1;
        host.pausedUntil = Math.max(host.pausedUntil, notBefore);
        endTurn ??= await takeTurn(host);
      }
      await waitForHost(host, notBefore);
    }

    try {
      await waitForHost(host);
      const answer = await transport(exchange, {
        statusCodes: PASSING_STATUSES,
        retry: (failure, { state }, proceed) => void waitToRetry(failure, state.counter).then(() => proceed(), proceed),
      });
      host.answered = true;
      return answer;
    } catch (error) {
      if (isTimeout(codeOf(error)) && !host.answered && ++host.timeouts >= AT_ONCE) {
        host.closed = explainNetworkError(new URL(url.origin), error, timeout);
      }
      throw error;
    } finally {
      endTurn?.();
    }
  }

  return (hostName, exchange) => hosts(hostName).requests(send, hosts(hostName), exchange);
}
