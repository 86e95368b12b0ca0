// What Karpenter's charts do not say about themselves, applied to an update.
import { unique } from "../../../base/data";
import { ceilingOf, isBefore, minorOf } from "../../../base/versions";
import { judgeKarpenterVersion } from "../../../judge/cluster/karpenter-version";
import { WEIGHTS } from "../../../judge/cluster/verdict";
import {
  isAwsKarpenter,
  KARPENTER_CHARTS,
  KARPENTER_SINCE,
  MANDATORY_STOPS,
  NEWEST_KARPENTER_MINOR,
  unmetIamNeeds,
  upgradeNotes,
  type IamNeed,
} from "../../../model/facts/karpenter";
import { isUnread, listWithRanges, type FoundPins, type Pin } from "../../../repository/pins/pin";
import type { Note } from "./datasource";
import type { Objection } from "./objection";

export const KARPENTER = "karpenter";
const GUIDE = "https://karpenter.sh/docs/upgrading/upgrade-guide/";

/** Pins that move together, and the one of them on the lowest version. */
interface MovingPins {
  cluster: string | null;
  pins: Pin[];
  oldest: Pin;
}

export const isKarpenter = ({ source }: Pin): boolean =>
  source.type === "chart" && isAwsKarpenter(source.name, source.repository);

/** A version is held for whatever `check` would call an error in it. */
export function karpenterObjections(
  pinGroup: MovingPins,
  { skipped }: FoundPins,
  kubernetesVersion?: string,
): Objection[] {
  if (!pinGroup.pins.some(isKarpenter)) return [];
  const from = pinGroup.oldest.version.text;
  const roots = pinGroup.pins.flatMap((pin) => pin.roots);
  const stuck = skipped.find(
    (skip) =>
      skip.type === "chart" &&
      KARPENTER_CHARTS.includes(skip.name) &&
      !skip.inert &&
      !pinGroup.pins.some(({ name }) => name === skip.name) &&
      skip.cluster === pinGroup.cluster &&
      (skip.cluster !== null || isUnread(skip) || skip.roots.some((root) => roots.includes(root))),
  );
  return [
    () => stuck && `${stuck.name} at ${stuck.file}:${stuck.line} cannot move with it: ${stuck.reason}`,
    ({ text }) => {
      const stop = MANDATORY_STOPS.find((one) => isBefore(from, one.from) && !isBefore(text, one.before));
      return stop && `Karpenter must first stop at a release from ${stop.from} and below ${stop.before}: ${stop.why}`;
    },
    ({ text }) => {
      // Pools only ever need a newer Karpenter, so none objects to an update.
      const verdicts = judgeKarpenterVersion(
        { kubernetesVersion, nodePools: [] },
        { version: text, at: pinGroup.oldest.slot },
      );
      return [...verdicts].find(({ severity }) => WEIGHTS[severity].foreign === "error")?.reason;
    },
  ];
}

function listed(needs: IamNeed[]): string {
  return needs
    .map(({ permission, when }) =>
      when === "always" ? permission : `${permission} (only with ${when.replaceAll("-", " ")})`,
    )
    .join("; ");
}

function iamNotes({ cluster, oldest }: MovingPins, to: string, found: FoundPins): Note[] {
  const modules = listWithRanges(found).filter(
    (pin) => pin.cluster === cluster && pin.submodule === "modules/karpenter",
  );
  const findCeiling = ({ slot }: Pin): string => ceilingOf(slot.text) ?? slot.text;
  const module = modules.find((one) => !modules.some((other) => isBefore(findCeiling(other), findCeiling(one))));
  const needs = module
    ? unmetIamNeeds(to, findCeiling(module))
    : unmetIamNeeds(to, "0").filter(({ since }) => isBefore(oldest.version.text, since));
  if (needs.length === 0) return [];
  const level = needs.some(({ when }) => when === "always") ? "step" : "risk";
  if (!module)
    return [{ level, text: `Update the controller's IAM policy first. Karpenter ${to} needs: ${listed(needs)}.` }];
  const wanted = needs.map((need) => need.module).reduce((a, b) => (isBefore(a, b) ? b : a));
  const text =
    `Apply Terraform first, with ${module.name} ${wanted} or later: ${module.file} is on ${module.slot.text}, ` +
    `which does not grant what Karpenter ${to} needs: ${listed(needs)}.`;
  return [{ level, text }];
}

/** `check` asks for the annotation from the first version that can take it. */
function keptCrdNotes({ pins }: MovingPins, to: string): Note[] {
  const { keptCrds } = KARPENTER_SINCE;
  const couldNotKeep = pins.some(
    (pin) => isKarpenter(pin) && pin.name !== KARPENTER && isBefore(pin.version.text, keptCrds),
  );
  if (!couldNotKeep || isBefore(to, keptCrds)) return [];
  const text =
    `From ${keptCrds}, karpenter-crd can keep its CRDs, and so every node, when it is uninstalled. Give it the value ` +
    "additionalAnnotations: {helm.sh/resource-policy: keep}; without that, check reports an error.";
  return [{ level: "step", text }];
}

export function karpenterNotes(pinGroup: MovingPins, to: string, findings: FoundPins): Note[] {
  const charts = unique(pinGroup.pins.filter(isKarpenter).map(({ name }) => name));
  if (charts.length === 0) return [];
  const notes = [...iamNotes(pinGroup, to, findings), ...keptCrdNotes(pinGroup, to)];
  for (const { version, review, steps } of upgradeNotes(pinGroup.oldest.version.text, to)) {
    const level = review ? "step" : "info";
    notes.push({ level, text: `Karpenter ${minorOf(version)}: ${steps.join(" ")}`, url: GUIDE });
  }
  if (isBefore(NEWEST_KARPENTER_MINOR, minorOf(to)) && minorOf(to) !== minorOf(pinGroup.oldest.version.text)) {
    const text = `This build knows Karpenter up to ${NEWEST_KARPENTER_MINOR}. Read the upgrade guide for the IAM needs and Kubernetes support of ${minorOf(to)}.`;
    notes.push({ level: "step", text, url: GUIDE });
  }
  if (charts.length === 1 && charts[0] === KARPENTER) {
    notes.push({
      level: "risk",
      text: "No karpenter-crd release moves with this. Helm alone never upgrades the CRDs.",
    });
  }
  return notes;
}
