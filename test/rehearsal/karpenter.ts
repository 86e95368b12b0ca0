// Runs the real Karpenter in place of the pod that Flux installed.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { idOf, type Manifest } from "../manifests/samples";
import { eventually, freePorts, type Kube } from "../support/kube";
import { tempDir } from "../support/repo";
import type { Emulator } from "./aws/emulator";
import { locateController, PATIENCE_MS, startDaemon, type Daemon } from "./daemon";
import { isReady, type FluxCluster } from "./flux-cluster";
import { describeClaimMachine } from "./machines";

export const NODE_CLAIMS = "/apis/karpenter.sh/v1/nodeclaims";
export const NODE_CLASSES = "/apis/karpenter.k8s.aws/v1/ec2nodeclasses";
const UNITS: Record<string, number> = { "": 1, m: 1e-3, Mi: 2 ** 20, Gi: 2 ** 30 };

function parseQuantity(quantity: string) {
  const [, amount, unit] = /^([\d.]+)(.*)$/.exec(quantity)!;
  return Number(amount) * UNITS[unit!]!;
}

/** The variables that a kubelet would give the controller's container. */
function resolveEnvironment({ metadata, spec }: Manifest): Record<string, string> {
  const [{ env, resources }] = spec.template.spec.containers;
  const resolve = ({ name, value = "", valueFrom }: Manifest) => {
    if (!valueFrom) return value;
    if (valueFrom.fieldRef?.fieldPath === "metadata.namespace") return metadata.namespace;
    if (!valueFrom.resourceFieldRef) throw new Error(`The rehearsal cannot resolve Karpenter's ${name}`);
    const { resource, divisor } = valueFrom.resourceFieldRef;
    const [bound, kind] = resource.split(".");
    return String(Math.round(parseQuantity(resources[bound]?.[kind] ?? "0") / (parseQuantity(divisor) || 1)));
  };
  return Object.fromEntries(env.map((variable: Manifest) => [variable.name, resolve(variable)]));
}

/** Karpenter gets only the rights that its chart grants. */
async function writeKubeconfig(kube: Kube, { metadata, spec }: Manifest) {
  const account = [spec.template.spec.serviceAccountName, "--namespace", metadata.namespace];
  const config = JSON.parse(readFileSync(kube.kubeconfig, "utf8"));
  config.users[0].user.token = (await kube.kubectl(["create", "token", ...account, "--duration=24h"])).trim();
  const path = join(tempDir("karpenter"), "kubeconfig");
  writeFileSync(path, JSON.stringify(config));
  return path;
}

/**
 * Karpenter's reason for each pod that it refused, in the first pass that has decided on all of these pods and no
 * others. It has found a node for the rest, which its events say only of ten in each pass.
 */
export function findRefusalsOfPass(logs: string, names: string[]): Map<string, string> | undefined {
  const passes = new Map<string, { placed: number; refusals: Map<string, string> }>();
  const lines = readFileSync(join(logs, "karpenter.log"), "utf8").split("\n").slice(0, -1);
  for (const line of lines.filter((one) => one.includes('"controller":"provisioner"'))) {
    const { reconcileID, message, Pod, error, pods: fitting } = JSON.parse(line);
    const pass = passes.get(reconcileID) ?? { placed: 0, refusals: new Map() };
    passes.set(reconcileID, pass);
    if (message === "could not schedule pod") pass.refusals.set(Pod.name, error);
    if (message.startsWith("computed")) pass.placed += fitting;
  }
  return [...passes.values()].find(
    ({ placed, refusals }) => placed + refusals.size === names.length && names.some((name) => refusals.has(name)),
  )?.refusals;
}

