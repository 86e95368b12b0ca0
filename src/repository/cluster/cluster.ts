// A cluster's files, read into the types that the config resolves to.
import { byText } from "../../base/data";
import { startOf } from "../../base/located";
import { NOTHING_RUNNING } from "../../model/cluster/model";
import type { DescribedCluster, DescribedGroup, DescribedNodeSet } from "../../model/cluster/node-set";
import type { Config } from "../../model/config/load";
import { resolveClusters } from "../../model/resolve";
import type { DeclaredCluster, Repository } from "../declared/repository";
import { readNodePools, type PlacedObject } from "./node-pools";
import { addsGroupsOnly, readTerraformGroups, type GroupReading } from "./terraform-groups";

export interface ClusterReading extends DescribedCluster {
  /** The nodes outside Karpenter's pools that the cluster may have besides its groups. */
  unseenGroups: string[];
}

/** Without Terraform to read, the config is all that describes a cluster's groups. */
function readConfigGroups(config: Config | undefined, own: DeclaredCluster, kubernetes?: string): GroupReading {
  const written = own.config;
  if (!config || !written) return { groups: [], unseen: ["nodes that no Terraform or gitops.yaml here describes"] };
  const running = { ...NOTHING_RUNNING, kubernetes: () => kubernetes };
  const [resolved] = resolveClusters({ ...config, clusters: [written] }, () => running).clusters;
  const groups = (resolved?.nodeGroups ?? []).map((group): DescribedGroup => ({
    ...group,
    zones: written.isWritten(["nodeGroups", group.name, "availabilityZones"]) ? group.zones : undefined,
    instanceTypes: group.instanceTypes.length > 0 ? group.instanceTypes : undefined,
    // The sizes in the config need not be current.
    minSize: undefined,
    desiredSize: undefined,
    maxSize: undefined,
  }));
  if (resolved?.terraform) {
    return { groups, unseen: ["other node groups than gitops.yaml's, since its Terraform could not be read"] };
  }
  return { groups, unseen: groups.length > 0 ? [] : ["node groups that gitops.yaml does not list"] };
}

async function readGroups(repository: Repository, own: DeclaredCluster, kubernetes?: string): Promise<GroupReading> {
  const { found } = await own.terraform();
  if (!found) return readConfigGroups(repository.run.config, own, kubernetes);
  const [folder] = await repository.terraform.foldersIn((path) => path === found.root.folder);
  const { groups, unseen } = readTerraformGroups(found, folder);
  const others = own.config
    ? []
    : await repository.terraform.rootsIn((path) => repository.ownerOf(`${path}/`) === undefined);
  // A folder that the cluster's root calls is read as a part of it.
  const apart = others.filter((root) => !found.root.folders.includes(root.folder) && addsGroupsOnly(root));
  return { groups, unseen: [...unseen, ...apart.map((root) => `the node groups of ${root.folder}/`)] };
}

const byName = (a: DescribedNodeSet, b: DescribedNodeSet): number => byText(a.name, b.name);

/** `objects` are those that the cluster applies, at either depth. */
export async function readCluster(
  repository: Repository,
  own: DeclaredCluster,
  objects: PlacedObject[],
): Promise<ClusterReading> {
  const kubernetes = await own.kubernetes();
  const { groups, unseen } = await readGroups(repository, own, kubernetes?.value);
  const nodeGroups = groups.sort(byName);
  const nodePools = readNodePools(objects).sort(byName);
  return {
    kubernetesVersion: kubernetes?.value,
    nodeGroups,
    nodePools,
    unseenGroups: unseen,
    at([key, name, ...rest]) {
      const sets = key === "nodeGroups" ? nodeGroups : key === "nodePools" ? nodePools : [];
      const set = sets.find((one) => one.name === name);
      if (set) return set.at(rest);
      // The place to edit is the config when that sets the version.
      const inConfig = own.config && (!kubernetes || own.config.settings.kubernetesVersion === kubernetes.value);
      return inConfig && own.config ? own.config.at(["kubernetesVersion"]) : (kubernetes?.at ?? startOf(own.root.path));
    },
  };
}
