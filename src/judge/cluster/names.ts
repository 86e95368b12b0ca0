// Names and tags that AWS refuses.
import type { DescribedFoundation, DescribedRole, DescribedTags } from "../../model/cluster/foundation";
import { describeNodeSet, type DescribedGroup } from "../../model/cluster/node-set";
import { LONGEST_NAMES, RANDOM_ENDING } from "../../model/facts/aws-names";
import { DISCOVERY_TAG } from "../../model/facts/labels";
import { bindRule, type Gravity, type Verdict } from "./verdict";

const say = bindRule("aws-name");

export function* judgeClusterName({ name, namesSecurityGroups }: DescribedFoundation): Generator<Verdict> {
  if (!name) return;
  const { value, at } = name;
  if (value.length > LONGEST_NAMES.cluster) {
    yield say("failure", at, "the cluster's name is too long", `EKS allows ${LONGEST_NAMES.cluster} characters.`);
  } else if (!/^[a-z\d][\w-]*$/i.test(value)) {
    yield say("failure", at, `EKS refuses the name "${value}"`, "Use letters and digits, and - or _ between them.");
  }
  if (namesSecurityGroups && /^sg-/i.test(value)) {
    const message = `the security groups of ${value} are named after it, and AWS refuses such a name that starts with sg-`;
    yield say("failure", at, message, "Give the cluster a name that starts otherwise.");
  }
}

export function* judgeGroupName(group: DescribedGroup): Generator<Verdict> {
  const { owned, eksName, namePrefix } = group;
  const longest = LONGEST_NAMES.group - (namePrefix === undefined ? 0 : RANDOM_ENDING + 1);
  if (!owned || (namePrefix ?? eksName ?? "").length <= longest) return;
  const message = `the name of ${describeNodeSet(group)} is too long for EKS`;
  yield say("failure", group.at([]), message, `Use at most ${longest} characters.`);
}

const measureRoom = ({ isPrefix }: DescribedRole): number => LONGEST_NAMES.role - (isPrefix ? RANDOM_ENDING : 0);

const measureExcess = (role: DescribedRole): number => role.value.length - measureRoom(role);

function refuseLength(role: DescribedRole): Verdict {
  const { value, at, isPrefix, followsCluster, remedy } = role;
  const limit = `${isPrefix ? "Terraform" : "AWS"} allows ${measureRoom(role)}`;
  const what = followsCluster ? "the cluster's name" : remedy ? "this name" : "this name or the cluster's";
  return say(
    "failure",
    at,
    `the IAM role ${isPrefix ? "prefix" : "name"} ${value} is too long: it has ${value.length} characters, and ${limit}`,
    `Shorten ${what} by ${measureExcess(role)}${remedy ? `, or ${remedy}` : ""}.`,
  );
}

/** The names of IAM roles are account-wide, and blind to case. */
export function* judgeRoleNames({ roles }: DescribedFoundation): Generator<Verdict> {
  const tooLong = roles.filter((role) => measureExcess(role) > 0).sort((a, b) => measureExcess(b) - measureExcess(a));
  // A shorter name for the cluster may mend all the others.
  const fixed = tooLong.find(({ followsCluster, remedy }) => followsCluster && !remedy);
  yield* (fixed ? [fixed] : tooLong).map(refuseLength);

  // A clash is reported at the name that the user can change.
  const chosenLast = roles.toSorted((a, b) => Number(b.followsCluster) - Number(a.followsCluster));
  const seen = new Set<string>();
  for (const { value, at } of chosenLast.filter(({ isPrefix }) => !isPrefix)) {
    if (seen.has(value.toLowerCase())) {
      yield say("failure", at, `two IAM roles would be named ${value}, since AWS ignores case`, "Rename this entry.");
    }
    seen.add(value.toLowerCase());
  }
}

/** EKS and Karpenter add about ten tags of their own. */
const MOST_TAGS = { aws: 50, ours: 40 };

const SET_BY_OTHERS = /^(kubernetes\.io\/cluster|eks:|karpenter\.sh\/node(pool|claim)$|karpenter\.k8s\.aws\/)/;

const REFUSED_IN_CLASS =
  /^(kubernetes\.io\/cluster|(eks:eks-cluster-name|karpenter\.sh\/node(pool|claim)|karpenter\.k8s\.aws\/ec2nodeclass)$)/;

function explainTag(key: string, { holder }: DescribedTags, hasPools: boolean): [Gravity, string] | undefined {
  if (/^aws:/i.test(key)) return ["failure", "AWS reserves it"];
  if (typeof holder === "object")
    return REFUSED_IN_CLASS.test(key) ? ["failure", "EKS or Karpenter sets it"] : undefined;
  if (SET_BY_OTHERS.test(key)) return ["convention", "EKS or Karpenter sets it"];
  if (key !== DISCOVERY_TAG) return undefined;
  const severity = holder === "cluster" && hasPools ? "hazard" : "convention";
  return [severity, "Karpenter would select every subnet and security group that has it"];
}

export function* judgeTags(tags: DescribedTags, hasPools: boolean): Generator<Verdict> {
  const { subject, holder, keys, count } = tags;
  for (const { value: key, at } of keys) {
    const [severity, why] = explainTag(key, tags, hasPools) ?? [];
    if (!severity) continue;
    const isDiscovery = key === DISCOVERY_TAG;
    yield {
      rule: isDiscovery ? "karpenter-terraform-mismatch" : "aws-tag",
      severity,
      at,
      message: `the tag ${key} cannot be set here: ${why}`,
      fix: isDiscovery ? "Remove it. Only the nodes' subnets and `node_security_group_tags` need it." : "Remove it.",
      ...(typeof holder === "object" && { fields: { pool: holder.nodeClass, names: ["tags"] } }),
    };
  }
  if (count.value <= MOST_TAGS.ours || keys.length === 0) return;
  const message = `${subject} has ${count.value} tags, which leaves EKS and Karpenter no room for theirs`;
  const severity = count.value > MOST_TAGS.aws ? "failure" : "hazard";
  yield bindRule("aws-tag")(severity, count.at, message, `Keep at most ${MOST_TAGS.ours}.`);
}
