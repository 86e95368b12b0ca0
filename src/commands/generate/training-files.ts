// A cluster's queues and NCCL tests.
import { posix } from "node:path";
import { byText } from "../../base/data";
import { tolerationsFor } from "../../model/cluster/labels";
import type { Cluster } from "../../model/cluster/model";
import { APPLIED_BY_HAND_ANNOTATION } from "../../model/layout/annotations";
import { kubernetesFolderOf, ncclTestFileOf } from "../../model/layout/paths";
import { listNcclTests } from "../../model/training/nccl";
import { KUEUE } from "../../model/training/needs";
import { QUEUES_KUSTOMIZATION } from "../../model/training/queues";
import { fileFrom } from "./blueprint";
import type { GeneratedFile } from "./file";
import { renderIndex, writeSourcePath, type GitOrigin } from "./flux-files";

export function renderQueues(cluster: Cluster, origin: GitOrigin): GeneratedFile[] {
  const { queues } = cluster;
  if (queues.length === 0) return [];
  const folder = `${kubernetesFolderOf(cluster.key)}/queues`;
  const used = new Map(queues.flatMap(({ flavors }) => flavors.map(({ flavor }) => [flavor.name, flavor] as const)));
  const flavors = [...used.values()]
    .sort((a, b) => byText(a.name, b.name))
    .map((flavor) => ({ ...flavor, tolerations: tolerationsFor([flavor]) }));
  const objects = [
    fileFrom(`${folder}/objects/flavors.yaml`, "kubernetes/queues/flavors.yaml", { flavors }),
    ...queues.map((queue) =>
      fileFrom(`${folder}/objects/queue-${queue.name}.yaml`, "kubernetes/queues/queue.yaml", queue),
    ),
  ];
  return [
    renderIndex(folder, ["ks.yaml"]),
    fileFrom(`${folder}/ks.yaml`, "kubernetes/ks.yaml", {
      name: QUEUES_KUSTOMIZATION,
      path: writeSourcePath(origin.folder, folder, "objects"),
      dependsOn: cluster.apps.find(({ name }) => name === KUEUE)?.name,
      output: undefined,
    }),
    renderIndex(
      `${folder}/objects`,
      objects.map(({ path }) => posix.basename(path)),
    ),
    ...objects,
  ];
}

export function renderNcclTests(cluster: Cluster): GeneratedFile[] {
  return listNcclTests(cluster).map((test) =>
    fileFrom(ncclTestFileOf(cluster.key, test.name), "kubernetes/tests/nccl.yaml", {
      ...test,
      annotation: APPLIED_BY_HAND_ANNOTATION,
    }),
  );
}
