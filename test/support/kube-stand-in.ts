import { setTimeout as sleep } from "node:timers/promises";
import type { Kube } from "./kube";
import { openApi, type Api } from "./kube-api";

export interface StandInNode {
  name: string;
  labels?: Record<string, string>;
  taints?: { key: string; value?: string; effect: string }[];
}

const KARPENTER_KINDS = ["/apis/karpenter.k8s.aws/v1/ec2nodeclasses", "/apis/karpenter.sh/v1/nodepools"];
const HEARTBEAT_MS = 10_000;

/**
 * Plays the kubelet of nodes that have no machine, and Karpenter's part in making its objects Ready.
 * It runs no container and places no pod: that is left to the cluster's own controllers and scheduler.
 */
export async function startStandIn(kube: Kube) {
  const api = await openApi(kube);
  const heartbeats = new Map<string, number>();
  let stopped = false;
  let failure: unknown;
  const loop = (async () => {
    while (!stopped) {
      // Objects change and vanish under us; the next round sees them as they are.
      const results = await Promise.allSettled([
        reportNodes(api, heartbeats),
        reportPods(api, heartbeats),
        reportKarpenterObjects(api),
      ]);
      failure = results.find((result) => result.status === "rejected")?.reason;
      await sleep(500);
    }
  })();
  return {
    api,
    /** What went wrong in the last round, if anything did. */
    failure: () => failure,
    async addNodes(nodes: StandInNode[]) {
      await kube.apply(nodes.map(nodeObject));
      for (const { name } of nodes) heartbeats.set(name, 0);
    },
    async stop() {
      stopped = true;
      await loop;
      api.close();
    },
  };
}

export type StandIn = Awaited<ReturnType<typeof startStandIn>>;

function nodeObject({ name, labels, taints = [] }: StandInNode) {
  const kubelet = { "kubernetes.io/hostname": name, "kubernetes.io/os": "linux" };
  return { apiVersion: "v1", kind: "Node", metadata: { name, labels: { ...kubelet, ...labels } }, spec: { taints } };
}

function holds(type: string, more: object = {}) {
  return { type, status: "True", reason: type, message: "", lastTransitionTime: new Date().toISOString(), ...more };
}

async function reportNodes(api: Api, heartbeats: Map<string, number>) {
  for (const [name, last] of heartbeats) {
    if (Date.now() - last < HEARTBEAT_MS) continue;
    const capacity = { cpu: "16", memory: "64Gi", pods: "110", "ephemeral-storage": "100Gi" };
    const conditions = [holds("Ready", { lastHeartbeatTime: new Date().toISOString() })];
    await api.patch(`/api/v1/nodes/${name}/status`, { status: { capacity, allocatable: capacity, conditions } });
    heartbeats.set(name, Date.now());
  }
}

async function reportPods(api: Api, nodes: Map<string, number>) {
  for (const { metadata, spec, status } of await api.list("/api/v1/pods")) {
    if (!nodes.has(spec.nodeName)) continue;
    const path = `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;
    if (metadata.deletionTimestamp) await api.remove(`${path}?gracePeriodSeconds=0`);
    else if (status.phase === "Pending") {
      const runsToEnd = spec.restartPolicy !== "Always";
      const conditions = ["PodScheduled", "Initialized", "ContainersReady", "Ready"].map((type) => holds(type));
      await api.patch(`${path}/status`, {
        status: runsToEnd ? { phase: "Succeeded" } : { phase: "Running", conditions },
      });
    }
  }
}

async function reportKarpenterObjects(api: Api) {
  const controllers = await api.list("/apis/apps/v1/deployments?labelSelector=app.kubernetes.io/name=karpenter");
  if (!controllers.some(({ status }: { status: { readyReplicas?: number } }) => status.readyReplicas)) return;
  for (const kind of KARPENTER_KINDS) {
    for (const { metadata, status } of await api.list(kind)) {
      const observedGeneration = metadata.generation;
      const [ready] = status?.conditions ?? [];
      if (ready?.status === "True" && ready.observedGeneration === observedGeneration) continue;
      const conditions = [holds("Ready", { observedGeneration })];
      await api.patch(`${kind}/${metadata.name}/status`, { status: { conditions } });
    }
  }
}
