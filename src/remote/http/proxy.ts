import { BlockList, isIP } from "node:net";
import { invalid } from "./failure";

export function isLoopback({ hostname }: URL): boolean {
  return hostname === "localhost" || hostname === "[::1]" || /^127(\.\d+){3}$/.test(hostname);
}

function inSubnet(address: string, entry: string): boolean {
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

/**
 * The proxy that the environment names for `url`, by Helm's rules. undici's EnvHttpProxyAgent differs from them: it
 * proxies loopback, knows no address ranges in NO_PROXY, and sends HTTPS to HTTP_PROXY.
 */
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
