// The Terraform and the manifests of a cluster's storage.
import { fnv1a } from "../../base/hash";
import type { Cluster } from "../../model/cluster/model";
import type { LustreStorage, Storage } from "../../model/cluster/storage";
import { CSI_DRIVERS, LUSTRE_SIZES } from "../../model/facts/storage";
import { CONFIG_MAPS_OUTPUT, TERRAFORM_OUTPUT_ANNOTATION } from "../../model/layout/annotations";
import { kubernetesFolderOf, terraformFolderOf } from "../../model/layout/paths";
import { nameStorageKustomization } from "../../model/training/storage";
import { fileFrom } from "./blueprint";
import type { GeneratedFile } from "./file";
import { renderIndex, writeSourcePath, type GitOrigin } from "./flux-files";

const listFileSystems = ({ storage }: Cluster): LustreStorage[] => storage.filter((one) => one.type === "fsx-lustre");

export function renderStorageTerraform(cluster: Cluster): GeneratedFile[] {
  const fileSystems = listFileSystems(cluster).map((storage) => ({
    ...storage,
    label: `storage_${storage.name}`,
    subnet: `local.${cluster.zones.includes(storage.zone) ? "private" : "node_only"}_subnets["${storage.zone}"]`,
    title: `${cluster.name}-${storage.name}`,
    configMap: nameStorageKustomization(storage),
  }));
  if (fileSystems.length === 0) return [];
  const view = { fileSystems, securityGroup: `${cluster.name}-lustre`, output: CONFIG_MAPS_OUTPUT };
  return [fileFrom(`${terraformFolderOf(cluster.key)}/storage.tf`, "terraform/storage.tf", view)];
}

function renderObjects(path: string, storage: Storage): GeneratedFile {
  if (storage.type === "ebs") return fileFrom(path, "kubernetes/storage/class.yaml", storage);
  // A volume's source cannot change, so another source makes another volume. Flux may not force the claim over to it,
  // because it would then also delete a claim of the user's that has the same name.
  const source = storage.type === "s3" ? fnv1a(storage.bucket).toString(36) : "${FILE_SYSTEM_ID}";
  return fileFrom(path, "kubernetes/storage/claims.yaml", {
    storage,
    claims: storage.namespaces.map((namespace) => ({ namespace, volume: `${storage.name}.${namespace}.${source}` })),
    requested: `${LUSTRE_SIZES.smallest}Gi`,
  });
}

function renderEntry(cluster: Cluster, storage: Storage, folder: string, origin: GitOrigin): GeneratedFile[] {
  const output = { annotation: TERRAFORM_OUTPUT_ANNOTATION, name: CONFIG_MAPS_OUTPUT };
  const file = storage.type === "ebs" ? "class.yaml" : "claims.yaml";
  return [
    fileFrom(`${folder}/ks.yaml`, "kubernetes/ks.yaml", {
      name: nameStorageKustomization(storage),
      path: writeSourcePath(origin.folder, folder, "objects"),
      dependsOn: cluster.apps.find(({ name }) => name === CSI_DRIVERS[storage.type])?.name,
      output: storage.type === "fsx-lustre" ? output : undefined,
    }),
    renderIndex(`${folder}/objects`, [file]),
    renderObjects(`${folder}/objects/${file}`, storage),
  ];
}

/** Each entry has a Flux Kustomization of its own, so that one that waits for its ids holds up no other. */
export function renderStorage(cluster: Cluster, origin: GitOrigin): GeneratedFile[] {
  if (cluster.storage.length === 0) return [];
  const folder = `${kubernetesFolderOf(cluster.key)}/storage`;
  return [
    renderIndex(
      folder,
      cluster.storage.map(({ name }) => `${name}/ks.yaml`),
    ),
    ...cluster.storage.flatMap((storage) => renderEntry(cluster, storage, `${folder}/${storage.name}`, origin)),
  ];
}
