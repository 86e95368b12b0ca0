// Who has AWS credentials, and whose role or association never reaches a pod.
import { dig, textAt } from "../../base/data";
import type { Position } from "../../base/located";
import { nearest } from "../../base/nearest";
import { KARPENTER } from "../../model/apps/catalog";
import { hasVariable } from "../../model/cluster/label-match";
import { ADDON_ACCOUNTS } from "../../model/facts/addons";
import { AWS_CHARTS, type AwsChart } from "../../model/facts/aws-charts";
import { findRole, listAssociations } from "../../repository/cluster/terraform-identity";
import type { TrustedRole, WrittenAssociation } from "../../repository/cluster/terraform-identity";
import { isWhole, listResources, readRegion, readSwitch } from "../../repository/cluster/terraform-module";
import type { Release } from "../../repository/flux/model";
import { clusterNameOf, type Value } from "../../repository/terraform";
import { bindRule, type Verdict } from "../cluster/verdict";
import { findReleaseAccount, listAccounts, listDeclaredAccounts, type Account } from "./accounts";
import { explainNoFallback, reachesMetadata } from "./node-roles";
import type { Site } from "./site";

const say = bindRule("aws-credentials");

type Named = Pick<Account, "namespace" | "name">;

const spell = ({ namespace, name }: Named): string => `${namespace}/${name}`;

const placeRole = ({ call, input }: TrustedRole): string => `${call.at(input).file}:${call.at(input).line}`;

export function mayBeAssociated({ terraform }: Site, { namespace, name }: Named): boolean {
  return (
    terraform.root.problems.length > 0 ||
    hasVariable(namespace, name) ||
    listAssociations(terraform).some(
      (one) => (one.namespace ?? namespace) === namespace && (one.serviceAccount ?? name) === name,
    )
  );
}

/** IAM's own patterns have only these two wildcards. */
const matchesSubject = (pattern: string, subject: string): boolean =>
  new RegExp(
    `^${pattern
      .replace(/[^\w*?]/g, "\\$&")
      .replace(/\*+/g, ".*")
      .replaceAll("?", ".")}$`,
  ).test(subject);

/** Whether a service account can assume the role that IRSA names for it. */
export function* judgeIrsa(
  site: Site,
  account: Named,
  arn: Value,
  at: Position,
  from = site.terraform.eks,
): Generator<Verdict> {
  const { terraform, eks } = site;
  const role = findRole(terraform, arn, from);
  const subject = `${account.namespace}:${account.name}`;
  if (role?.accounts && !hasVariable(subject) && !role.accounts.some((pattern) => matchesSubject(pattern, subject))) {
    const trusted = role.accounts.length > 0 ? `only ${role.accounts.join(", ")}` : "no service account through IRSA";
    const message = `${spell(account)} cannot assume its role, which trusts ${trusted}`;
    yield say("gap", at, message, `Make the account and ${placeRole(role)} agree.`);
  }
  const hasProvider = terraform.root.instances.some(({ type, source }) =>
    /openid_connect_provider|oidc-provider/.test(`${type} ${source}`),
  );
  if (readSwitch(eks, "enable_irsa", true) === false && !hasProvider) {
    const message = `${spell(account)} has an IRSA role, but IAM has no OIDC provider for the cluster`;
    yield say("gap", eks.at("enable_irsa"), message, "Set this to true.");
  }
}

export function* judgePodIdentityTrust(
  { terraform }: Site,
  arn: Value | undefined,
  at: Position,
  from = terraform.eks,
): Generator<Verdict> {
  const role = findRole(terraform, arn, from);
  if (role?.admitsPodIdentity !== false) return;
  const fix = `Let pods.eks.amazonaws.com do sts:AssumeRole and sts:TagSession, at ${placeRole(role)}.`;
  yield say("defect", at, "Pod Identity cannot assume the role of this association", fix);
}

