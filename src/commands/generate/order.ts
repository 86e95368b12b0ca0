// Which goes first when one change has a part for Terraform and a part for Flux.
import { isDeepStrictEqual } from "node:util";
import { listAt, textAt, unique } from "../../base/data";
import { located, type Located } from "../../base/located";
import { blockOf, detachesPolicy, kindOfBlock, type TerraformEffect } from "../../judge/effects/terraform";
import { KARPENTER } from "../../model/apps/catalog";
import type { Cluster } from "../../model/cluster/model";
import { DISCOVERY_TAG } from "../../model/facts/labels";
import { pairsOf } from "../../repository/change/pairs";
import type { Release } from "../../repository/flux/model";
import { textOf } from "../../repository/terraform";
import type { ClusterStep } from "./step";

/** What manifests name, or what their pods need before they start. */
const USED_BY_MANIFESTS = /^(karpenter|aws_(security_group|placement_group|eks_pod_identity_association))$/;

/** A node-only subnet matters to Flux only when some node class selects it. */
function isSelectedSubnet(change: TerraformEffect, { flux }: ClusterStep): boolean {
  const block = blockOf(change);
  const tag = block.type === "aws_subnet" ? textOf(block.get("tags", DISCOVERY_TAG)) : undefined;
  const terms = flux
    .flatMap((side) => side?.objects ?? [])
    .flatMap(({ value }) => listAt(value, "spec", "subnetSelectorTerms"));
  return tag !== undefined && terms.some((term) => textAt(term, "tags", DISCOVERY_TAG) === tag);
}

/** The releases that both states have, and in which something differs. */
function changedReleases({ flux: [before, after] }: ClusterStep, read: (release: Release) => unknown): string[] {
  return pairsOf(before?.releases ?? [], after?.releases ?? [], ({ object }) => object.id).flatMap(([old, now]) =>
    old && now && !isDeepStrictEqual(read(old), read(now)) ? now.name : [],
  );
}

/** Why Terraform must go first, and why Flux must. */
function findReasons(cluster: Cluster, step: ClusterStep): Record<"terraform" | "flux", string[]> {
  const used = step.terraform.filter(
    (change) =>
      (USED_BY_MANIFESTS.test(kindOfBlock(blockOf(change))) && !detachesPolicy(change)) ||
      isSelectedSubnet(change, step),
  );
  const addresses = (wanted: (change: TerraformEffect) => boolean): string =>
    unique(used.filter(wanted).map((change) => blockOf(change).address)).join(", ");
  const created = addresses(({ blocks: [old, now], effect }) => !old || (now !== undefined && effect === "destroys"));
  const destroyed = addresses(({ blocks: [, now] }) => !now);
  const upgrades = step.terraform.some((change) => !change.group && change.path[0] === "kubernetes_version");
  const movesKarpenter = changedReleases(step, ({ chart }) => chart?.version).includes(KARPENTER);
  // The controllers' own taints have a warning of their own.
  const tainted = step.terraform.flatMap(({ group, to }) =>
    group &&
    !cluster.controllers.nodeGroups.includes(group.name) &&
    to !== undefined &&
    /^(|taints)$/.test(group.path[0] ?? "")
      ? group.name
      : [],
  );
  const tolerating = changedReleases(step, ({ values }) => JSON.stringify(values).match(/"tolerations":\[.*?\]/g));
  return {
    terraform: created ? [`the manifests need ${created}`] : [],
    flux: [
      ...(destroyed ? [`${destroyed} can go only when no node or pod uses it`] : []),
      ...(upgrades && movesKarpenter ? ["the running Karpenter may not support the new Kubernetes"] : []),
      ...(tainted.length > 0 && tolerating.length > 0
        ? [`${tolerating.join(", ")} must tolerate the taints of ${unique(tainted).join(", ")}`]
        : []),
    ],
  };
}

export function orderWarnings(cluster: Cluster, step: ClusterStep): Located[] {
  if (!step.flux[0] || !step.flux[1]) return [];
  const { terraform, flux } = findReasons(cluster, step);
  const warn = (message: string, fix: string): Located[] => [
    located(cluster.at([]), `in cluster "${cluster.key}", ${message}`, fix),
  ];
  const [terraformFirst, fluxFirst] = [terraform, flux].map((reasons) => reasons.join(", and "));
  if (terraformFirst && fluxFirst) {
    const message = `Terraform goes first because ${terraformFirst}, but Flux goes first because ${fluxFirst}`;
    return warn(message, "Apply only what is new, with -target. Then merge, wait for Flux, and apply the rest.");
  }
  if (terraformFirst)
    return warn(`Terraform goes first, because ${terraformFirst}`, "Apply it from this branch, then merge.");
  return fluxFirst
    ? warn(`Flux goes first, because ${fluxFirst}`, "Merge, wait until Flux has applied it, then apply the Terraform.")
    : [];
}
