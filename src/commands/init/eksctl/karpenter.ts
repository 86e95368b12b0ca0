import { KARPENTER_SINCE } from "../../../model/facts/karpenter";
import { DISCOVERY_TAG } from "../../../model/facts/labels";
import { OPTIONAL, type Draft } from "./draft";
import { takeIf, type Field } from "./field";
import { isBefore } from "../../../base/versions";

const GUIDE = "docs/adopting.md in gitops-init";

/** Flux takes over the release that eksctl installed, so every name must be the one that eksctl chose. */
function adopt(root: Field, cluster: Draft, name: string): void {
  const field = root.get("karpenter");
  const [app, names] = [cluster.within("apps", "karpenter"), cluster.within("karpenter")];
  app.set("namespace", "karpenter", undefined, { comment: "where eksctl installed it" });
  const [queue, chartOwnsAccount] = [field.get("withSpotInterruptionQueue"), field.get("createServiceAccount")];
  chartOwnsAccount.take();
  queue.take();
  if (chartOwnsAccount.flag()) {
    cluster.note(
      `Before you bootstrap Flux, set karpenter.serviceAccountRole to the ARN of the role eksctl-${name}-iamservice-role, or Karpenter loses its permissions.`,
    );
  } else
    app
      .within("values", "serviceAccount")
      .set("create", false, undefined, { comment: "eksctl made it, with its IAM role" });
  names.set("nodeRole", `eksctl-KarpenterNodeRole-${name}`, undefined, OPTIONAL);
  if (queue.flag()) names.set("interruptionQueue", name, queue);
  const tag = root
    .get("metadata", "tags")
    .entries()
    .find(({ key }) => key === DISCOVERY_TAG);
  for (const selector of ["subnetSelector", "securityGroupSelector"])
    if (tag) names.within(selector).text(DISCOVERY_TAG, tag);
  cluster.note(`Flux takes over the running Karpenter. Follow ${GUIDE} first.`);
}

export function importKarpenter(root: Field, cluster: Draft, name: string): void {
  const [field, apps] = [root.get("karpenter"), cluster.within("apps")];
  const typed = field.get("version");
  const version = typed.text()?.replace(/^v/, "");
  const isTooOld = version !== undefined && isBefore(version, KARPENTER_SINCE.keptCrds);
  if (!version)
    return apps.set("karpenter", false, undefined, { comment: "the eksctl file has none; remove this line to add it" });
  if (cluster.existing && isTooOld) {
    field.leave(`Karpenter before ${KARPENTER_SINCE.keptCrds} must be upgraded with Helm first, as ${GUIDE} shows`);
    return apps.set("karpenter", false, undefined, { comment: "until the running one is upgraded" });
  }
  if (isTooOld)
    typed.leave(`only Karpenter ${KARPENTER_SINCE.keptCrds} and later is generated, so the cluster gets a current one`);
  else apps.within("karpenter").set("version", version, typed, { optional: !cluster.existing });
  if (cluster.existing) return adopt(root, cluster, name);
  field.get("createServiceAccount").take();
  takeIf(field.get("withSpotInterruptionQueue"), true);
  cluster.note(
    "Karpenter gets the built-in node pool `general`. An eksctl file holds no pools, so add yours under nodePools.",
  );
}
