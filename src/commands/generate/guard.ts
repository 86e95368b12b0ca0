// The destroy guard. It judges the files, so no flag, hand edit or lost state gets round it.
import { groupBy } from "../../base/data";
import { readText } from "../../base/tree";
import { judgeFluxLosses } from "../../judge/effects/flux";
import type { ClusterLoss, Loss } from "../../judge/effects/losses";
import { blockOf, kindOfBlock, type TerraformEffect } from "../../judge/effects/terraform";
import type { Destruction } from "./result";
import type { State } from "./state";
import type { ClusterStep } from "./step";
import { linesOf, readSaved } from "./text/saved-text";
import { findPrunedLosses } from "./pruned";
import { located, type Located } from "../../base/located";

/** These hold no data and run nothing. Ours come and go with the config's entries, and need no consent. */
const STATELESS =
  /^(aws_iam_|aws_(vpc_)?security_group|aws_(eks_pod_identity_association|placement_group|vpc_endpoint)$|terraform_data$|karpenter$)/;

function isOursAndStateless(change: TerraformEffect, { bases }: State): boolean {
  const block = blockOf(change);
  const header = block.type === "module" ? `module "${block.name}"` : `resource "${block.type}" "${block.name}"`;
  return STATELESS.test(kindOfBlock(block)) && (bases.get(change.at.file)?.includes(header) ?? false);
}

/** A line of HCL or YAML that may declare, name or include something that runs. */
const DECLARING =
  /^(resource|module)\s|=\s*\{$|^(name|region|cidr|azs|\w*subnet\w*|instance_types|capacity_type|ami_type)\s*=|^(- )?(kind|name|namespace|chart|releaseName|targetNamespace|path):|^- \S*(\/|\.ya?ml$)/;

/** Where the model cannot read a file, its lines still show whether replacing it may take something away. */
function judgeUnreadFiles({ writes, unread, trees: [tree] }: ClusterStep): Loss[] {
  const tidy = (text: string): string[] => linesOf(text).map((line) => line.trim().replace(/\s+/g, " "));
  return writes.flatMap(({ path, content }): Loss[] => {
    if (!unread.includes(path)) return [];
    const kept = new Set(content && tidy(readSaved(content).text));
    const dropped = tidy(readText(tree, path) ?? "").find((line) => DECLARING.test(line) && !kept.has(line));
    const what = `${path} cannot be read as it is, and loses lines such as \`${dropped}\`: what goes with them cannot be told`;
    return dropped === undefined ? [] : [{ section: "resources", name: path, fact: "unreadable", what }];
  });
}

/** Arguments that own subnets or nodes, or that decide in which account everything is. */
const MAKES_RESOURCES = /_subnets$|^secondary_cidr_blocks$|compute_config$|^assume_role|^profile$/;

const nameArgument = (change: TerraformEffect): string =>
  [blockOf(change).address, ...(change.group ? change.path.slice(0, 3) : change.path.slice(0, 1))].join(".");

/** The arguments that someone added by hand, that go, and whose effect no table tells. */
function findDroppedArguments({ terraform }: ClusterStep, { bases }: State): TerraformEffect[] {
  return terraform.filter(({ effect, loss, path, group, to, at }) => {
    const [argument] = group?.path ?? path;
    const isOurs = linesOf(bases.get(at.file) ?? "").some((line) => line.trimStart().split(" ")[0] === argument);
    return effect === "unknown" && !loss && argument !== undefined && to === undefined && !isOurs;
  });
}

export function warnOfDroppedArguments(step: ClusterStep, state: State): Located[] {
  const dropped = findDroppedArguments(step, state).filter(({ path }) => !MAKES_RESOURCES.test(path[0] ?? ""));
  return [...groupBy(dropped, nameArgument)].map(([name, [{ at }]]) =>
    located(
      at,
      `${name}, which was set by hand, is removed, and we cannot tell its effect`,
      "Read the plan before you apply it.",
    ),
  );
}

export function findLosses(step: ClusterStep, state: State): ClusterLoss[] {
  const inTerraform = step.terraform.flatMap((change) =>
    change.loss && !(change.loss.section === "resources" && isOursAndStateless(change, state)) ? change.loss : [],
  );
  const inArguments = findDroppedArguments(step, state).flatMap((change): Loss[] => {
    const name = nameArgument(change);
    const what = `${name}, which was set by hand, is removed: the next apply destroys or loses track of what it made`;
    return MAKES_RESOURCES.test(change.path[0] ?? "") ? [{ section: "resources", name, fact: "removed", what }] : [];
  });
  const losses = [
    ...inTerraform,
    ...inArguments,
    ...judgeFluxLosses(step.flux),
    ...findPrunedLosses(step),
    ...judgeUnreadFiles(step),
  ];
  return losses.map((loss) => ({ ...loss, cluster: step.key }));
}

/** After one of these, every group is gone too. */
const TAKES_ALL_GROUPS: Loss["fact"][] = ["terraform", "name", "region", "vpc", "zones"];

/** Each loss once, in the words of its first witness, and none that a larger one of the same cluster already says. */
export function listDestructions(all: ClusterLoss[]): Destruction[] {
  return [...groupBy(all, ({ cluster }) => cluster)].flatMap(([cluster, losses]) => {
    const whole = losses.filter(({ section }) => section === "cluster");
    const cause = whole.find(({ fact }) => fact === "removed" || fact === "terraform");
    const takesAll = whole.some(({ fact }) => TAKES_ALL_GROUPS.includes(fact));
    const isSaid = (loss: Loss): boolean => {
      if (cause?.fact === "removed" || (cause && loss.section !== "apps" && loss.section !== "nodePools"))
        return loss !== cause;
      if (loss.section === "nodeGroups" && loss.fact === "subnets" && whole.some(({ fact }) => fact === "subnets"))
        return true;
      return takesAll && (loss.fact === "subnets" || (loss.section === "cluster" && loss.fact === "role"));
    };
    const distinct = groupBy(
      losses.filter((loss) => !isSaid(loss)),
      ({ section, name, fact }) => `${section} ${name} ${fact}`,
    );
    return [...distinct.values()].map(([{ what }]) => ({ cluster, what }));
  });
}
