import { unmetIamNeeds, type IamNeed } from "../../model/facts/karpenter";
import type { Release } from "../../repository/flux/model";
import { isNodeClass } from "../../repository/cluster/node-pools";
import type { Position } from "../../base/located";
import {
  clusterNameOf,
  eksCalls,
  textOf,
  truthOf,
  type ClusterTerraform,
  type Instance,
  newestAllowed,
} from "../../repository/terraform";
import { dig, textAt, unique } from "../../base/data";
import type { Severity } from "../findings/catalog";
import { exactVersion, releasesOf } from "../subject/karpenter";
import { allObjects, type Placed } from "../subject/layout";
import type { Report, Rules, Subject } from "../subject/rule";
import { discoveryTags } from "./karpenter-discovery";
import { findAssociation, podIdentity, usesIrsa } from "./karpenter-identity";
import { compareReleases } from "../../base/versions";

const RULE = "karpenter-terraform-mismatch";

/** A name in a manifest, and what the Terraform calls the same thing. */
interface Pair {
  what: string;
  found: string | undefined;
  at: Position;
  wanted: string | undefined;
  source: Position;
  severity?: Severity;
}

function compare({ what, found, at, wanted, source, severity }: Pair, report: Report): void {
  if (found === undefined || found === wanted || found.includes("${")) return;
  if (wanted === undefined) return report.skip(RULE, `only \`terraform plan\` can tell what ${what} should be`);
  const message = `${what} is ${found ? `"${found}"` : "not set"}, but the Terraform has "${wanted}"`;
  report.find(RULE, at, message, `Use "${wanted}" here, or change ${source.file}:${source.line}.`, severity);
}

/** The module's default for the queue's and the node role's name. */
function defaultName(module: Instance): string | undefined {
  const cluster = textOf(module.get("cluster_name"));
  return cluster && `Karpenter-${cluster}`;
}

function serviceAccountOf({ rendered }: Subject, release: Release): string | undefined {
  const controller = rendered.find((one) => one.release === release)?.objects.find(({ kind }) => kind === "Deployment");
  const written = textAt(release.values, "serviceAccount", "name");
  const renamed = dig(release.values, "fullnameOverride") ?? dig(release.values, "nameOverride");
  const derived = !renamed && release.releaseName.includes("karpenter") ? release.releaseName : undefined;
  return textAt(controller?.value, "spec", "template", "spec", "serviceAccountName") ?? (written || derived);
}

function releaseNames(
  subject: Subject,
  release: Release,
  terraform: ClusterTerraform,
  module: Instance | undefined,
): Pair[] {
  const { eks } = terraform;
  const { object, values, partialValues } = release;
  const setting = (key: string, variable: string): Pick<Pair, "what" | "found" | "at"> => {
    const elsewhere =
      partialValues ||
      dig(values, "settings", "aws") ||
      JSON.stringify(dig(values, "controller") ?? "").match(`${variable}|envFrom`);
    const found = textAt(values, "settings", key) ?? (elsewhere ? undefined : "");
    return { what: `Karpenter's settings.${key}`, found, at: object.at(["spec", "values", "settings", key]) };
  };
  const cluster = { ...setting("clusterName", "CLUSTER_NAME"), wanted: clusterNameOf(eks), source: eks.at("name") };
  if (!module) return [cluster];
  const pairs: Pair[] = [cluster];
  if (module.get("enable_spot_termination") !== false) {
    const wanted = textOf(module.get("queue_name") ?? defaultName(module));
    const queue = setting("interruptionQueue", "INTERRUPTION_QUEUE");
    // Karpenter runs without a queue, and the module makes one unless told not to.
    const severity = queue.found === "" && module.get("queue_name") === undefined ? "warning" : "error";
    pairs.push({ ...queue, wanted, source: module.at("queue_name"), severity });
  }
  const serviceAccount = partialValues ? undefined : serviceAccountOf(subject, release);
  const association = findAssociation(terraform, module, release.targetNamespace, serviceAccount);
  if (!association || usesIrsa(release)) return pairs;
  const moved = dig(object.value, "spec", "targetNamespace") !== undefined;
  return pairs.concat(
    {
      what: "the namespace of Karpenter's service account",
      found: release.targetNamespace,
      at: object.at(moved ? ["spec", "targetNamespace"] : ["metadata", "namespace"]),
      wanted: association.namespace,
      source: association.at("namespace"),
    },
    {
      what: "Karpenter's service account",
      found: serviceAccount,
      at: object.at(["spec", "values", "serviceAccount", "name"]),
      wanted: association.serviceAccount,
      source: association.at("service_account"),
    },
  );
}