export function openKarpenter({ kube, api, kubelet }: FluxCluster, aws: Emulator, logs: string) {
  let daemon: Daemon | undefined;
  let metricsUrl = "";

  /** Sums the samples of a metric that have all these labels. */
  async function readMetric(name: string, ...labels: string[]) {
    const lines = (await (await fetch(metricsUrl)).text()).split("\n");
    const samples = lines.filter((line) => line.startsWith(`${name}{`) && labels.every((one) => line.includes(one)));
    return samples.reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
  }
  const countPasses = (controller: string) =>
    readMetric("controller_runtime_reconcile_total", `controller="${controller}"`, 'result="requeue_after"');

  /** Flux takes an object that has no status yet for healthy, so its Ready says nothing of these. */
  async function requireReady() {
    const objects: Manifest[] = [
      ...(await api.list(NODE_CLASSES)),
      ...(await api.list("/apis/karpenter.sh/v1/nodepools")),
    ];
    const waiting = objects.filter((object) => !isReady(object));
    if (waiting.length > 0)
      throw new Error(waiting.map((one) => `${idOf(one)}: ${JSON.stringify(one.status?.conditions)}`).join("\n"));
    return true;
  }

  return {
    requireReady,
    /** Plays the boot of each instance that Karpenter has launched. */
    async registerNodes() {
      for (const claim of await api.list(NODE_CLAIMS)) {
        if (!claim.status?.providerID || claim.metadata.deletionTimestamp) continue;
        const registered = await api.get(`/api/v1/nodes/${claim.metadata.name}`);
        if (!registered) await kubelet.register(await describeClaimMachine(aws, claim));
      }
    },
    /** Starts the controller as its Deployment now says, with empty caches. */
    async restart() {
      await daemon?.stop();
      const findDeployment = async () => {
        const [found] = await api.list("/apis/apps/v1/deployments?labelSelector=app.kubernetes.io/name=karpenter");
        return found?.status.readyReplicas > 0 && found;
      };
      const deployment = await eventually("a ready pod of Karpenter's Deployment", findDeployment, PATIENCE_MS);
      const [metrics, health] = (await freePorts(2)).map(String) as [string, string];
      metricsUrl = `http://127.0.0.1:${metrics}/metrics`;
      const env = {
        ...resolveEnvironment(deployment),
        ...aws.env,
        KUBECONFIG: await writeKubeconfig(kube, deployment),
        // ISOLATED_VPC stays as the chart has it: with it, Karpenter leaves its instance profiles behind.
        DISABLE_LEADER_ELECTION: "true",
        METRICS_PORT: metrics,
        HEALTH_PROBE_PORT: health,
      };
      daemon = await startDaemon(locateController("karpenter"), {
        env,
        probe: `http://127.0.0.1:${health}/readyz`,
        logs,
      });
    },
    /** Karpenter's reason, once it has refused a pod three times. It refuses any pod until it has read its overlays. */
    findRefusal(pod: string): string | undefined {
      const log = readFileSync(join(logs, "karpenter.log"), "utf8");
      const lines = log.split("is awaiting evaluation").at(-1)!.split("\n").slice(1);
      const refusals = lines.filter(
        (line) => line.includes("could not schedule pod") && line.includes(`{"name":"${pod}"`),
      );
      return refusals.length >= 3 ? JSON.parse(refusals[2]!).error : undefined;
    },
    stop: () => daemon?.stop(),
    /**
     * Karpenter's reason for each node that has drifted. No condition says that a node was judged and has not drifted, so
     * this waits until the controller's own counters show a finished pass for each class, and then for each claim.
     */
    async listDrift() {
      const classes = await api.list(NODE_CLASSES);
      const areResolved = async () => (await countPasses("nodeclass")) >= classes.length;
      await eventually("the classes to be resolved", areResolved, PATIENCE_MS);
      const drift: Record<string, string> = {};
      for (const { metadata } of await api.list(NODE_CLAIMS)) {
        const path = `${NODE_CLAIMS}/${metadata.name}`;
        for (const round of ["first", "second"]) {
          // The first pass that ends may have begun before the classes were resolved.
          const before = await countPasses("nodeclaim.disruption");
          await api.patch(path, { metadata: { annotations: { "rehearsal.test/look": `${round} ${Date.now()}` } } });
          const isJudged = async () => {
            const busy = await readMetric("controller_runtime_active_workers", 'controller="nodeclaim.disruption"');
            return busy === 0 && (await countPasses("nodeclaim.disruption")) > before;
          };
          await eventually(`a verdict on ${metadata.name}`, isJudged, PATIENCE_MS);
        }
        const drifted = (await api.get(path)).status.conditions.find(({ type }: Manifest) => type === "Drifted");
        if (drifted?.status === "True") drift[metadata.labels["karpenter.sh/nodepool"]] = drifted.reason;
      }
      return drift;
    },
  };
}
