// Karpenter's policy holds the cluster's name and the region so often that it can pass IAM's limit.
import { isBefore } from "../../base/versions";
import { RANDOM_ENDING } from "../../model/facts/aws-names";
import { KARPENTER_POLICY_SIZES, LARGEST_MANAGED_POLICY, QUEUE_STATEMENT_SIZE } from "../../model/facts/eks-module";
import { partitionOf } from "../../model/facts/regions";
import { listKarpenterModules, readRegion, readSwitch } from "../../repository/cluster/terraform-module";
import type { ModuleInputs } from "../../repository/cluster/terraform-module";
import { textOf } from "../../repository/terraform";
import { bindRule, type Verdict } from "../cluster/verdict";
import type { Site } from "./site";

/** A name that is unknown counts as empty, and the user's own statements as none, so the policy is at least this long. */
function measurePolicy(module: ModuleInputs, region: string): number {
  const sizes = KARPENTER_POLICY_SIZES.find(({ since }) => !isBefore(module.version, since));
  const cluster = textOf(module.get("cluster_name"));
  if (!sizes || cluster === undefined || module.get("ami_id_ssm_parameter_arns") !== undefined) return 0;
  const measureName = (input: string): number => textOf(module.get(input) ?? `Karpenter-${cluster}`)?.length ?? 0;
  const place = region.length + partitionOf(region).length;
  const ending = readSwitch(module, "node_iam_role_use_name_prefix", true) ? RANDOM_ENDING + 1 : 0;
  const role = readSwitch(module, "create_node_iam_role", true) ? measureName("node_iam_role_name") + ending : 0;
  const queue = readSwitch(module, "enable_spot_termination", true)
    ? measureName("queue_name")
    : -QUEUE_STATEMENT_SIZE - place;
  return sizes.bare + sizes.clusters * cluster.length + sizes.regions * place + role + queue;
}

export function* judgePolicySize({ terraform }: Site): Generator<Verdict> {
  for (const module of listKarpenterModules(terraform)) {
    if (!readSwitch(module, "create_iam_role", true) || readSwitch(module, "enable_inline_policy", false) !== false)
      continue;
    // No region has a shorter name than this one.
    const size = measurePolicy(module, textOf(module.get("region")) ?? readRegion(terraform) ?? "us-east-1");
    if (size <= LARGEST_MANAGED_POLICY) continue;
    yield bindRule("terraform-input")(
      // A range of versions may be installed at an older one, whose policy is shorter.
      module.version.endsWith("99999") ? "gap" : "failure",
      module.at("enable_inline_policy"),
      `Karpenter's policy would have at least ${size} characters, and IAM allows a managed one ${LARGEST_MANAGED_POLICY}`,
      "Set `enable_inline_policy = true`, which the module has from 21.8.",
    );
  }
}
