export type Mirrors = Record<string, string>;

/** Where a request for `url` goes: the host's mirror with the path appended, or `url` itself. */
export function mirrored(mirrors: Mirrors, url: URL): URL {
  const hosts = url.host === "registry-1.docker.io" ? [url.host, "docker.io", "index.docker.io"] : [url.host];
  const usualPort = url.protocol === "https:" ? ":443" : ":80";
  const base = Object.entries(mirrors).find(([key]) =>
    hosts.some((host) => [host, host + usualPort].includes(key.toLowerCase())),
  )?.[1];
  if (base === undefined) return url;
  const target = new URL(base);
  target.pathname = target.pathname.replace(/\/+$/, "") + url.pathname;
  target.search = [target.search.slice(1), url.search.slice(1)].filter(Boolean).join("&");
  return target;
}