/** An account may be made outside the repository, so only one that nearly matches shows that another was meant. */
function* judgeBinding(site: Site, association: WrittenAssociation, accounts: Account[]): Generator<Verdict> {
  const { namespace, serviceAccount: name, at } = association;
  if (!namespace || !name || name === "default" || name.includes(KARPENTER)) return;
  const mayBeIt = (one: Named): boolean => spell(one) === spell({ namespace, name }) || hasVariable(spell(one));
  const ofAddons = [...ADDON_ACCOUNTS.values()].map((one) => ({
    namespace: "kube-system",
    name: one,
    role: undefined,
  }));
  const known = [...accounts, ...ofAddons];
  if (known.some(mayBeIt)) return;
  const unserved = known.filter((one) => !one.role && !mayBeAssociated(site, one));
  const neighbours = unserved.filter((one) => one.namespace === namespace && accounts.some((other) => other === one));
  const near = nearest(
    name,
    neighbours.map((one) => one.name),
  );
  const meant = unserved.find((one) => one.name === name) ?? neighbours.find((one) => one.name === near);
  if (!meant) return;
  const isUnread = (release: Release): boolean =>
    release.targetNamespace === namespace &&
    !AWS_CHARTS.has(release.chartName) &&
    name.includes(release.releaseName) &&
    !site.rendered.some((one) => one.release === release);
  const isMoved = meant.name === name;
  yield bindRule("association-unbound")(
    isMoved && !site.isPartial && !site.releases.some(isUnread) ? "gap" : "doubt",
    at(isMoved ? "namespace" : "service_account"),
    `this association binds nothing: the repository has no service account ${namespace}/${name}, but it has ${spell(meant)}`,
    `Use "${isMoved ? meant.namespace : meant.name}" here, or change the account to match.`,
  );
}

const HAS_OWN_CREDENTIALS =
  /AWS_(ACCESS_KEY|ROLE_ARN|SHARED_CRED|PROFILE|CONFIG_FILE)|envFrom|awsAccess|"credentials"|iam\.amazonaws\.com|"hostNetwork":true/;

function* judgeController(site: Site, release: Release, facts: AwsChart): Generator<Verdict> {
  const { values, object } = release;
  const account = findReleaseAccount(site, release);
  const text = JSON.stringify([values, dig(object.value, "spec", "postRenderers")]);
  if (facts.needsVpc && !/vpc-?(id|tags)|"hostNetwork":true/i.test(text) && reachesMetadata(site) === false) {
    const message = `${object.id} cannot find its VPC, because pods cannot reach instance metadata`;
    yield say("gap", object.at(["spec", "values"]), message, "Set `vpcId` or `vpcTags`, and `region`, in its values.");
  }
  if (!account || /role-arn/.test(text) || HAS_OWN_CREDENTIALS.test(text) || mayBeAssociated(site, account)) return;
  const declared = listDeclaredAccounts(site).find((one) => spell(one) === spell(account));
  const isMadeElsewhere = dig(values, ...facts.account, "create") === false && !declared;
  const why =
    declared?.role || isMadeElsewhere ? undefined : explainNoFallback(site, /Route53|EBS|LoadBalanc|AutoScal/i);
  if (!why) return;
  const message = `${object.id} has no AWS credentials: ${spell(account)} has neither a Pod Identity association nor an IRSA role, and ${why}`;
  yield say(
    "gap",
    object.at(),
    message,
    "Give it a role: `iam` on its app in gitops.yaml, or an aws_eks_pod_identity_association.",
  );
}

function* judgeNames({ terraform }: Site, { values, object }: Release, facts: AwsChart): Generator<Verdict> {
  const pairs = [
    [facts.clusterName, clusterNameOf(terraform.eks)],
    [facts.region, readRegion(terraform)],
  ] as const;
  for (const [path, wanted] of pairs) {
    const found = path && textAt(values, ...path);
    if (!path || !found || !wanted || found === wanted || hasVariable(found)) continue;
    const message = `${path.join(".")} of ${object.id} is "${found}", but the Terraform has "${wanted}"`;
    yield bindRule("terraform-mismatch")("gap", object.at(["spec", "values", ...path]), message, `Use "${wanted}".`);
  }
}

export function* judgeCredentials(site: Site): Generator<Verdict> {
  const { terraform } = site;
  const accounts = listAccounts(site);
  for (const association of listAssociations(terraform).filter(({ isCertain }) => isCertain)) {
    yield* judgeBinding(site, association, accounts);
    yield* judgePodIdentityTrust(site, association.role, association.at(), association.call);
  }
  for (const account of accounts) if (account.role) yield* judgeIrsa(site, account, account.role, account.at());
  for (const release of site.releases) {
    const facts = AWS_CHARTS.get(release.chartName);
    const [provider = "aws"] = facts?.provider?.flatMap((path) => textAt(release.values, ...path) ?? []) ?? [];
    if (!facts || provider !== "aws" || release.chart?.type === "local") continue;
    yield* judgeNames(site, release, facts);
    const isRead = !release.partialValues && release.valuesFiles.length === 0;
    const mayBeAnnotated = listResources(terraform, "kubernetes_annotations").length > 0;
    if (isRead && isWhole(site.eks) && !mayBeAnnotated) yield* judgeController(site, release, facts);
  }
}
