import type { ClusterConfig } from "../../model/config/load";
import type { NodeGroup } from "../../model/cluster/model";
import { groupOf } from "./groups";
import { imageOf } from "./labels";
import type { NodeSet } from "./model";

/** A group that already exists, as the config describes it. Its sizes need not be current. */
export function configGroup(group: NodeGroup, declared: ClusterConfig, kubernetes: string | undefined): NodeSet {
  const path = ["nodeGroups", group.name];
  return groupOf({
    name: group.name,
    at: declared.at(path),
    eksName: group.name,
    instanceTypes: group.instanceTypes.length > 0 ? group.instanceTypes : undefined,
    zones: declared.isWritten([...path, "availabilityZones"]) ? group.zones : undefined,
    image: imageOf(group.amiFamily, group.amiVersion, kubernetes),
    capacityType: group.capacityType.toUpperCase().replace("-", "_"),
    efa: group.efa,
    labels: Object.entries(group.labels),
    moreLabels: false,
    taints: group.taints.map(({ key, value = "", effect }) => ({ key, value, effect })),
    desiredSize: undefined,
    maxSize: undefined,
  });
}
