// Traps in a node's image.
import type { Position } from "../../base/located";
import { isBefore, minorOf } from "../../base/versions";
import {
  describeNodeSet,
  type DescribedGroup,
  type DescribedNodeSet,
  type DescribedPool,
} from "../../model/cluster/node-set";
import {
  AL2023_DRIVER_SINCE,
  findMissedRelease,
  GROUP_RELEASE_EXAMPLES,
  LAST_AL2_KUBERNETES,
  suggestRelease,
  type ImageFamily,
} from "../../model/facts/images";
import { familyOf, familyTraits, instanceType, isMac } from "../../model/facts/instance-types";
import { listNamedTypes, locateType } from "./named-types";
import { bindRule, bindVerdicts, isWritten, type Verdict } from "./verdict";

const RELEASE_PATTERNS: Record<DescribedNodeSet["kind"], Record<ImageFamily, RegExp>> = {
  nodeGroup: { al2023: /^1\.\d+\.\d+-(\d{8})$/, bottlerocket: /^(\d+\.\d+\.\d+)-\w+$/ },
  nodePool: { al2023: /^v(\d{8})$/, bottlerocket: /^v?(\d+\.\d+\.\d+)$/ },
};

const findFamily = ({ amiFamily }: DescribedNodeSet): ImageFamily | undefined =>
  amiFamily === "al2023" || amiFamily === "bottlerocket" ? amiFamily : undefined;

/** The day or the version in a set's pinned release, if that is well formed. */
function readRelease({ kind, amiVersion = "" }: DescribedNodeSet, family: ImageFamily): string | undefined {
  return RELEASE_PATTERNS[kind][family].exec(amiVersion)?.[1];
}

const describeMissingImage = ({ amiFamily, amiVersion }: DescribedNodeSet, kubernetes: string): string =>
  `${amiFamily} ${amiVersion} is too old to have an image for Kubernetes ${kubernetes}`;

export function* judgeGroupRelease(group: DescribedGroup): Generator<Verdict> {
  const { amiVersion, kubernetesVersion: kubernetes } = group;
  const family = findFamily(group);
  if (!group.owned || !amiVersion || !family) return;
  const severity = group.followsLatestAmi === false ? "failure" : "hazard";
  const say = (message: string, fix: string): Verdict =>
    bindVerdicts("node-ami", group)(severity, "amiVersion", message, fix);
  const release = readRelease(group, family);
  if (!release) {
    const fix = `Write one like ${GROUP_RELEASE_EXAMPLES[family]}, for the cluster's Kubernetes version.`;
    yield say(`${amiVersion} is not a node group's release version`, fix);
  } else if (family === "al2023" && kubernetes && minorOf(amiVersion) !== kubernetes) {
    const message = `${amiVersion} is an image for Kubernetes ${minorOf(amiVersion)}, but the cluster runs ${kubernetes}`;
    yield say(message, `Use a ${kubernetes} release.`);
  } else if (kubernetes) {
    const first = findMissedRelease(family, release, kubernetes);
    if (first)
      yield say(describeMissingImage(group, kubernetes), `No release before ${first} has one. Use a later one.`);
  }
}

export function* judgePoolRelease(pool: DescribedPool, kubernetes: string | undefined): Generator<Verdict> {
  const family = findFamily(pool);
  const release = family && readRelease(pool, family);
  if (!family || !release || !kubernetes) return;
  const first = findMissedRelease(family, release, kubernetes);
  if (!first) return;
  const message = `${describeMissingImage(pool, kubernetes)}, so ${describeNodeSet(pool)} starts no node`;
  const fix = `No release before ${first} has one. Set the pool's amiVersion to one such as ${suggestRelease(family, kubernetes)}.`;
  yield bindVerdicts("node-ami", pool)("failure", "amiVersion", message, fix);
}

/** A group that something else has created, or that has its own launch template, may run another image. */
const runsOurAl2023 = (set: DescribedNodeSet): boolean =>
  set.amiFamily === "al2023" && (set.kind === "nodePool" || (set.owned && !set.launchTemplate));

