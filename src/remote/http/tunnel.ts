// Loaded only when HTTPS goes through a proxy.
import { ProxyAgent, type Dispatcher } from "undici";
import { basicOf } from "./mirrors";
import type { Tls } from "./transport";

export function tunnelThrough(proxy: URL, requestTls: Tls | undefined): Dispatcher {
  return new ProxyAgent({ uri: proxy.origin, token: basicOf(proxy), requestTls });
}
