// What a cluster's runbook says of its storage and of running jobs. A section that does not apply is empty.
import type { Cluster } from "../../model/cluster/model";
import { describeNodeSet } from "../../model/cluster/node-set";
import { CONFIG_MAPS_OUTPUT, writeSaveCommand } from "../../model/layout/annotations";
import { ncclTestFileOf, terraformFolderOf } from "../../model/layout/paths";
import { listNcclSets, listNcclTests, MPI_OPERATOR, planNcclTest } from "../../model/training/nccl";
import { nameStorageKustomization } from "../../model/training/storage";
import { fileFrom } from "./blueprint";

function describeStorage({ key, storage, terraform }: Cluster): string {
  if (storage.length === 0) return "";
  return fileFrom("", "kubernetes/storage/runbook.md", {
    saveCommand: writeSaveCommand(`terraform -chdir=${terraformFolderOf(key)}`, CONFIG_MAPS_OUTPUT),
    builds: terraform !== undefined,
    classes: storage.filter((one) => one.type === "ebs"),
    fileSystems: storage
      .filter((one) => one.type === "fsx-lustre")
      .map((one) => ({ ...one, kustomization: nameStorageKustomization(one) })),
    buckets: storage.filter((one) => one.type === "s3"),
  }).template;
}

function describeTraining(cluster: Cluster): string {
  const { key, region, terraform, apps, queues, nodeGroups, nodePools } = cluster;
  const accelerated = [...nodeGroups, ...nodePools].filter(({ accelerator }) => accelerator);
  // AWS sells blocks of the P and Trn families only.
  const soldInBlocks = accelerated
    .flatMap(({ instanceTypes }) => instanceTypes)
    .find((type) => /^(p|trn)\d/.test(type));
  return fileFrom("", "kubernetes/training.md", {
    region,
    builds: terraform !== undefined,
    tests: listNcclTests(cluster).map((test) => ({
      ...test,
      path: ncclTestFileOf(key, test.name),
      subject: describeNodeSet(test.set),
    })),
    untested: listNcclSets(cluster).flatMap((set) => (planNcclTest(set) ? [] : describeNodeSet(set))),
    hasMpiOperator: apps.some(({ name }) => name === MPI_OPERATOR),
    queues,
    hasQueuedGroups: queues.some(({ flavors }) => flavors.some(({ flavor }) => flavor.kind === "nodeGroup")),
    blockType: accelerated.length > 0 ? (soldInBlocks ?? "p5.48xlarge") : undefined,
  }).template;
}

export const writeRunbookSections = (cluster: Cluster): Record<"storage" | "training", string> => ({
  storage: describeStorage(cluster),
  training: describeTraining(cluster),
});