/** The Terraform may make, or let in, more node roles than the module's. */
function knowsRole({ root, eks }: ClusterTerraform, role: string): boolean {
  const made = root.instances.some((one) => one.type === "aws_iam_role" && one.get("name") === role);
  return made || JSON.stringify(eks.get("access_entries") ?? "").includes(`/${role}"`);
}

function nodeRole(nodeClass: Placed, module: Instance, terraform: ClusterTerraform, report: Report): void {
  const found = textAt(nodeClass.value, "spec", "role");
  if (found === undefined || module.get("create_node_iam_role") === false || knowsRole(terraform, found)) return;
  const at = nodeClass.at(["spec", "role"]);
  const name = textOf(module.get("node_iam_role_name") ?? defaultName(module));
  const source = module.at("node_iam_role_name");
  const what = `the role of ${nodeClass.id}`;
  const exact = truthOf(module.get("node_iam_role_use_name_prefix") ?? true) === false;
  if (exact || !name) return compare({ what, found, at, wanted: name, source }, report);
  // Someone may have pasted the generated name after an apply.
  if (found.startsWith(`${name}-`) || found.includes("${")) return;
  const fix = `Set \`node_iam_role_use_name_prefix = false\` at ${source.file}:${source.line}, and use "${name}" here.`;
  report.find(RULE, at, `${what} is "${found}", but the Terraform's is "${name}-" with a random ending`, fix);
}

function oldModule(version: string, module: Instance, classes: Placed[], release: Release, report: Report): void {
  const newest = newestAllowed(module);
  if (!newest || module.get("create_iam_role") === false) return;
  const uses = (field: string): boolean => classes.some(({ value }) => dig(value, "spec", field) !== undefined);
  const applies: Record<IamNeed["when"], boolean> = {
    always: true,
    reservations: uses("capacityReservationSelectorTerms"),
    "interruptible-reservations": false,
    "placement-groups": uses("placementGroupSelector"),
    "zonal-shift": dig(release.values, "settings", "enableZonalShift") === true,
  };
  const statements = JSON.stringify(module.get("iam_policy_statements") ?? "");
  const needs = unmetIamNeeds(version, newest).filter(
    ({ when, permission }) => applies[when] && !statements.includes(permission),
  );
  const enough = needs
    .map((need) => need.module)
    .sort(compareReleases)
    .at(-1);
  if (!enough) return;
  const extended = ["iam_policy_statements", "iam_role_policies"].some((name) => module.get(name) !== undefined);
  report.find(
    "karpenter-module-old",
    module.at("version"),
    `Karpenter ${version} needs what this version of the module does not grant: ${unique(needs.map(({ permission }) => permission)).join(", ")}`,
    `Raise the module to ${enough} or later, and apply it before Karpenter upgrades.`,
    extended ? "warning" : undefined,
  );
}

export const karpenterTerraformRules: Rules = (subject, report) => {
  const [release] = releasesOf(subject, "karpenter");
  if (!release) return;
  if (!subject.terraform)
    return report.skip(RULE, `no Terraform here is known to make cluster "${subject.cluster.name}"`);
  const { root, eks } = subject.terraform;
  const modules = eksCalls(root, "karpenter");
  const name = clusterNameOf(eks);
  const module =
    modules.length === 1 && eksCalls(root).length === 1
      ? modules[0]
      : modules.find((one) => name && one.get("cluster_name") === name);
  const classes = allObjects(subject).filter(isNodeClass);
  for (const pair of releaseNames(subject, release, subject.terraform, module)) compare(pair, report);
  discoveryTags(subject.terraform, classes, report);
  if (!module) return;
  podIdentity(subject, release, module, report);
  for (const nodeClass of classes) nodeRole(nodeClass, module, subject.terraform, report);
  const version = exactVersion(subject, release);
  if (version) oldModule(version, module, classes, release, report);
};
