import { setTimeout as sleep } from "node:timers/promises";
import type { Manifest } from "../manifests/samples";
import type { Kube } from "../support/kube";
import type { Api } from "../support/kube-api";
import type { StandInNode } from "../support/kube-stand-in";

export interface Machine extends StandInNode {
  providerID?: string;
  capacity: Record<string, string>;
}

function describeCondition(type: string, holds = true) {
  return { type, status: holds ? "True" : "False", reason: type, lastTransitionTime: new Date().toISOString() };
}

/**
 * Plays the kubelet of every node, and runs no container. The real-Flux suite's stand-in cannot serve here, because it
 * also reports Karpenter's objects Ready.
 */
export function startKubelet(kube: Kube, api: Api) {
  let stopped = false;
  const kubelet = {
    /** Decides, once for each pod, whether it ever becomes ready. */
    becomesReady: (_pod: Manifest) => true,
    async register({ name, labels, taints = [], providerID, capacity }: Machine) {
      const own = { "kubernetes.io/hostname": name, "kubernetes.io/os": "linux" };
      const metadata = { name, labels: { ...own, ...labels } };
      const status = { capacity, allocatable: capacity, conditions: [describeCondition("Ready")] };
      const node = { apiVersion: "v1", kind: "Node", metadata, spec: { taints, providerID }, status };
      await kube.kubectl(["create", "-f", "-"], JSON.stringify(node));
    },
    async stop() {
      stopped = true;
      await loop;
    },
  };

  async function reportPod(pod: Manifest) {
    const path = `/api/v1/namespaces/${pod.metadata.namespace}/pods/${pod.metadata.name}`;
    if (pod.metadata.deletionTimestamp) return api.remove(`${path}?gracePeriodSeconds=0`);
    if (pod.status.phase !== "Pending") return;
    if (pod.spec.restartPolicy !== "Always") return api.patch(`${path}/status`, { status: { phase: "Succeeded" } });
    const conditions = [describeCondition("PodScheduled"), describeCondition("Ready", kubelet.becomesReady(pod))];
    return api.patch(`${path}/status`, { status: { phase: "Running", conditions } });
  }

  const loop = (async () => {
    while (!stopped) {
      // Pods change and vanish under us; the next round sees them as they are.
      const pods = await api.list("/api/v1/pods?fieldSelector=spec.nodeName!=").catch(() => []);
      await Promise.allSettled(pods.map(reportPod));
      await sleep(1000);
    }
  })();
  return kubelet;
}

export type Kubelet = ReturnType<typeof startKubelet>;
