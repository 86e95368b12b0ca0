// A subnet's id tells no zone, but our Terraform picks subnets from `local.private_subnets`, which is keyed by zone.
import { unique } from "../../base/data";
import type { ZoneUse } from "../../model/cluster/foundation";
import { moduleCalls, textsOf, type ClusterTerraform, type Folder } from "../terraform";
import { referenceOf, type Expression } from "../terraform/syntax";
import { isZoneName } from "./terraform-subnets";

const SUBNETS = "private_subnets";
const NODE_ONLY_SUBNETS = "node_only_subnets";

const readLiteral = (expression: Expression): string | undefined =>
  expression.kind === "literal" ? String(expression.value) : undefined;

function findEntry(object: Expression | undefined, key: string): Expression | undefined {
  return object?.kind === "object" ? object.entries.findLast((one) => readLiteral(one.key) === key)?.value : undefined;
}

/** The keys that follow the name of that local in a reference to it. */
function readSubnetKeys(expression: Expression | undefined, local = SUBNETS): string[] | undefined {
  const [root, name, ...keys] = (expression && referenceOf(expression)) ?? [];
  return root === "local" && name === local ? keys : undefined;
}

const readPickedZone = (item: Expression): string | undefined =>
  (readSubnetKeys(item) ?? readSubnetKeys(item, NODE_ONLY_SUBNETS))?.[0];

function findLocal(folder: Folder, name: string): Expression | undefined {
  return folder.blocks.flatMap(({ type, attributes }) =>
    type === "locals" ? (attributes.get(name)?.value ?? []) : [],
  )[0];
}

function findGroups({ eks }: ClusterTerraform, folder: Folder): Expression | undefined {
  const call = moduleCalls(folder).find(({ name }) => name === eks.name);
  return call?.block.attributes.get("eks_managed_node_groups")?.value;
}

function listSubnetZones({ root }: ClusterTerraform, folder: Folder): (string | undefined)[] | undefined {
  const subnets = findLocal(folder, SUBNETS);
  if (subnets?.kind === "object") return subnets.entries.map(({ key }) => readLiteral(key));
  const keys = subnets?.kind === "call" && subnets.name === "zipmap" ? subnets.args[0] : undefined;
  const [kind, name, output] = (keys && referenceOf(keys)) ?? [];
  if (kind !== "module" || output !== "azs") return undefined;
  return textsOf(root.instances.find((one) => one.type === "module" && one.name === name)?.get("azs"));
}

/** The zones of a group that is written in the EKS module's call. Undefined when its subnets are given otherwise. */
export function readGroupZones(terraform: ClusterTerraform, folder: Folder, group: string): string[] | undefined {
  const subnets = findEntry(findEntry(findGroups(terraform, folder), group), "subnet_ids");
  const takesAll =
    subnets?.kind === "call" && subnets.name === "values" && readSubnetKeys(subnets.args[0])?.length === 0;
  const picked = subnets?.kind === "tuple" ? subnets.items.map(readPickedZone) : undefined;
  const zones = takesAll ? listSubnetZones(terraform, folder) : picked;
  return zones?.length && zones.every(isZoneName) ? unique(zones) : undefined;
}

/** The zones by which groups pick their subnets. One without a subnet leaves all groups unknown to the evaluator. */
export function listPickedZones(terraform: ClusterTerraform, folder: Folder): ZoneUse[] {
  const groups = findGroups(terraform, folder);
  const apart = findLocal(folder, NODE_ONLY_SUBNETS) ?? { kind: "object", entries: [] };
  const own = listSubnetZones(terraform, folder);
  if (groups?.kind !== "object" || apart.kind !== "object" || !own) return [];
  const zones = [...own, ...apart.entries.map(({ key }) => readLiteral(key))];
  if (!zones.every(isZoneName)) return [];
  return groups.entries.flatMap(({ key, value }) => {
    const subnets = findEntry(value, "subnet_ids");
    const picked = subnets?.kind === "tuple" ? subnets.items.map(readPickedZone).filter(isZoneName) : [];
    const at = terraform.eks.at("eks_managed_node_groups", readLiteral(key) ?? "", "subnet_ids");
    return picked.map((zone) => ({ value: zone, at, subnets: { zones, leavesOthers: false } }));
  });
}
