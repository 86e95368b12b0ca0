import { codeOf, messageOf } from "../../base/located";
import { DownloadError, shown } from "./failure";

export const isTimeout = (code = ""): boolean => /^(ETIMEDOUT|UND_ERR_(CONNECT|HEADERS|BODY)_TIMEOUT)$/.test(code);

export const isBrokenConnection = (code = ""): boolean =>
  /^(ECONNRESET|EPIPE|EAI_AGAIN|UND_ERR_(SOCKET|PRX_CONN|RES_CONTENT_LENGTH_MISMATCH))$/.test(code);

const CAUSES: Record<string, string> = {
  ENOTFOUND: "the host name is not known",
  EAI_AGAIN: "the host name could not be looked up",
  ECONNREFUSED: "the connection was refused",
  EPROTO: "the server does not speak TLS",
  ERR_SSL_WRONG_VERSION_NUMBER: "the server does not speak TLS",
  ERR_SSL_PACKET_LENGTH_TOO_LONG: "the server does not speak TLS",
};

export const PROXY_LOGIN_ADVICE = "Put the proxy's user and password in the URL in HTTPS_PROXY or HTTP_PROXY.";

/** Says why a request got no answer, and what to do about it. `timeout` is in ms. */
export function explainNetworkError(url: URL, error: unknown, timeout: number): DownloadError {
  if (error instanceof DownloadError) return error;
  const code = codeOf(error) ?? "";
  const failure = (cause: string, fix: string): DownloadError =>
    new DownloadError("unreachable", `could not get ${shown(url)}: ${cause}`, fix);
  if (isTimeout(code)) {
    const fix = "Check the server and any proxy. GITOPS_INIT_TIMEOUT sets the time to wait, in seconds.";
    return failure(`timed out after ${timeout / 1000} s of waiting for the server`, fix);
  }
  if (/CERT|SIGNATURE|ISSUER/.test(code)) {
    const fix = "If a private authority signed it, set NODE_EXTRA_CA_CERTS to that authority's PEM file.";
    return failure(`its TLS certificate is not trusted (${code})`, fix);
  }
  // undici gives a proxy's refusal no code of its own.
  if (/^Proxy .*\(407\)/.test(messageOf(error))) return failure("the proxy answered 407", PROXY_LOGIN_ADVICE);
  const cause = CAUSES[code] ?? (isBrokenConnection(code) ? "the connection broke" : messageOf(error) || code);
  return failure(cause, "Check the URL, your network and HTTPS_PROXY, or name a mirror with --mirror HOST=URL.");
}
