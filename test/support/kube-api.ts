import { spawn } from "node:child_process";
import { once } from "node:events";
import { request, type IncomingMessage } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { eventually, type Kube } from "./kube";
import { tempDir } from "./repo";

/** Plain requests to a cluster, for polling: starting kubectl each time would cost more than the cluster does. */
export async function openApi(kube: Kube) {
  // kubectl knows every way to log in. The socket's folder is private, unlike a port.
  const socketPath = join(tempDir("api"), "s");
  const env = { ...process.env, ...kube.env };
  const proxy = spawn("kubectl", ["proxy", `--unix-socket=${socketPath}`], { env, stdio: "ignore" });
  const close = () => void proxy.kill();
  process.once("exit", close);

  const open = async (method: string, path: string, body?: object, patchType = "merge-patch+json") => {
    const headers = { "content-type": `application/${method === "PATCH" ? patchType : "json"}` };
    const sent = request({ socketPath, method, path, headers }).end(body && JSON.stringify(body));
    const [response] = (await once(sent, "response")) as [IncomingMessage];
    return response;
  };
  /** Gives undefined for what does not exist. */
  const send = async (method: string, path: string, body?: object) => {
    const response = await open(method, path, body);
    const answer = await text(response);
    if (response.statusCode === 404) return undefined;
    if (response.statusCode! >= 300) throw new Error(`${method} ${path} gave ${response.statusCode}: ${answer}`);
    return JSON.parse(answer);
  };
  await eventually("kubectl proxy", () => send("GET", "/version"));

  return {
    close,
    get: (path: string) => send("GET", path),
    list: async (path: string) => (await send("GET", path))?.items ?? [],
    create: (path: string, object: object) => send("POST", path, object),
    patch: (path: string, change: object) => send("PATCH", path, change),
    remove: (path: string) => send("DELETE", path),
    /** A strict server-side apply that stores nothing. Gives the reason for a refusal. */
    async dryRun(path: string, object: object): Promise<string | undefined> {
      const query = "dryRun=All&fieldValidation=Strict&fieldManager=test";
      const response = await open("PATCH", `${path}?${query}`, object, "apply-patch+yaml");
      const answer = await text(response);
      return response.statusCode! < 300 ? undefined : JSON.parse(answer).message;
    },
    /** Reports each later change to a collection, in the server's order. `path` must have a query. */
    async watch(path: string, onChange: (change: ReturnType<typeof JSON.parse>) => void) {
      const { metadata } = await send("GET", `${path}&limit=1`);
      const response = await open("GET", `${path}&watch=true&resourceVersion=${metadata.resourceVersion}`);
      createInterface({ input: response })
        .on("line", (line) => onChange(JSON.parse(line)))
        .on("error", () => undefined);
      return () => void response.destroy();
    },
  };
}

export type Api = Awaited<ReturnType<typeof openApi>>;
