import type { DescribedCluster } from "../../model/cluster/node-set";
import type { NodeClass } from "../../repository/cluster/node-classes";
import type { PlacedObject } from "../../repository/cluster/node-pools";
import type { WrittenGroup } from "../../repository/cluster/terraform-group";
import type { ModuleInputs } from "../../repository/cluster/terraform-module";
import type { Release } from "../../repository/flux/model";
import type { RenderedRelease } from "../../repository/render/model";
import type { ClusterTerraform } from "../../repository/terraform";

/** What Flux applies to a cluster. */
export interface Applied {
  /** From manifests and from charts. */
  objects: PlacedObject[];
  releases: Release[];
  rendered: RenderedRelease[];
  /** The cluster gets more, from a part that was not read. */
  isPartial: boolean;
}

/** One call of the EKS module, with what runs on its cluster. */
export interface Site extends Applied {
  terraform: ClusterTerraform;
  eks: ModuleInputs;
  /** The managed groups, as they are written. */
  groups: readonly WrittenGroup[];
  cluster: DescribedCluster;
  classes: NodeClass[];
}
