import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer as createTlsServer, type ServerOptions } from "node:https";
import type { AddressInfo } from "node:net";

export interface SeenRequest {
  method: string;
  /** With its query. */
  path: string;
  headers: IncomingHttpHeaders;
  time: number;
  /** Set once the answer is sent. */
  status?: number;
}

export type Handler = (request: IncomingMessage, response: ServerResponse) => unknown;

/** A loopback server that records its requests. Close it when done. */
export async function serve(handler: Handler, tls?: ServerOptions) {
  const requests: SeenRequest[] = [];
  const overrides: { pattern: RegExp; handler: Handler; times: number }[] = [];
  const listener: Handler = (request, response) => {
    const { method = "", url: path = "", headers } = request;
    const seen: SeenRequest = { method, path, headers, time: Date.now() };
    requests.push(seen);
    response.on("finish", () => (seen.status = response.statusCode));
    const override = overrides.findLast(({ pattern, times }) => times > 0 && pattern.test(path));
    if (override) override.times--;
    return (override?.handler ?? handler)(request, response);
  };
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const { port } = server.address() as AddressInfo;
  const host = `127.0.0.1:${port}`;
  return {
    server,
    port,
    host,
    url: `${tls ? "https" : "http"}://${host}`,
    requests,
    /** Answers matching paths with `handler`, for `times` requests or until the returned function is called. */
    override(pattern: RegExp, handler: Handler, times = Infinity) {
      const override = { pattern, handler, times };
      overrides.push(override);
      return () => void (override.times = 0);
    },
    close() {
      server.closeAllConnections();
      return new Promise<void>((resolve) => server.close(() => resolve()));
    },
  };
}

export type Served = Awaited<ReturnType<typeof serve>>;

/** A fixed answer. An object is sent as JSON. */
export function reply(status: number, body: string | Buffer | object = "", headers: Record<string, string> = {}) {
  const bytes = typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body);
  const length = { "content-length": Buffer.byteLength(bytes) };
  return (_request: IncomingMessage, response: ServerResponse) =>
    void response.writeHead(status, { ...length, ...headers }).end(bytes);
}

/** Accepts a request and never answers it. */
export const hang: Handler = () => undefined;

/** A loopback port that nothing listens on. */
export async function freePort() {
  const { port, close } = await serve(hang);
  await close();
  return port;
}
