// Warnings about changes that destroy nothing, but that need care once the cluster runs.
import type { Cluster, NodeGroup } from "../../model/cluster/model";
import { located, type Located, type Position } from "../../base/located";
import type { KeyPath } from "../../base/data";
import type { Remembered } from "./guard";

function resizeCommand(cluster: Cluster, { name, minSize, desiredSize, maxSize }: NodeGroup): string {
  return (
    `aws eks update-nodegroup-config --region ${cluster.region} --cluster-name ${cluster.name} ` +
    `--nodegroup-name "$(terraform -chdir=terraform/${cluster.key} output -json node_group_names | jq -r '."${name}"')" ` +
    `--scaling-config minSize=${minSize},maxSize=${maxSize},desiredSize=${desiredSize}`
  );
}

export function rolloutWarnings(
  before: Remembered,
  after: Remembered,
  cluster: Cluster,
  at: (path: KeyPath) => Position,
): Located[] {
  if (!cluster.terraform) return [];
  const warnings: Located[] = [];
  const warn = (path: KeyPath, message: string, fix: string): void =>
    void warnings.push(located(at(path), message, fix));
  /** What a fact was, if it has changed. */
  const was = (id: string, fact: string): string | undefined => {
    const [old, now] = [before, after].map((facts) => facts.get(`${cluster.key}/${id}`)?.[fact]);
    return old === now ? undefined : old;
  };

  for (const group of cluster.nodeGroups) {
    const { name, minSize, desiredSize, maxSize } = group;
    const size = was(`nodeGroups/${name}`, "desiredSize");
    if (size !== undefined) {
      const outside = Number(size) < minSize || Number(size) > maxSize;
      warn(
        ["nodeGroups", name, "desiredSize"],
        `Terraform ignores the change of desiredSize from ${size} to ${desiredSize} once node group "${name}" exists`,
        `${outside ? "EKS refuses limits that leave out the present size, so before you apply" : "To resize it"}, run: ${resizeCommand(cluster, group)}`,
      );
    }
    if (was(`nodeGroups/${name}`, "launchSettings") !== undefined) {
      warn(
        ["nodeGroups", name],
        `EKS will drain and replace the nodes of group "${name}", because its tags, disks, image or other launch settings change`,
        "Apply it when their jobs may be interrupted.",
      );
    }
  }
  if (was("cluster", "controllerTaints") !== undefined) {
    warn(
      ["nodeGroups", "system", "taints"],
      "the taints of the controllers' nodes change, and Flux cannot fetch its new tolerations once its pods have nowhere to run",
      "Merge first, wait until Flux has fetched and applied it, then apply the Terraform. Flux may be down in between.",
    );
  }
  return warnings;
}
