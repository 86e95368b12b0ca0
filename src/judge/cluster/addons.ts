// Traps in which EKS add-ons a cluster has.
import { unique } from "../../base/data";
import { isBefore, minorOf } from "../../base/versions";
import { KARPENTER } from "../../model/apps/catalog";
import type { DescribedAddons } from "../../model/cluster/foundation";
import { DEFAULT_ADDONS, POD_IDENTITY_AGENT } from "../../model/facts/addons";
import { bindRule, type Verdict } from "./verdict";

export function* judgeAddons(addons: DescribedAddons, kubernetes: string | undefined): Generator<Verdict> {
  const users = unique(addons.podIdentityUsers);
  for (const { value: name, at } of addons.missing) {
    const remedy = addons.remedy?.(name) ?? "Turn it on again";
    const isAgent = name === POD_IDENTITY_AGENT;
    if (isAgent && users.length > 0) {
      const say = bindRule(users.includes(KARPENTER) ? "karpenter-credentials" : "addon-missing");
      const message = `${name} is off, but ${users.join(", ")} would get AWS credentials through Pod Identity`;
      yield say("gap", at, message, `${remedy}.`);
    } else {
      const message = `${name} is off: ${DEFAULT_ADDONS.get(name)?.lost}`;
      yield bindRule("addon-missing")(isAgent ? "caution" : "doubt", at, message, `${remedy} unless you replace it.`);
    }
  }
  for (const { name, value: version, at } of addons.versions) {
    if (name !== "kube-proxy" || !version.startsWith("v") || !kubernetes || minorOf(version) === kubernetes) continue;
    yield bindRule("addon-version")(
      isBefore(kubernetes, minorOf(version)) ? "failure" : "hazard",
      at,
      `kube-proxy ${version} is for Kubernetes ${minorOf(version)}, but the cluster runs ${kubernetes}`,
      `Pin a v${kubernetes} build, or leave the version to EKS.`,
    );
  }
}
