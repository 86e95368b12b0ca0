// Judges a call of the EKS module: by the judges that the config has too, and then by those that only files need.
import { mapAt, unique } from "../../base/data";
import type { DescribedFoundation, DescribedTags, ZoneUse } from "../../model/cluster/foundation";
import type { DescribedCluster } from "../../model/cluster/node-set";
import { listPickedZones } from "../../repository/cluster/group-zones";
import { listNodeClasses, selectSubnets, type NodeClass } from "../../repository/cluster/node-classes";
import { readAccessEntries, readArns } from "../../repository/cluster/terraform-access";
import { listWrittenGroups } from "../../repository/cluster/terraform-groups";
import { listAssociations } from "../../repository/cluster/terraform-identity";
import { openModule, readRegion, readSwitch, readText } from "../../repository/cluster/terraform-module";
import { readRoles, readTags } from "../../repository/cluster/terraform-names";
import { listVpcZones, readNetwork } from "../../repository/cluster/terraform-network";
import type { ClusterTerraform, Folder } from "../../repository/terraform";
import { judgeFoundation } from "../cluster/foundation";
import type { Verdict } from "../cluster/verdict";
import { judgeAccess } from "./access";
import { describeAddons, judgeWrittenAddons } from "./addons";
import { judgeCombinations } from "./combinations";
import { judgeCredentials } from "./credentials";
import { judgeFabric } from "./efa";
import { judgeGroupImages } from "./images";
import { judgeInputs } from "./inputs";
import { judgePolicySize } from "./policy-size";
import { judgeRoutes } from "./routes";
import type { Applied, Site } from "./site";

function listPoolZones({ terraform, cluster, classes }: Site): ZoneUse[] {
  return cluster.nodePools.flatMap(({ zones: wanted = [], nodeClass: name, at }) => {
    const nodeClass = wanted.length > 0 ? classes.find((one) => one.name === name) : undefined;
    const selected = nodeClass && selectSubnets(terraform, nodeClass)?.map(({ zone }) => zone);
    const zones = selected?.every((zone) => zone !== undefined) ? unique(selected) : undefined;
    const leavesOthers = wanted.some((zone) => zones?.includes(zone));
    const subnets = zones && { zones, selectedBy: `EC2NodeClass/${name}`, leavesOthers };
    return wanted.map((value, index) => ({ value, at: at(["availabilityZones", index]), subnets }));
  });
}

function describeClassTags({ name, spec, at }: NodeClass): DescribedTags {
  const keys = Object.keys(mapAt(spec, "tags")).map((value) => ({ value, at: at("tags", value) }));
  return {
    subject: `EC2NodeClass/${name}`,
    holder: { nodeClass: name },
    keys,
    count: { value: keys.length, at: at("tags") },
  };
}

function readFoundation(site: Site, folder: Folder | undefined): DescribedFoundation {
  const { terraform, eks, classes } = site;
  const name = readText(eks, "name");
  const subject = name ? `cluster "${name.value}"` : "the cluster";
  const namesGroup = (stem: string): boolean =>
    readSwitch(eks, `create_${stem}`, true) === true && eks.get(`${stem}_name`) === undefined;
  return {
    subject,
    name: name?.value ? name : undefined,
    namesSecurityGroups: ["security_group", "node_security_group"].some(namesGroup),
    region: readRegion(terraform),
    zones: [...listVpcZones(terraform), ...(folder ? listPickedZones(terraform, folder) : []), ...listPoolZones(site)],
    network: readNetwork(terraform),
    accessEntries: readAccessEntries(terraform),
    arns: readArns(terraform),
    roles: readRoles(terraform),
    associations: listAssociations(terraform).filter(({ isCertain }) => isCertain),
    addons: describeAddons(site),
    tags: [...readTags(terraform, subject), ...classes.map(describeClassTags)],
  };
}

const JUDGES = [
  judgeInputs,
  judgeCombinations,
  judgePolicySize,
  judgeWrittenAddons,
  judgeCredentials,
  judgeAccess,
  judgeGroupImages,
  judgeFabric,
  judgeRoutes,
];

/** `folder` is the root module's own, whose text may tell a group's zones. */
export function judgeTerraform(
  terraform: ClusterTerraform,
  folder: Folder | undefined,
  cluster: DescribedCluster,
  applied: Applied,
): Verdict[] {
  const site: Site = {
    ...applied,
    terraform,
    cluster,
    eks: openModule(terraform.eks),
    groups: listWrittenGroups(terraform),
    classes: listNodeClasses(applied.objects),
  };
  return [...judgeFoundation(readFoundation(site, folder), cluster), ...JUDGES.flatMap((judge) => [...judge(site)])];
}
