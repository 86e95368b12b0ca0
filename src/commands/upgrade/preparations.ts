// What must run before the control plane moves: Karpenter, Flux and charts that support both minors, and pools' AMIs.
import { unique } from "../../base/data";
import { located } from "../../base/located";
import { isBefore } from "../../base/versions";
import { firstFluxFor, fluxSupports } from "../../model/facts/flux-support";
import { findMissedRelease, suggestRelease, type ImageFamily } from "../../model/facts/images";
import { firstKarpenterFor, MANDATORY_STOPS, supportsKubernetes } from "../../model/facts/karpenter";
import { isGroupRelease, isImageFamily } from "../../repository/pins/ami";
import type { Pin } from "../../repository/pins/pin";
import { kubernetesObjection } from "../bump/choose/choose";
import { isKarpenter } from "../bump/choose/karpenter";
import { describeGroup } from "../bump/choose/pin-groups";
import type { RuleId } from "../check";
import {
  describeShortfall,
  findShortfall,
  findTabledShortfall,
  forEachGroup,
  listPinGroups,
  type Shortfall,
} from "./pin-moves";
import { addBlocker, takeStep, type Way } from "./way";

/** Without a version to go to, `check` would find the same lack in the upgraded cluster, and not tell the obstacle. */
function takeOrBlock(
  way: Way,
  shortfall: Shortfall,
  rules: [blocker: RuleId | "chart-kubernetes", check: RuleId],
  least?: string,
): void {
  const { pinGroup, lack, move, obstacle } = shortfall;
  if (move || least) takeStep(way, describeShortfall(shortfall, least));
  if (move) return;
  const { name, oldest, pins } = pinGroup;
  const fix = `Update it by hand${least ? ` to ${least} or later` : ", or remove it"}: ${obstacle}.`;
  addBlocker(way, rules[0], located(oldest.slot, `${name} ${oldest.version.text}: ${lack}`, fix));
  way.covered.push(...pins.map(({ file }) => ({ rule: rules[1], file })));
}

/** The module grants the controller its IAM permissions, so it goes first. */
async function prepareModule(way: Way, { move }: Shortfall): Promise<boolean> {
  const needs = move?.pins[0]?.needs ?? [];
  const [least] = needs.map(({ version }) => version).sort((a, b) => (isBefore(a, b) ? 1 : -1));
  const isNeeded = (pin: Pin): boolean => needs.some(({ file, line }) => pin.file === file && pin.line === line);
  const [module] = least ? await listPinGroups(way, isNeeded) : [];
  if (!least || !module) return false;
  const lack = `it does not grant the IAM permissions that Karpenter ${move?.to.text} uses`;
  const shortfall = await findTabledShortfall(way, module, (version) => (isBefore(version, least) ? lack : undefined));
  if (shortfall) takeStep(way, describeShortfall(shortfall, least));
  return shortfall?.move !== undefined;
}

export async function prepareKarpenter(way: Way): Promise<void> {
  const { to } = way.round;
  const least = firstKarpenterFor(to);
  const stops = MANDATORY_STOPS.filter(({ before }) => least && !isBefore(least, before));
  const needs: [least: string | undefined, lackOf: (version: string) => string | undefined][] = [
    ...stops.map(({ from, why }): (typeof needs)[number] => [
      from,
      (version) => (isBefore(version, from) ? `it must stop at this release first: ${why}` : undefined),
    ]),
    [
      least,
      (version) =>
        supportsKubernetes(version, to) === false || isBefore(version, "0.37.0")
          ? `it does not support Kubernetes ${to}`
          : undefined,
    ],
  ];
  for (const [version, lackOf] of needs) {
    const find = async (): Promise<Shortfall | undefined> => {
      const [pinGroup] = await listPinGroups(way, isKarpenter);
      return pinGroup && findTabledShortfall(way, pinGroup, lackOf);
    };
    const first = await find();
    const shortfall = first && (await prepareModule(way, first)) ? await find() : first;
    if (shortfall) takeOrBlock(way, shortfall, ["karpenter-kubernetes", "karpenter-kubernetes"], version);
  }
}

