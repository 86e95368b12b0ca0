import { invalid } from "./failure";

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

export function isLoopback({ hostname }: URL): boolean {
  return hostname === "localhost" || hostname === "[::1]" || /^127(\.\d+){3}$/.test(hostname);
}

function inSubnet(address: string, entry: string): boolean {
  const { BlockList, isIP } = process.getBuiltinModule("node:net");
  const [network = "", bits] = entry.split("/");
  const version = isIP(address);
  const width = version === 4 ? 32 : 128;
  if (!version || version !== isIP(network) || !/^\d*$/.test(bits ?? "") || Number(bits) > width) return false;
  const family = version === 4 ? "ipv4" : "ipv6";
  const subnet = new BlockList();
  subnet.addSubnet(network, bits ? Number(bits) : width, family);
  return subnet.check(address, family);
}

function bypasses(url: URL, entry: string): boolean {
  if (entry === "*" || inSubnet(url.hostname.replace(/^\[|\]$/g, ""), entry)) return true;
  const [, domain, port] = /^(?:\*?\.)?(.+?)(?::(\d+))?$/.exec(entry) ?? [];
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  return domain !== undefined && (url.hostname === domain || url.hostname.endsWith(`.${domain}`));
}

/** The proxy that the environment names for `url`. As in Helm, loopback is never proxied. */
export function proxyFor(url: URL, env: NodeJS.ProcessEnv): URL | undefined {
  const name = url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const value = env[name] || env[name.toLowerCase()];
  if (!value || isLoopback(url)) return undefined;
  const exceptions = (env.NO_PROXY || env.no_proxy || "").toLowerCase().split(/[\s,]+/);
  if (exceptions.some((entry) => bypasses(url, entry))) return undefined;
  const proxy = value.includes("://") ? value : `http://${value}`;
  if (/^https?:/i.test(proxy) && URL.canParse(proxy)) return new URL(proxy);
  // The value is not repeated: it may hold a password.
  throw invalid(`${name} is not an http:// or https:// URL`, `Set it like ${name}=http://proxy.example.com:3128.`);
}

export function basic(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
}

/** The `user:password@` of a URL. */
export function loginOf(url: URL): { username: string; password: string } | undefined {
  if (!url.username && !url.password) return undefined;
  const { unescape } = process.getBuiltinModule("node:querystring");
  return { username: unescape(url.username), password: unescape(url.password) };
}

export function basicOf(url: URL): string | undefined {
  const login = loginOf(url);
  return login && basic(login.username, login.password);
}
