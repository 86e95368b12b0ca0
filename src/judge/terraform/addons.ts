// The order in which EKS add-ons are made, and their credentials.
import { textAt } from "../../base/data";
import { KARPENTER } from "../../model/apps/catalog";
import type { DescribedAddons } from "../../model/cluster/foundation";
import { ADDON_ACCOUNTS, DEFAULT_ADDONS, NEEDS_NODES, POD_IDENTITY_AGENT, VPC_CNI } from "../../model/facts/addons";
import { findAddon, readAddons, type WrittenAddon } from "../../repository/cluster/terraform-addons";
import { findRole, listAssociations, listAttachments } from "../../repository/cluster/terraform-identity";
import { isWhole, listKnownItems, listResources, readSwitch } from "../../repository/cluster/terraform-module";
import { readText, usesAutoMode } from "../../repository/cluster/terraform-module";
import { formulaOf, isUnknown, textOf } from "../../repository/terraform";
import { bindRule, type Verdict } from "../cluster/verdict";
import { listDeclaredAccounts, ROLE_ANNOTATION } from "./accounts";
import { judgeIrsa, judgePodIdentityTrust, mayBeAssociated } from "./credentials";
import { explainNoFallback, listNodeRoles, mayHavePolicy } from "./node-roles";
import type { Site } from "./site";

const say = bindRule("addon-order");
const refuse = bindRule("aws-credentials");

const NAMESPACE = "kube-system";

/** Whether a chart or a DaemonSet, from Flux or from Terraform, may do an add-on's work. */
function isReplaced({ terraform, releases, objects }: Site, name: string): boolean {
  const names = [
    ...releases.map(({ chartName }) => chartName),
    ...objects.flatMap(({ value }) =>
      value.kind === "DaemonSet" || value.kind === "Deployment" ? (textAt(value, "metadata", "name") ?? []) : [],
    ),
    ...listResources(terraform, "helm_release").map((one) => `${one.name} ${textOf(one.get("chart"))}`),
    ...terraform.root.instances.flatMap(({ source }) => source ?? []),
  ];
  return names.some(
    (one) => DEFAULT_ADDONS.get(name)?.replacedBy.test(one) || (name === VPC_CNI && one === "aws-node"),
  );
}

const hasAssociation = (addon: WrittenAddon): boolean =>
  listKnownItems(addon.get("pod_identity_association")).length > 0;

function listPodIdentityUsers({ terraform, releases }: Site, addons: WrittenAddon[]): string[] {
  const usesIrsa = releases.some(
    ({ chartName, values, partialValues }) =>
      chartName === KARPENTER && (partialValues || textAt(values, "serviceAccount", "annotations", ROLE_ANNOTATION)),
  );
  const accounts = listAssociations(terraform).flatMap(
    ({ isCertain, serviceAccount }) => (isCertain && serviceAccount) || [],
  );
  return [
    ...accounts.flatMap((name) => (name.includes(KARPENTER) ? (usesIrsa ? [] : KARPENTER) : name)),
    ...addons.flatMap((addon) => (hasAssociation(addon) && addon.name) || []),
  ];
}

export function describeAddons(site: Site): DescribedAddons {
  const { terraform, eks } = site;
  const { addons, mayHaveMore, isBootstrapped, at } = readAddons(terraform);
  const isMissing = (name: string): boolean => {
    if (mayHaveMore || usesAutoMode(eks) || addons.some((one) => one.name === name) || isReplaced(site, name))
      return false;
    // A call without any add-on may leave the agent to something else.
    if (name === POD_IDENTITY_AGENT) return addons.length > 0 || isWhole(eks);
    return isBootstrapped === false && isWhole(eks) && site.groups.length > 0;
  };
  return {
    versions: addons.flatMap((addon) => {
      const version = readText(addon, "addon_version");
      return version && addon.name ? { ...version, name: addon.name } : [];
    }),
    missing: [...DEFAULT_ADDONS.keys()].filter(isMissing).map((value) => ({ value, at })),
    podIdentityUsers: listPodIdentityUsers(site, addons),
    remedy: (name) => `Add \`${name} = ${NEEDS_NODES.test(name) ? "{}" : "{ before_compute = true }"}\` to the add-ons`,
  };
}

