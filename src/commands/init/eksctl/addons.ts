import { parseValues } from "../../../repository/flux/parse";
import { OPTIONAL, type Draft } from "./draft";
import { takeIf, type Field } from "./field";

/** The add-ons to which the Terraform gives a role: the policy in it, and eksctl's own name for that policy. */
const ROLES = new Map([
  ["vpc-cni", { policy: "/AmazonEKS_CNI_Policy", wellKnown: "" }],
  ["aws-ebs-csi-driver", { policy: "/AmazonEBSCSIDriverPolicy", wellKnown: "ebsCSIController" }],
  ["aws-efs-csi-driver", { policy: "/AmazonEFSCSIDriverPolicy", wellKnown: "efsCSIController" }],
]);

const INSTALLED_BY_EKSCTL = ["vpc-cni", "coredns", "kube-proxy"];

function importIdentity(name: string, field: Field, addon: Draft): void {
  const [role, known] = [field.get("serviceAccountRoleARN"), ROLES.get(name)];
  const podIdentity = field.get("useDefaultPodIdentityAssociations");
  takeIf(podIdentity, false);
  if (role.text()) {
    addon.set("identity", "irsa");
    addon.text("roleArn", role);
    addon.note("An add-on's roleArn must trust the new cluster's OIDC provider. Remove it to have a role created.");
  } else if (known && podIdentity.flag()) addon.set("identity", "pod-identity", podIdentity);
  for (const policy of field.get("attachPolicyARNs").items())
    if (known && policy.text()?.endsWith(known.policy)) policy.take();
  for (const policy of field.get("wellKnownPolicies").entries()) takeIf(policy, policy.key === known?.wellKnown);
}

function importAddon(name: string, field: Field, addon: Draft): void {
  const version = field.get("version");
  addon.set("version", version.text()?.replace(/^(?=\d)/, "v") || undefined, version, OPTIONAL);
  importIdentity(name, field, addon);
  const configuration = field.get("configurationValues");
  if (!configuration.text()) return;
  const values = parseValues(configuration.text() ?? "");
  if (!values) throw configuration.refusal("is not a map in JSON or YAML", "Correct it.");
  addon.set("configuration", values, configuration);
}

export function importAddons(root: Field, cluster: Draft): void {
  const addons = cluster.within("addons");
  const names = new Set<string>();
  for (const field of root.get("addons").items()) {
    const name = field.get("name").text();
    if (!name) throw field.refusal("has no name", "Add one.");
    if (names.has(name)) throw field.get("name").refusal("repeats an earlier add-on", "Keep one of the two.");
    names.add(name);
    importAddon(name, field, addons.open(name, field.get("name")));
  }
  const disabled = root.get("addonsConfig", "disableDefaultAddons");
  disabled.take();
  for (const name of INSTALLED_BY_EKSCTL) if (disabled.flag() && !names.has(name)) addons.set(name, false, disabled);
}
