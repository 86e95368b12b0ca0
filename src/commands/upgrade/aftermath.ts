// What follows the control plane: pinned add-ons, and the nodes that only a person may drain.
import { listAt } from "../../base/data";
import { compareVersions, isBefore, minorOf } from "../../base/versions";
import { holdsDrift } from "../../model/cluster/disruption";
import { declareCluster } from "../../repository/declared/cluster";
import { isNodePool } from "../../repository/cluster/node-pools";
import { readAddons } from "../../repository/cluster/terraform-addons";
import { textOf } from "../../repository/terraform";
import { describeShortfall, findShortfall, listPinGroups, type Need } from "./pin-moves";
import { takeStep, type Way } from "./way";

const KUBE_PROXY = "kube-proxy";

async function listPinnedAddons({ state }: Way): Promise<[name: string, version: string][]> {
  const { found } = await state.cluster.terraform();
  return (found ? readAddons(found).addons : []).flatMap((addon) => {
    const version = textOf(addon.get("addon_version"));
    return addon.name && version ? [[addon.name, version]] : [];
  });
}

export async function moveAddons(way: Way): Promise<void> {
  const { from, to } = way.round;
  for (const [name, pinned] of await listPinnedAddons(way)) {
    const describeLag = (version: string): string | undefined =>
      name === KUBE_PROXY && isBefore(minorOf(version), to) ? `it is for Kubernetes ${minorOf(version)}` : undefined;
    const need: Need = {
      prefer: "oldest",
      lack: (members) => (version) =>
        describeLag(version.text) ??
        (members[0]?.listing.versions.some((one) => compareVersions(one, version) === 0)
          ? undefined
          : `EKS does not offer it for Kubernetes ${to}`),
    };
    const [pinGroup] = await listPinGroups(
      way,
      (pin) => pin.type === "addon" && pin.name === name && pin.source.kubernetes === to,
    );
    const skips = way.skipped.length;
    const shortfall = pinGroup && (await findShortfall(way, pinGroup, need));
    if (shortfall?.move) {
      takeStep(way, describeShortfall(shortfall));
      continue;
    }
    const isUntold = from !== to && (!pinGroup || way.skipped.length > skips);
    const lack =
      shortfall?.lack ?? describeLag(pinned) ?? (isUntold ? `only AWS tells whether it runs on ${to}` : undefined);
    if (!lack) continue;
    const reason = `${lack}; pin a version from \`aws eks describe-addon-versions --addon-name ${name} --kubernetes-version ${to}\``;
    takeStep(way, { step: { type: "addon", name, from: pinned, to: null, reason, appliedBy: "hand" } });
  }
}

export async function listDrains(way: Way): Promise<void> {
  const { repository, cluster } = way.state;
  const { from, to } = way.round;
  for (const { name, value } of (await declareCluster(repository, cluster)).objects.filter(isNodePool)) {
    if (!holdsDrift(listAt(value, "spec", "disruption", "budgets"))) continue;
    const reason =
      "its budgets keep Karpenter from replacing busy nodes; delete each drifted NodeClaim when its jobs have saved their work";
    takeStep(way, { step: { type: "manual", name: `node pool "${name}"`, from, to, reason, appliedBy: "hand" } });
  }
}