function* judgeOrder(site: Site): Generator<Verdict> {
  const { terraform, eks, cluster } = site;
  const { addons, isBootstrapped } = readAddons(terraform);
  // EKS finishes a group without nodes at once.
  if (!isWhole(eks) || usesAutoMode(eks) || !cluster.nodeGroups.some(({ desiredSize }) => desiredSize !== 0)) return;
  const cni = findAddon(terraform, VPC_CNI);
  const isCniAssociated =
    (cni && hasAssociation(cni)) ||
    listAssociations(terraform).some(({ serviceAccount }) => serviceAccount === ADDON_ACCOUNTS.get(VPC_CNI));
  const needed = new Map([
    [VPC_CNI, isBootstrapped === false && "they never become Ready without it"],
    [POD_IDENTITY_AGENT, isCniAssociated && "the CNI gets its credentials from it, so they never become Ready"],
  ]);
  for (const addon of addons.filter(({ inModule }) => inModule)) {
    const { name = "" } = addon;
    const isEarly = readSwitch(addon, "before_compute", false);
    const why = needed.get(name);
    if (isEarly === false && why) {
      const message = `the module installs ${name} only after the nodes are up, but ${why}`;
      yield say("gap", addon.at("before_compute"), message, "Set `before_compute = true`.");
    } else if (isEarly && NEEDS_NODES.test(name)) {
      const message = `${name} is installed before any node, so the first apply may time out while it waits for its pods`;
      yield say("doubt", addon.at("before_compute"), message, "Remove `before_compute`.");
    }
  }
}

function mayHaveRole(site: Site, name: string, addon: WrittenAddon | undefined): boolean {
  const account = { namespace: NAMESPACE, name: ADDON_ACCOUNTS.get(name) ?? "" };
  const configuration = addon?.get("configuration_values") ?? "";
  return (
    addon?.get("service_account_role_arn") !== undefined ||
    addon?.get("pod_identity_association") !== undefined ||
    isUnknown(configuration) ||
    /role-arn|hostNetwork/.test(formulaOf(configuration)) ||
    mayBeAssociated(site, account) ||
    listDeclaredAccounts(site).some((one) => one.name === account.name && one.role)
  );
}

function* judgeCni(site: Site): Generator<Verdict> {
  const { mayHaveMore, isBootstrapped } = readAddons(site.terraform);
  const cni = findAddon(site.terraform, VPC_CNI);
  if ((!cni && (mayHaveMore || !isBootstrapped)) || isReplaced(site, VPC_CNI) || mayHaveRole(site, VPC_CNI, cni))
    return;
  for (const role of listNodeRoles(site)) {
    const input = `${role.stem}_attach_cni_policy`;
    if (readSwitch(role.inputs, input, true) !== false || mayHavePolicy(site, role, /CNI/)) continue;
    const message = `the VPC CNI has no role of its own, and that of ${role.subject} lacks its policy, so those nodes never become Ready`;
    yield refuse(
      "gap",
      role.inputs.at(input),
      message,
      `Set this to true, or give ${VPC_CNI} a service_account_role_arn.`,
    );
  }
}

function* judgeAddonRole(site: Site, addon: WrittenAddon): Generator<Verdict> {
  const { name = "", call } = addon;
  const account = ADDON_ACCOUNTS.get(name);
  const arn = addon.get("service_account_role_arn");
  if (arn !== undefined && account) {
    const at = addon.at("service_account_role_arn");
    yield* judgeIrsa(site, { namespace: NAMESPACE, name: account }, arn, at, call);
    const role = findRole(site.terraform, arn, call)?.call;
    const isBare =
      role?.type === "aws_iam_role" &&
      !role.argumentNames.some((one) => /^(managed_policy_arns|inline_policy)$/.test(one));
    if (isBare && listAttachments(site.terraform).every((one) => one.role && one.role !== role)) {
      yield refuse("gap", at, `the role of ${name} has no policy`, `Attach the add-on's policy to ${role.address}.`);
    }
  }
  const associations = listKnownItems(addon.get("pod_identity_association"));
  for (const [key] of associations) {
    const path = ["pod_identity_association", key, "role_arn"] as const;
    yield* judgePodIdentityTrust(site, addon.get(...path), addon.at(...path), call);
  }
  const bound = associations.map(([key]) => textOf(addon.get("pod_identity_association", key, "service_account")));
  if (account && bound.length > 0 && bound.every((one) => one !== undefined && one !== account)) {
    const message = `the controller of ${name} runs as ${account}, which this association does not name`;
    yield bindRule("association-unbound")("defect", addon.at("pod_identity_association"), message, `Use "${account}".`);
  }
  const why = name === "aws-ebs-csi-driver" && !mayHaveRole(site, name, addon) && explainNoFallback(site, /EBS/);
  if (why && isWhole(site.eks)) {
    const fix = "Give it a `pod_identity_association` or a `service_account_role_arn`, with AmazonEBSCSIDriverPolicy.";
    yield refuse("gap", addon.at(), `${name} has no AWS credentials: it has no role, and ${why}`, fix);
  }
}

export function* judgeWrittenAddons(site: Site): Generator<Verdict> {
  yield* judgeOrder(site);
  yield* judgeCni(site);
  for (const addon of readAddons(site.terraform).addons) yield* judgeAddonRole(site, addon);
}
