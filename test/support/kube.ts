import { spawn, type ChildProcess } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { tempDir } from "./repo";
import { must, run } from "./run";

/** For `describe.skipIf(lacks(...KUBE_TOOLS))`. */
export const KUBE_TOOLS = ["etcd", "kube-apiserver", "kube-controller-manager", "kubectl"] as const;

/** Retries until `attempt` neither throws nor gives a falsy value, and returns that value. */
export async function eventually<T>(what: string, attempt: () => T | Promise<T>, timeoutMs = 120_000) {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    let cause;
    try {
      const value = await attempt();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`, { cause });
    await sleep(300);
  }
}

/** Shorthands for the cluster that one kubeconfig file names. */
export function kubeAt(kubeconfig: string) {
  const env = { KUBECONFIG: kubeconfig, KUBECACHEDIR: tempDir("kube-cache") };
  const kubectl = (args: string[], input?: string) => must("kubectl", args, { env, input });
  const get = async (...args: string[]) => JSON.parse(await kubectl(["get", "-o", "json", ...args]));
  const apply = (objects: string | object[], ...flags: string[]) => {
    // Not as a List: kubectl would validate that itself, instead of asking the server to.
    const text = typeof objects === "string" ? objects : objects.map((object) => JSON.stringify(object)).join("\n");
    return kubectl(["apply", "--server-side", "-f", "-", ...flags], text);
  };
  return {
    kubeconfig,
    /** Points helm, flux and kubectl at this cluster. */
    env,
    /** Has to succeed; returns stdout. */
    kubectl,
    /** May fail; returns the exit code and both streams. */
    tryKubectl: (args: string[], input?: string) => run("kubectl", args, { env, input }),
    /** `get("pods", "-A")` or `get("nodepool/general")`, parsed. */
    get,
    /** Server-side apply of YAML text or of objects. */
    apply,
    /** Applies CRDs, and returns once they are served. */
    async applyCrds(crds: string | object[]) {
      const names = (await apply(crds, "--force-conflicts", "-o", "name")).split("\n");
      const applied = names.filter((name) => name.startsWith("customresourcedefinition"));
      // `wait` fails at once on a CRD that has no status yet.
      await eventually("the CRDs", () => kubectl(["wait", "--for=condition=Established", ...applied]));
    },
  };
}

export type Kube = ReturnType<typeof kubeAt>;

export async function freePorts(count: number) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

const WEBHOOK_PLUGINS = ["MutatingAdmissionWebhook", "ValidatingAdmissionWebhook"];

export interface KubeOptions {
  /** Controllers for kube-controller-manager to run, such as `["daemonset"]`, or `["*"]`. None by default. */
  controllers?: string[];
  /** Also runs kube-scheduler, which comes in the same package as kube-apiserver. */
  scheduler?: boolean;
  /** Skips the admission webhooks that charts install, which no pod is there to serve. */
  withoutWebhooks?: boolean;
}

/** A real etcd and kube-apiserver on loopback, with no node. */
export async function startKube({ controllers = [], scheduler = false, withoutWebhooks = false }: KubeOptions = {}) {
  const dir = tempDir("kube");
  const children = new Map<string, ChildProcess>();
  const start = (program: string, flags: Record<string, unknown>) => {
    const log = openSync(join(dir, `${program}.log`), "w");
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
    children.set(program, spawn(program, args, { stdio: ["ignore", log, log] }));
    closeSync(log);
  };
  const running = () => [...children.values()].filter((child) => child.exitCode === null && !child.signalCode);
  // Nothing here is worth saving, and a graceful stop waits a minute for open watches.
  const kill = () => running().forEach((child) => child.kill("SIGKILL"));
  const stop = async () => {
    const exits = running().map((child) => once(child, "exit"));
    kill();
    process.off("exit", kill);
    await Promise.all(exits);
  };
  process.on("exit", kill);

  const [etcdUrl, peerUrl, server] = (await freePorts(3)).map((port, index) => {
    return `${index === 2 ? "https" : "http"}://127.0.0.1:${port}`;
  }) as [string, string, string];
  const { kubeconfig, tokens, key } = writeCredentials(dir, server);
  start("etcd", {
    "data-dir": join(dir, "etcd"),
    "listen-client-urls": etcdUrl,
    "advertise-client-urls": etcdUrl,
    "listen-peer-urls": peerUrl,
    "initial-advertise-peer-urls": peerUrl,
    "initial-cluster": `default=${peerUrl}`,
    "unsafe-no-fsync": true,
  });
  start("kube-apiserver", {
    "etcd-servers": etcdUrl,
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "secure-port": new URL(server).port,
    "cert-dir": dir,
    "token-auth-file": tokens,
    "authorization-mode": "RBAC",
    "service-account-key-file": key,
    "service-account-signing-key-file": key,
    "service-account-issuer": server,
    "service-cluster-ip-range": "10.96.0.0/16",
    "endpoint-reconciler-type": "none",
    "allow-privileged": true,
    // Without this, a chart's webhook would be dialled at its cluster IP, which is some other machine's address.
    "enable-aggregator-routing": true,
    // These two wait for a controller or a kubelet, which may not be running.
    "disable-admission-plugins": [
      "ServiceAccount",
      "TaintNodesByCondition",
      ...(withoutWebhooks ? WEBHOOK_PLUGINS : []),
    ],
  });

  const kube = kubeAt(kubeconfig);
  try {
    const crashed = () => running().length < children.size;
    const hasStarted = async () => crashed() || (await kube.kubectl(["get", "--raw", "/readyz"]));
    await eventually("kube-apiserver", hasStarted, 600_000);
    if (crashed()) throw new Error("a control plane process exited");
    await eventually("kube-system", () => kube.get("namespace", "kube-system", "default"));
  } catch (cause) {
    await stop();
    const logs = [...children.keys()].map((name) => readFileSync(join(dir, `${name}.log`), "utf8").slice(-2000));
    throw new Error(`The test cluster did not start:\n${logs.join("\n")}`, { cause });
  }
  if (controllers.length > 0) {
    start("kube-controller-manager", {
      kubeconfig,
      controllers: controllers.join(","),
      "leader-elect": false,
      "secure-port": 0,
      "kube-api-qps": 200,
      "kube-api-burst": 400,
    });
  }
  if (scheduler) start("kube-scheduler", { kubeconfig, "leader-elect": false, "secure-port": 0 });
  return { ...kube, server, stop };
}

export type TestKube = Awaited<ReturnType<typeof startKube>>;

function writeCredentials(dir: string, server: string) {
  const write = (name: string, content: string | Buffer) => {
    writeFileSync(join(dir, name), content, { mode: 0o600 });
    return join(dir, name);
  };
  const token = randomUUID();
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const config = {
    apiVersion: "v1",
    kind: "Config",
    "current-context": "test",
    clusters: [{ name: "test", cluster: { server, "certificate-authority": join(dir, "apiserver.crt") } }],
    users: [{ name: "test", user: { token } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
  };
  return {
    kubeconfig: write("kubeconfig", JSON.stringify(config)),
    tokens: write("tokens.csv", `${token},admin,admin,system:masters\n`),
    key: write("service-account.key", privateKey.export({ type: "sec1", format: "pem" })),
  };
}
