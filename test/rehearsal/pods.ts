// Submits a pod, and follows it until the real scheduler has bound it to a node that Karpenter launched.
import { eventually } from "../support/kube";
import { PATIENCE_MS } from "./daemon";
import { NODE_CLAIMS } from "./karpenter";
import { findLaunchTemplate } from "./machines";
import type { Rehearsal } from "./rehearsal";

export const SMALL_POD = { limits: { cpu: "100m", memory: "64Mi" } };

export function describeGpuPod(gpus: number, efa: number, more = {}) {
  return {
    limits: { "nvidia.com/gpu": gpus, "vpc.amazonaws.com/efa": efa, memory: "8Gi", ...more },
    tolerations: [{ key: "nvidia.com/gpu", operator: "Exists" }],
  };
}

export interface PodRequest {
  limits: Record<string, string | number>;
  tolerations?: object[];
  nodeSelector?: Record<string, string>;
}

const CLOSED = "node.kubernetes.io/unschedulable:NoSchedule";

/** Closes the nodes that exist for a while, so that the pod needs a new one. Throws Karpenter's reason if it launches none. */
export async function launchNodeFor(rehearsal: Rehearsal, name: string, { limits, ...placement }: PodRequest) {
  const { kube, api, aws, karpenter } = rehearsal;
  const closed = (await api.list("/api/v1/nodes")).map(({ metadata }) => metadata.name);
  await kube.kubectl(["taint", "nodes", ...closed, "--overwrite", CLOSED]);
  const metadata = { name, namespace: "default", annotations: { "karpenter.sh/do-not-disrupt": "true" } };
  const containers = [{ name: "main", image: "example.invalid/job", resources: { limits } }];
  await kube.apply([{ apiVersion: "v1", kind: "Pod", metadata, spec: { containers, ...placement } }]);

  const path = `/api/v1/namespaces/default/pods/${name}`;
  const findOutcome = async () => {
    await karpenter.registerNodes();
    const [{ spec }, refusal] = [await api.get(path), karpenter.findRefusal(name)];
    return (spec.nodeName || refusal) && { node: spec.nodeName, refusal };
  };
  const { node, refusal } = await eventually(`a node for the pod ${name}`, findOutcome, PATIENCE_MS);
  // A controller that restarts later needs its node again.
  await kube.kubectl(["taint", "nodes", ...closed, `${CLOSED}-`]);
  if (!node) {
    await api.remove(path);
    throw new Error(`Karpenter launches no node for the pod ${name}: ${refusal}`);
  }
  const claim = await api.get(`${NODE_CLAIMS}/${node}`);
  return { pool: claim.metadata.labels["karpenter.sh/nodepool"] as string, template: findLaunchTemplate(aws, claim) };
}
