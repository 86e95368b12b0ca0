// What was added to the first release's output so that its clusters work on AWS. Each entry only inserts text.
import type { AllowedDifference } from "./allowed-differences";

const commits = ["38e6c95a25f40058f6eb4503ee5d7abff58bc83a"];

/** Allows today's text when it is the release's with these insertions. Each pattern has the `g` flag. */
function allowInsertions(path: RegExp, insertions: [reason: string, text: RegExp][]): AllowedDifference[] {
  return insertions.map(([reason, text], index) => ({
    commits,
    path,
    reason,
    apply(released, current) {
      const removeFrom = (first: number) =>
        insertions.slice(first).reduce((rest, [, pattern]) => rest?.replace(pattern, ""), current);
      return current?.match(text) && removeFrom(index) === released ? removeFrom(index + 1) : released;
    },
  }));
}

export const AWS_FIXES: AllowedDifference[] = [
  ...allowInsertions(/\/eks\.tf$/, [
    [
      "Rules are added to the nodes' security group",
      /^ {4}#.*\n {4}(egress_self_all|ingress_cluster_all) = \{\n[^}]*\}\n/gm,
    ],
    [
      "A rule is added to the cluster's security group",
      /^ {2}#.*\n {2}security_group_additional_rules = \{\n[^]*?\n {2}\}\n\n/gm,
    ],
    [
      "EKS changes a group's update strategy in place, and only Terraform knows the timeout",
      /^ {6}update_config = \{\n +max_unavailable_percentage = 33\n +update_strategy += "MINIMAL"\n +\}\n\n +#.*\n +timeouts = \{\n[^}]*\}\n\n/gm,
    ],
    [
      "The monitoring agent is a new add-on, for groups that asked for repair",
      /^ {4}eks-node-monitoring-agent = \{\n[^}]*\}\n\n/gm,
    ],
  ]),
  ...allowInsertions(/\/vpc\.tf$/, [
    [
      "An existing VPC's ranges are only read",
      /\ndata "aws_vpc" "this" \{\n[^}]*\}\n\nlocals \{\n {2}vpc_cidrs = .*\n\}\n/g,
    ],
  ]),
  ...allowInsertions(/\/launch-templates\.tf$/, [
    [
      "Egress rules are added to existing groups",
      /\n(#.*\n)?resource "aws_vpc_security_group_egress_rule" .*\n[^}]*\}\n/g,
    ],
  ]),
  ...allowInsertions(/\/helmrelease\.yaml$/, [
    [
      "How Helm waits changes no object of a release",
      /^( {4}# Helm would wait.*\n| {2}rollback:\n)? {4}disableWait: true\n/gm,
    ],
    [
      "The gate restarts Karpenter, and is no part of a node's hash",
      /^ {6}featureGates:\n +#.*\n +nodeOverlay: true\n(?! {8})|^ +#.*\n +nodeOverlay: true\n/gm,
    ],
  ]),
  ...allowInsertions(/\/karpenter\/config\//, [
    [
      "An overlay only tells Karpenter of pages that the nodes have",
      /^---\n#.*\napiVersion: karpenter.sh\/v1alpha1\nkind: NodeOverlay\n[^]*/gm,
    ],
  ]),
];
