// How a node group's instances are launched. None of it applies to a cluster that is already running.
import { DEFAULT_OF_EKSCTL, OPTIONAL, type Draft } from "./draft";
import { takeIf, type Field } from "./field";

/** The Terraform gives these to every node role, or to the CNI's own. */
const STANDARD_POLICY =
  /:aws:policy\/(?:AmazonEKSWorkerNodePolicy|AmazonEKS_CNI_Policy|AmazonEC2ContainerRegistry(?:Read|Pull)Only)$/;

function importTemplateSettings(field: Field, group: Draft): void {
  if (field.get("volumeSize").value === undefined) group.set("volumeSize", 80, undefined, DEFAULT_OF_EKSCTL);
  group.number("volumeSize", field.get("volumeSize"), OPTIONAL);
  group.text("volumeType", field.get("volumeType"), OPTIONAL);
  group.number("volumeIops", field.get("volumeIOPS"), OPTIONAL);
  group.number("volumeThroughput", field.get("volumeThroughput"), OPTIONAL);
  group.text("placementGroup", field.get("placement", "groupName"));
  group.text(
    "capacityReservation",
    field.get("capacityReservation", "capacityReservationTarget", "capacityReservationID"),
  );
  group.list("preBootstrapCommands", field.get("preBootstrapCommands"));
  for (const key of ["volumeEncrypted", "disableIMDSv1", "disablePodIMDS"]) takeIf(field.get(key), true);
}

function importLaunchTemplate(field: Field, group: Draft): void {
  const [template, version] = [group.within("launchTemplate"), field.get("launchTemplate", "version")];
  template.text("id", field.get("launchTemplate", "id"));
  if (/^\d+$/.test(version.text() ?? "")) template.number("version", version);
  else if (version.text() === "$Default") version.take();
  else if (version.value) version.leave("only a version's number is taken, so the template's default version is used");
}

function importIam(iam: Field, group: Draft): void {
  for (const policy of iam.get("attachPolicyARNs").items()) {
    if (STANDARD_POLICY.test(policy.text() ?? "")) policy.take();
    else group.text("iamPolicies", policy, { item: true, optional: true });
  }
  for (const policy of iam.get("withAddonPolicies").entries()) takeIf(policy, false);
}

export function importMachines(field: Field, group: Draft): void {
  if (field.get("launchTemplate", "id").value) importLaunchTemplate(field, group);
  else importTemplateSettings(field, group);
  group.text("amiVersion", field.get("releaseVersion"), OPTIONAL);
  group.map("tags", field.get("tags"));
  importIam(field.get("iam"), group);
  for (const key of ["maxUnavailable", "maxUnavailablePercentage"]) {
    group.within("update").number(key, field.get("updateConfig", key), OPTIONAL);
  }
  group.flag("repair", field.get("nodeRepairConfig", "enabled"));
  // eksctl installs no key for a group that forbids SSH, whatever else the block says.
  if (field.get("ssh", "allow").flag() === false && field.get("ssh").entries().length === 1) field.get("ssh").take();
  takeIf(field.get("privateNetworking"), true);
  if (!field.get("privateNetworking").flag()) {
    group.note("Every node is in a private subnet. eksctl uses public ones for a group without privateNetworking.");
  }
}
