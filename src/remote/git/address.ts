import { DownloadError, shown } from "../http/failure";
import { mirrored, type Mirrors } from "../http/mirrors";

const ADDRESS = /^(?:[a-z+]+:\/\/)?(?:[^/]*@)?([^/:]+)(?::\d+(?=\/))?[:/]+([^?#]*)/i;

/** One name for the SSH and HTTPS URLs of a repository, such as `github.com/acme/fleet`. It holds no login. */
export function nameRepository(url: string): string {
  const [, host = "", path = ""] = ADDRESS.exec(url) ?? [];
  return `${host}/${path.replace(/(?:\.git)?\/*$/, "")}`;
}

/** Where git is sent. A mirror stands for its host's SSH too, and gets no login from the URL. */
export function locateRepository(url: string, mirrors: Mirrors): string {
  // Flux takes only these, and git's other transports can run programs or read local files.
  // With a backslash or a control character, git and Node.js would not agree on the host.
  if (!/^(?:https?|ssh):\/\/(?!-)[^\\\p{Cc}]+$/u.test(url) || !URL.canParse(url)) {
    const fix = "Write it as https://HOST/PATH or ssh://git@HOST/PATH.";
    throw new DownloadError("invalid", `${shown(url)} is not a git URL that Flux takes`, fix);
  }
  const parsed = new URL(url);
  const overHttp = parsed.protocol === "ssh:" ? `https://${parsed.hostname}${parsed.pathname}` : url;
  const asked = URL.canParse(overHttp) ? new URL(overHttp) : parsed;
  const target = mirrored(mirrors, asked);
  return target === asked ? url : target.href;
}

/** The URL of a submodule, which may be relative to its parent's, or written as `git@host:path`. */
export function resolveSubmoduleUrl(url: string, parent: string): string {
  const base = parent.replace(/\/*$/, "/");
  if (/^\.\.?\//.test(url)) return URL.canParse(url, base) ? new URL(url, base).href : url;
  return url.replace(/^([^/:]+):(?!\/\/)\/?/, "ssh://$1/");
}
