// A subnet's id tells no zone, but our Terraform picks subnets from `local.private_subnets`, which is keyed by zone.
import { unique } from "../../base/data";
import { moduleCalls, textsOf, type ClusterTerraform, type Folder } from "../terraform";
import { referenceOf, type Expression } from "../terraform/syntax";

const SUBNETS = "private_subnets";
const NODE_ONLY_SUBNETS = "node_only_subnets";
const ZONE = /^[a-z]{2}(-[a-z]+)+-\d(-[a-z]+-\d+)?[a-z]$/;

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

function listSubnetZones({ root }: ClusterTerraform, folder: Folder): (string | undefined)[] | undefined {
  const locals = folder.blocks.filter(({ type }) => type === "locals");
  const subnets = locals.flatMap(({ attributes }) => attributes.get(SUBNETS)?.value ?? [])[0];
  if (subnets?.kind === "object") return subnets.entries.map(({ key }) => readLiteral(key));
  const keys = subnets?.kind === "call" && subnets.name === "zipmap" ? subnets.args[0] : undefined;
  const [kind, name, output] = (keys && referenceOf(keys)) ?? [];
  if (kind !== "module" || output !== "azs") return undefined;
  return textsOf(root.instances.find((one) => one.type === "module" && one.name === name)?.get("azs"));
}

/** The zones of a group that is written in the EKS module's call. Undefined when its subnets are given otherwise. */
export function readGroupZones(terraform: ClusterTerraform, folder: Folder, group: string): string[] | undefined {
  const call = moduleCalls(folder).find(({ name }) => name === terraform.eks.name);
  const groups = call?.block.attributes.get("eks_managed_node_groups")?.value;
  const subnets = findEntry(findEntry(groups, group), "subnet_ids");
  const takesAll =
    subnets?.kind === "call" && subnets.name === "values" && readSubnetKeys(subnets.args[0])?.length === 0;
  const picked =
    subnets?.kind === "tuple"
      ? subnets.items.map((item) => (readSubnetKeys(item) ?? readSubnetKeys(item, NODE_ONLY_SUBNETS))?.[0])
      : undefined;
  const zones = takesAll ? listSubnetZones(terraform, folder) : picked;
  return zones?.length && zones.every((zone): zone is string => ZONE.test(zone ?? "")) ? unique(zones) : undefined;
}
