// How a cluster's Terraform gives IAM roles to service accounts: Pod Identity associations, and IRSA's trust policies.
import type { KeyPath } from "../../base/data";
import { memoizeWeakly } from "../../base/once";
import { isBefore } from "../../base/versions";
import type { DescribedAssociation } from "../../model/cluster/foundation";
import { any, type Truth } from "../../model/cluster/truth";
import { eksModuleOf, findReferent, isUnknown, knownEntries, textOf, textsOf, valueAt } from "../terraform";
import type { ClusterTerraform, Instance, Piece, RootModule, Value } from "../terraform";
import { belongsTo, isVersion21, listKnownItems, listResources, openModule, readSwitch } from "./terraform-module";

export interface WrittenAssociation extends DescribedAssociation {
  call: Instance;
  role: Value | undefined;
  /** It is there, and in this cluster, for certain. */
  isCertain: boolean;
}

function readAssociation(
  terraform: ClusterTerraform,
  call: Instance,
  path: KeyPath,
  preset: Value = {},
): WrittenAssociation[] {
  const read = (name: string): string | undefined => textOf(call.get(...path, name) ?? valueAt(preset, name));
  const belongs = belongsTo(terraform, call, ...path);
  if (belongs === false) return [];
  return [
    {
      namespace: read("namespace"),
      serviceAccount: read("service_account"),
      at: (argument) => call.at(...path, argument ?? "service_account"),
      call,
      role: call.get(...path, "role_arn"),
      isCertain: belongs === true,
    },
  ];
}

/** Karpenter's module made none by default before version 21. */
export function makesAssociation(karpenter: Instance): Truth {
  const module = openModule(karpenter);
  return (
    readSwitch(module, "create_iam_role", true) &&
    readSwitch(module, "create_pod_identity_association", isVersion21(module))
  );
}

const KARPENTER_ACCOUNT = { namespace: "kube-system", service_account: "karpenter" };

/** Those of resources, of Karpenter's module and of the Pod Identity module. Add-ons have their own. */
export const listAssociations = memoizeWeakly((terraform: ClusterTerraform): WrittenAssociation[] =>
  terraform.root.instances.flatMap((call) => {
    if (call.type === "aws_eks_pod_identity_association") return readAssociation(terraform, call, []);
    if (call.type !== "module" || call.get("create") === false) return [];
    if (eksModuleOf(call.source) === "karpenter") {
      return makesAssociation(call) ? readAssociation(terraform, call, [], KARPENTER_ACCOUNT) : [];
    }
    if (!call.source?.includes("eks-pod-identity")) return [];
    const associations = call.get("associations");
    const keys = isUnknown(associations) ? [""] : knownEntries(associations).map(([key]) => key);
    return keys.flatMap((key) =>
      readAssociation(terraform, call, ["associations", key], call.get("association_defaults")),
    );
  }),
);

/** A role that the Terraform creates, and who may assume it. */
export interface TrustedRole {
  call: Instance;
  /** The input that says who may. */
  input: string;
  /** `namespace:name` of each service account that IRSA admits, with `*` for anything. Undefined when unknown. */
  accounts: string[] | undefined;
  admitsPodIdentity: Truth;
}