export async function prepareFlux(way: Way): Promise<void> {
  const { to } = way.round;
  const least = firstFluxFor(to);
  const [pinGroup] = await listPinGroups(way, ({ type }) => type === "flux");
  if (!pinGroup) {
    const { root } = way.state.cluster;
    const { skipped } = await way.state.inventory();
    const unread = skipped.find(({ type, roots }) => type === "flux" && roots.includes(root.path));
    const cause = unread ? `${unread.file}:${unread.line}: ${unread.reason}` : "the repository pins no version of it";
    const reason = `${cause}; see that the cluster runs ${least ?? "a release for it"} or later before Kubernetes ${to}`;
    way.skipped.push({ name: "Flux", reason, code: unread?.code ?? "unpinned" });
    return;
  }
  // A Flux that is ahead of the cluster is no obstacle, since the upgrade brings them closer.
  const isBehind = (version: string): boolean =>
    least ? isBefore(version, least) : fluxSupports(version, to) === false;
  const lackOf = (version: string): string | undefined =>
    isBehind(version) ? `it does not support Kubernetes ${to}` : undefined;
  const shortfall = await findTabledShortfall(way, pinGroup, lackOf);
  if (shortfall) takeStep(way, describeShortfall(shortfall, least));
}

export function prepareCharts(way: Way): Promise<void> {
  const { to } = way.round;
  return forEachGroup(
    way,
    (pin) => pin.type === "chart" && !isKarpenter(pin),
    async (pinGroup) => {
      const shortfall = await findShortfall(way, pinGroup, {
        prefer: "oldest",
        lack: (members) => async (version) =>
          (await kubernetesObjection(members, [to])(version))?.replace(", and the cluster runs", ", which excludes"),
      });
      if (shortfall) takeOrBlock(way, shortfall, ["chart-kubernetes", "render-failed"]);
    },
  );
}

/** The newest release is taken, so that one roll of the nodes serves every round. One step moves all of a family's pools. */
export async function preparePoolImages(way: Way): Promise<void> {
  const { to } = way.round;
  const isPoolImage = (pin: Pin): boolean => pin.type === "ami" && !isGroupRelease(pin);
  const pinGroups = await listPinGroups(way, isPoolImage);
  for (const family of unique(pinGroups.map(({ name }) => name)).filter(isImageFamily)) {
    const isTooOld = (pin: Pin): boolean =>
      isPoolImage(pin) && pin.name === family && findMissedRelease(family, pin.version.text, to) !== undefined;
    const pins = (await listPinGroups(way, isTooOld)).flatMap((group) => group.pins);
    if (pins.length === 0) continue;
    const ceiling = await findPredecessorImage(way, family);
    const lackOf = (version: string): string | undefined => {
      if (findMissedRelease(family, version, to)) return `it has no image for Kubernetes ${to}`;
      return ceiling && isBefore(ceiling, version) ? "the predecessor does not run it" : undefined;
    };
    const shortfall = await findTabledShortfall(way, describeGroup(pins), lackOf, "newest");
    if (shortfall) takeOrBlock(way, shortfall, ["node-ami", "node-ami"], suggestRelease(family, to));
  }
}

/** A promoted cluster gets no newer image than its predecessor runs, where that one serves the upgrade. */
async function findPredecessorImage({ state, round }: Way, family: ImageFamily): Promise<string | undefined> {
  const predecessor = state.cluster.config?.settings.promote?.from;
  const { pins } = await state.inventory();
  return pins
    .filter((pin) => predecessor && pin.cluster === predecessor && pin.name === family && !isGroupRelease(pin))
    .map(({ version }) => version.text)
    .find((version) => !findMissedRelease(family, version, round.to));
}
