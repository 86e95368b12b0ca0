import { DISCOVERY_TAG } from "../../model/facts/labels";
import { textOf, type ClusterTerraform, type Instance } from "../../repository/terraform";
import { listAt, textAt, unique } from "../../base/data";
import type { Placed } from "../subject/layout";
import type { Report } from "../subject/rule";

const RULE = "karpenter-terraform-mismatch";
const VPC_MODULE = /terraform-aws-modules\/(vpc\/aws|terraform-aws-vpc)(?!.*\/\/modules)/;

interface Selector {
  field: string;
  things: string;
  /** The block that makes them, and the argument where the tag belongs. */
  owner: Instance | undefined;
  argument: string;
  /** The tag's value wherever it is set on such a thing; undefined where it cannot be told. */
  values: (string | undefined)[];
}

function selectors({ root, eks }: ClusterTerraform): Selector[] {
  const tagged = (instances: Instance[], ...names: string[]): Selector["values"] =>
    instances.flatMap((one) => names.flatMap((name) => one.get(name, DISCOVERY_TAG) ?? [])).map(textOf);
  const ofType = (type: string): Instance[] => root.instances.filter((one) => one.type === type);
  const loose = ofType("aws_ec2_tag")
    .filter((one) => (textOf(one.get("key")) ?? DISCOVERY_TAG) === DISCOVERY_TAG)
    .map((one) => textOf(one.get("value")));
  const vpcs = root.instances.filter(({ source }) => VPC_MODULE.test(source ?? ""));
  const subnetArguments = ["private", "public", "intra"].map((kind) => `${kind}_subnet_tags`);
  const groupArguments = [
    "node_security_group_tags",
    "security_group_tags",
    "cluster_security_group_tags",
    "cluster_tags",
    "tags",
  ];
  const groupModules = root.instances.filter(({ source }) => source?.includes("security-group"));
  return [
    {
      field: "subnetSelectorTerms",
      things: "subnets",
      owner: vpcs[0],
      argument: "private_subnet_tags",
      values: [...tagged(vpcs, ...subnetArguments, "tags"), ...tagged(ofType("aws_subnet"), "tags"), ...loose],
    },
    {
      field: "securityGroupSelectorTerms",
      things: "security groups",
      argument: "node_security_group_tags",
      owner: eks.get("create_node_security_group") === false ? undefined : eks,
      values: [
        ...tagged([eks], ...groupArguments),
        ...tagged([...ofType("aws_security_group"), ...groupModules], "tags"),
        ...loose,
      ],
    },
  ];
}

/** An EC2NodeClass that selects by the discovery tag must find it on what the Terraform makes. */
export function discoveryTags(terraform: ClusterTerraform, classes: Placed[], report: Report): void {
  for (const { field, things, owner, argument, values } of selectors(terraform)) {
    if (!owner || values.includes(undefined)) continue;
    const { file, line } = owner.at(argument);
    for (const nodeClass of classes) {
      for (const [index, term] of listAt(nodeClass.value, "spec", field).entries()) {
        const wanted = textAt(term, "tags", DISCOVERY_TAG);
        if (wanted === undefined || /[*?]|\$\{/.test(wanted) || values.includes(wanted)) continue;
        const has = values.length > 0 ? `tags them "${unique(values).join('" and "')}"` : "gives none that tag";
        report.find(
          RULE,
          nodeClass.at(["spec", field, index, "tags", DISCOVERY_TAG]),
          `${nodeClass.id} selects ${things} tagged ${DISCOVERY_TAG}=${wanted}, but the Terraform ${has}`,
          `Make this and \`${argument}\` at ${file}:${line} agree.`,
        );
      }
    }
  }
}