export function* judgeDriver(set: DescribedNodeSet): Generator<Verdict> {
  const release = readRelease(set, "al2023");
  if (!release || !runsOurAl2023(set) || (set.kind === "nodeGroup" && set.followsLatestAmi !== false)) return;
  const findSince = (type: string): string => AL2023_DRIVER_SINCE.get(familyOf(type)) ?? "0";
  const types = listNamedTypes(set);
  const unserved = types.filter((type) => isBefore(release, findSince(type)));
  const [type] = unserved;
  if (!type) return;
  // A set that keeps the version that it runs, or has types that work, must not keep other files from being written.
  const severity = isWritten(set, "amiVersion") && unserved.length === types.length ? "failure" : "defect";
  const message = `the NVIDIA driver of al2023 ${set.amiVersion} does not support ${type}`;
  const fix = `Set the amiVersion of ${describeNodeSet(set)} to the release ${findSince(type)} or a later one.`;
  yield bindVerdicts("node-ami", set)(severity, "amiVersion", message, fix);
}

export function* judgeProcessor(set: DescribedNodeSet): Generator<Verdict> {
  if (!runsOurAl2023(set)) return;
  const types = listNamedTypes(set);
  const tooOld = types.filter((type) => familyOf(type) === "a1");
  const [type] = tooOld;
  if (!type) return;
  yield {
    rule: "node-ami",
    // Karpenter passes over such a type, and a group may get by with its others.
    severity: tooOld.length === types.length ? "failure" : set.kind === "nodePool" ? "advice" : "doubt",
    at: locateType(set, type),
    message: `AL2023 does not run on the first Graviton processor, which ${type} has`,
    fix: "Use a later family, such as m7g.",
  };
}

export function* refuseAl2(subject: string, kubernetes: string | undefined, at: Position): Generator<Verdict> {
  if (!kubernetes || !isBefore(LAST_AL2_KUBERNETES, kubernetes)) return;
  const message = `${subject} asks for Amazon Linux 2 on Kubernetes ${kubernetes}, but its images ended at ${LAST_AL2_KUBERNETES}`;
  yield bindRule("node-ami")("failure", at, message, "Use AL2023 or Bottlerocket.");
}

/** The images that hold each accelerator's driver. */
const DRIVER_IMAGES = new Map([
  ["nvidia", /NVIDIA|GPU|WINDOWS/],
  ["neuron", /NEURON|GPU|BOTTLEROCKET/],
]);

/** `image` is spelt as EKS spells an AMI type, or holds the same words. */
export function* judgeImageFit(set: DescribedNodeSet, image: string, hasDriver: boolean): Generator<Verdict> {
  const types = listNamedTypes(set);
  const [type] = types;
  if (!type || !types.every((name) => instanceType(name) && !isMac(name))) return;
  const say = bindVerdicts("node-ami", set);
  const { architecture, device = "" } = familyTraits(type);
  const [processor, drivers] = [architecture === "arm64" ? "ARM_64" : "x86_64", DRIVER_IMAGES.get(device)];
  const fix =
    set.kind === "nodeGroup"
      ? `Set \`ami_type = "AL2023_${processor}_${drivers ? device.toUpperCase() : "STANDARD"}"\`.`
      : "Select the image by an alias, with which Karpenter picks one for each instance type.";
  // A list that mixes hardware has a verdict of its own.
  const shares = (trait: "architecture" | "device"): boolean =>
    types.every((name) => familyTraits(name)[trait] === familyTraits(type)[trait]);
  if (/ARM_?64/i.test(image) !== (architecture === "arm64") && shares("architecture")) {
    yield say(
      "failure",
      "amiFamily",
      `${type} has an ${architecture} processor, which the image ${image} is not for`,
      fix,
    );
  } else if (drivers && !drivers.test(image.toUpperCase()) && !hasDriver && shares("device")) {
    const message = `the image ${image} has no driver for the ${device} accelerator of ${type}, so its nodes offer none`;
    yield say("gap", "amiFamily", message, fix);
  }
}

export function* judgeImageType(group: DescribedGroup, installsDrivers: boolean): Generator<Verdict> {
  const { amiType, amiFamily, mayInstallDriver = false } = group;
  if (!group.owned || !amiType || !amiFamily) return;
  if (amiFamily === "al2") yield* refuseAl2(describeNodeSet(group), group.kubernetesVersion, group.at(["amiFamily"]));
  yield* judgeImageFit(group, amiType, installsDrivers || mayInstallDriver);
}
