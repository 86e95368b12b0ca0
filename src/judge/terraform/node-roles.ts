// What pods can get from the role of their node.
import { dig } from "../../base/data";
import { any, type Truth } from "../../model/cluster/truth";
import { listUnseenNodes } from "../../repository/cluster/terraform-groups";
import { listItems, type WrittenGroup } from "../../repository/cluster/terraform-group";
import { listAttachments } from "../../repository/cluster/terraform-identity";
import { isVersion21, listKarpenterModules, readSwitch, type Inputs } from "../../repository/cluster/terraform-module";
import { formulaOf, isUnknown, numberOf, textOf, type Value } from "../../repository/terraform";
import type { Site } from "./site";

export interface NodeRole {
  subject: string;
  inputs: Inputs;
  /** What the names of its inputs start with. */
  stem: "iam_role" | "node_iam_role";
}

export function listNodeRoles({ terraform, groups }: Site): NodeRole[] {
  return [
    ...groups.map((inputs): NodeRole => ({ subject: `node group "${inputs.key}"`, inputs, stem: "iam_role" })),
    ...listKarpenterModules(terraform).map((inputs): NodeRole => ({
      subject: "Karpenter's nodes",
      inputs,
      stem: "node_iam_role",
    })),
  ];
}

/** Of the policies that AWS manages, only one whose name fits can. Any other is not read. */
function mayGrant(policy: Value | undefined, wanted: RegExp): boolean {
  const name = /:aws:policy\/([\w/-]+)/.exec(formulaOf(policy ?? null))?.[1];
  return name === undefined || wanted.test(name) || /FullAccess|Administrator|PowerUser/.test(name);
}

/** Whether the role may have a policy besides those that the module attaches by itself. */
export function mayHavePolicy({ terraform }: Site, { inputs, stem }: NodeRole, wanted: RegExp): boolean {
  const added = listItems(inputs.get(`${stem}_additional_policies`));
  const isAttachedApart = listAttachments(terraform).some(
    ({ role, policy }) => role?.type !== "aws_iam_role" && mayGrant(policy, wanted),
  );
  return (
    readSwitch(inputs, `create_${stem}`, true) !== true ||
    inputs.get(`${stem}_policy_statements`) !== undefined ||
    !added ||
    added.some(([, policy]) => mayGrant(policy, wanted)) ||
    isAttachedApart
  );
}

/** An answer to a pod takes one hop more than one to its node. Version 21 lowered the limit to 1. */
function admitsPods(group: WrittenGroup): Truth {
  const options = group.get("metadata_options");
  const isOurs = ["use_custom_launch_template", "create_launch_template"].every((name) =>
    readSwitch(group, name, true),
  );
  if (group.call.type !== "module" || !isOurs || isUnknown(options)) return undefined;
  if (textOf(group.get("metadata_options", "http_tokens") ?? "required") !== "required") return undefined;
  const hops = numberOf(group.get("metadata_options", "http_put_response_hop_limit") ?? (isVersion21(group) ? 1 : 2));
  return hops === undefined ? undefined : hops > 1;
}

/** Whether pods on any node can reach instance metadata. */
export function reachesMetadata({ terraform, groups, classes }: Site): Truth {
  if (groups.length === 0 || listUnseenNodes(terraform).length > 0) return undefined;
  const ofClasses = classes.map(({ spec }) => {
    const [hops = 1, tokens = "required"] = ["httpPutResponseHopLimit", "httpTokens"].map((key) =>
      dig(spec, "metadataOptions", key),
    );
    return hops === 1 && tokens === "required" ? false : undefined;
  });
  return any([...groups.map(admitsPods), ...ofClasses]);
}

/** Why a pod without a role of its own cannot do what `wanted` names, if that is certain. */
export function explainNoFallback(site: Site, wanted: RegExp): string | undefined {
  if (reachesMetadata(site) === false) return "pods cannot reach instance metadata";
  const isRead = site.groups.length > 0 && listUnseenNodes(site.terraform).length === 0;
  const mayHaveIt = listNodeRoles(site).some((role) => mayHavePolicy(site, role, wanted));
  return isRead && !mayHaveIt ? "no node's role has its permissions" : undefined;
}