const SUBJECT = /system:serviceaccount:([^"\s\\]+)/g;

const listSubjects = (texts: string[]): string[] =>
  texts.flatMap((text) => [...text.matchAll(SUBJECT)].map(([, account = ""]) => account));

function listTrustPieces(root: RootModule, role: Instance): Piece[] {
  const document = findReferent(root, role.get("assume_role_policy"), role)?.instance;
  const isPlain =
    document?.address.includes("data.aws_iam_policy_document.") && document.argumentNames.join() === "statement";
  return document && isPlain ? document.pieces("statement") : role.pieces("assume_role_policy");
}

function readResourceTrust(root: RootModule, call: Instance): TrustedRole {
  const pieces = listTrustPieces(root, call);
  const texts = pieces.filter((piece) => typeof piece === "string");
  const has = (pattern: RegExp): boolean => texts.some((text) => pattern.test(text));
  // The provider's ARN is never known, and can hide no subject or action.
  const isRead = pieces.every((piece) => !isUnknown(piece) || /^[\w.[\]-]+arn$/.test(piece.formula)) && has(/sts:/);
  const subjects = listSubjects(texts);
  const isForIrsa = has(/sts:(AssumeRoleWithWebIdentity|\w*\*)/);
  const isOpen = isForIrsa && (subjects.length === 0 || has(/^\*+$|"\*+"/));
  return {
    call,
    input: "assume_role_policy",
    accounts: isRead && !isOpen ? subjects : undefined,
    admitsPodIdentity: isRead ? has(/pods\.eks\./) && has(/sts:(TagSession|\*)/) : undefined,
  };
}

function readModuleTrust(call: Instance): TrustedRole | undefined {
  const describe = (input: string, accounts: string[] | undefined, admitsPodIdentity?: Truth): TrustedRole => ({
    call,
    input,
    accounts,
    admitsPodIdentity,
  });
  const source = call.source ?? "";
  if (source.includes("iam-role-for-service-accounts")) {
    const providers = call.get("oidc_providers");
    const lists = listKnownItems(providers).map(([, one]) => textsOf(valueAt(one, "namespace_service_accounts")));
    const isRead = !isUnknown(providers) && lists.every((list) => list !== undefined);
    const isExtended = call.argumentNames.some((name) => /trust_policy|assume_policy/.test(name));
    return describe("oidc_providers", isRead && !isExtended ? lists.flat() : undefined, isExtended ? undefined : false);
  }
  if (source.includes("iam-assumable-role-with-oidc")) {
    const [exact, loose] = ["oidc_fully_qualified_subjects", "oidc_subjects_with_wildcards"].map((name) =>
      textsOf(call.get(name) ?? []),
    );
    const subjects = exact && loose && listSubjects([...exact, ...loose]);
    return describe("oidc_fully_qualified_subjects", subjects?.length ? subjects : undefined, false);
  }
  if (eksModuleOf(source) !== "karpenter") return undefined;
  const module = openModule(call);
  const input = "irsa_namespace_service_accounts";
  if (call.get("iam_role_source_assume_policy_documents") ?? call.get("iam_role_override_assume_policy_documents"))
    return undefined;
  const usesIrsa = any([
    isBefore(module.version, "20"),
    !isVersion21(module) && readSwitch(module, "enable_irsa", false),
  ]);
  return describe(input, usesIrsa === false ? [] : usesIrsa && textsOf(call.get(input) ?? ["karpenter:karpenter"]));
}

/** The name that a role has in AWS. Undefined for one that gets a random ending. */
function readRoleName(call: Instance): string | undefined {
  if (call.type === "aws_iam_role") return textOf(call.get("name"));
  if (eksModuleOf(call.source) === "karpenter") {
    if (isBefore(openModule(call).version, "20"))
      return call.get("irsa_use_name_prefix") === false ? textOf(call.get("irsa_name")) : undefined;
    return call.get("iam_role_use_name_prefix") === false
      ? textOf(call.get("iam_role_name") ?? "KarpenterController")
      : undefined;
  }
  if (!call.source?.includes("modules/iam-")) return undefined;
  return textOf(call.get("role_name") ?? (call.get("use_name_prefix") === false ? call.get("name") : undefined));
}

/** The role that an ARN, or a reference in `from`, stands for. */
export function findRole(
  terraform: ClusterTerraform,
  arn: Value | undefined,
  from = terraform.eks,
): TrustedRole | undefined {
  const { root } = terraform;
  const name = textOf(arn)?.split("/").at(-1);
  const [named, ...others] = name ? root.instances.filter((one) => readRoleName(one) === name) : [];
  const call = others.length > 0 ? undefined : (named ?? findReferent(root, arn, from)?.instance);
  return call?.type === "aws_iam_role" ? readResourceTrust(root, call) : call && readModuleTrust(call);
}

/** The policies that are attached to roles, apart from what modules attach by themselves. */
export function listAttachments(
  terraform: ClusterTerraform,
): { role: Instance | undefined; policy: Value | undefined }[] {
  const types = [
    "aws_iam_role_policy_attachment",
    "aws_iam_role_policy",
    "aws_iam_policy_attachment",
    "aws_iam_role_policy_attachments_exclusive",
  ];
  return types
    .flatMap((type) => listResources(terraform, type))
    .map((one) => {
      const name = one.get("role");
      const named = listResources(terraform, "aws_iam_role").find(
        (role) => typeof name === "string" && role.get("name") === name,
      );
      return { role: named ?? findReferent(terraform.root, name, one)?.instance, policy: one.get("policy_arn") };
    });
}
