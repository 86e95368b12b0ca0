// Traps in who and what may use a cluster: access entries, Pod Identity associations, and the ARNs in them.
import { unique } from "../../base/data";
import type { ArnUse, DescribedAccessEntry, DescribedFoundation } from "../../model/cluster/foundation";
import { findPartition } from "../../model/facts/regions";
import { bindRule, type Gravity, type Verdict } from "./verdict";

const say = bindRule("cluster-access");

/** Auto Mode's type, `EC2`, does take a policy. */
const TYPES_WITHOUT_POLICIES = /^(EC2|FARGATE|HYBRID)_/;

function* judgeEntry({ subject, type, username, groups, policies }: DescribedAccessEntry): Generator<Verdict> {
  if (type.value && type.value !== "STANDARD" && (username || groups.length > 0)) {
    yield say("failure", type.at, `an entry of type ${type.value} takes no username or groups`, "Remove them.");
  }
  if (TYPES_WITHOUT_POLICIES.test(type.value ?? "") && policies.value.length > 0) {
    yield say("defect", policies.at, `an entry of type ${type.value} takes no access policy`, "Remove the policies.");
  }
  for (const { value, at } of groups.filter((group) => group.value.startsWith("system:"))) {
    yield say("failure", at, `EKS refuses the group ${value}`, "For full access, list the role under admins.");
  }
  if (username && /^(system|eks|aws|amazon|iam):/.test(username.value)) {
    const message = `EKS reserves the start of the username ${username.value}`;
    yield say("defect", username.at, message, "Choose another. For a node's role, use the type EC2_LINUX.");
  }
  if (unique(policies.value).length < policies.value.length) {
    yield say("hazard", policies.at, `${subject} lists a policy twice`, "Put all its namespaces in one item.");
  }
}

export function* judgeAccessEntries({ accessEntries }: DescribedFoundation): Generator<Verdict> {
  const principals = new Set<string>();
  for (const entry of accessEntries) {
    yield* judgeEntry(entry);
    if (!entry.principal) continue;
    const { value, at } = entry.principal;
    if (principals.has(value)) {
      yield say("failure", at, `${value} already has an access entry`, "EKS allows one. Remove the other.");
    }
    principals.add(value);
  }
}

export function* judgeAssociations({ associations }: DescribedFoundation): Generator<Verdict> {
  const accounts = new Set<string>();
  for (const { namespace, serviceAccount, at } of associations) {
    if (namespace === undefined || serviceAccount === undefined) continue;
    const account = `${namespace}/${serviceAccount}`;
    if (accounts.has(account)) {
      yield say("failure", at(), `${account} already has an association`, "EKS allows one. Remove the other.");
    }
    accounts.add(account);
  }
}

const REFUSED_ARNS: [use: ArnUse["use"], pattern: RegExp, severity: Gravity, message: string, fix: string][] = [
  [
    "principal",
    /:role\/aws-service-role\//,
    "failure",
    "EKS gives no access entry to a service-linked role",
    "Remove it.",
  ],
  [
    "principal",
    /:(assumed-role|group|instance-profile|policy)\//,
    "failure",
    "EKS gives an access entry only to an IAM role or user",
    "Use the ARN of the role itself, which holds :role/.",
  ],
  [
    "principal",
    /:role\/AWSReservedSSO_/,
    "defect",
    "EKS does not find an Identity Center role whose ARN lacks its path",
    "Use the whole ARN, with aws-reserved/sso.amazonaws.com/, as `aws iam get-role` prints it.",
  ],
  [
    "access-policy",
    /^arn:[^:]*:iam:/,
    "failure",
    "an access entry takes one of EKS's access policies, and this is an IAM policy",
    "Use one that `aws eks list-access-policies` lists.",
  ],
];

export function* judgeArns({ arns, region, subject }: DescribedFoundation): Generator<Verdict> {
  const refuse = bindRule("aws-arn");
  const partition = region && findPartition(region)?.id;
  for (const { value: arn, use, at } of arns) {
    const [, itsPartition, , itsRegion] = arn.split(":");
    const refused = REFUSED_ARNS.find(([where, pattern]) => where === use && pattern.test(arn));
    if (partition && itsPartition !== partition) {
      const message = `${arn} is in another AWS partition than ${region}`;
      yield refuse("failure", at, message, `ARNs there start with arn:${partition}:.`);
    } else if (use === "key" && region && itsRegion !== region) {
      const message = `this key is in ${itsRegion}, but EKS needs one in the region of ${subject}`;
      yield refuse("failure", at, message, `Use a key, or a replica of it, in ${region}.`);
    } else if (refused) {
      const [, , severity, message, fix] = refused;
      yield refuse(severity, at, message, fix);
    }
  }
}
