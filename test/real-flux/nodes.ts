import { workTree } from "../../src/base/tree";
import { eksCalls, openTerraform } from "../../src/repository/terraform";
import { idOf, type Manifest } from "../manifests/samples";
import type { Api } from "../support/kube-api";
import type { StandInNode } from "../support/kube-stand-in";
import type { Repo } from "../support/repo";

const TYPE = "node.kubernetes.io/instance-type";
const ZONE = "topology.kubernetes.io/zone";
const EFFECTS = { NO_SCHEDULE: "NoSchedule", NO_EXECUTE: "NoExecute", PREFER_NO_SCHEDULE: "PreferNoSchedule" };

/** Two nodes for each managed group, as EKS would register them. Only the Terraform is read, never the config. */
export async function groupNodes(repo: Repo) {
  const [eks] = (await openTerraform(workTree(repo.dir)).rootsIn()).flatMap((root) => eksCalls(root));
  const groups: [string, Manifest][] = Object.entries(eks!.get("eks_managed_node_groups")!);
  return groups.flatMap(([name, group]) => {
    const taints = Object.values<Manifest>(group.taints ?? {}).map((taint) => {
      return { ...taint, effect: EFFECTS[taint.effect as keyof typeof EFFECTS] };
    });
    const labels = { ...group.labels, "eks.amazonaws.com/nodegroup": name, [TYPE]: group.instance_types[0] };
    return ["a", "b"].map((zone) => ({ name: `${name}.${zone}`, labels: { ...labels, [ZONE]: zone }, taints }));
  });
}

/** One node for each NodePool on the cluster, as Karpenter would launch it. */
export async function poolNodes(api: Api): Promise<StandInNode[]> {
  return (await api.list("/apis/karpenter.sh/v1/nodepools")).map(({ metadata, spec: { template } }: Manifest) => {
    const chosen = template.spec.requirements
      .filter(({ operator }: Manifest) => operator === "In")
      .map(({ key, values }: Manifest) => [key, values[0]]);
    const labels = { ...Object.fromEntries(chosen), ...template.metadata?.labels };
    return {
      name: `${metadata.name}.a`,
      labels: { [TYPE]: "m6i.large", [ZONE]: "a", ...labels, "karpenter.sh/nodepool": metadata.name },
      taints: template.spec.taints,
    };
  });
}

/** For each workload with pods on these nodes, the groups and pools where they run. */
export async function placement(api: Api, nodes: StandInNode[]) {
  const places: Record<string, string[]> = {};
  for (const pod of await api.list("/api/v1/pods")) {
    const { metadata, spec, status } = pod;
    const [owner] = metadata.ownerReferences ?? [];
    // A kind cluster's own DaemonSets follow every new node.
    if (!owner || ["kube-proxy", "kindnet"].includes(owner.name)) continue;
    if (!spec.nodeName || status.phase === "Pending") throw new Error(`${idOf({ ...pod, kind: "Pod" })} is pending`);
    if (!nodes.some(({ name }) => name === spec.nodeName)) continue;
    const workload = owner.name.replace(`-${metadata.labels["pod-template-hash"]}`, "");
    places[workload] = [...new Set([...(places[workload] ?? []), spec.nodeName.split(".")[0]])].sort();
  }
  return places;
}
