// Traps in a node's image, and in the volume that it boots from.
import { minorOf } from "../../base/versions";
import type { DescribedGroup, DescribedNodeSet } from "../../model/cluster/node-set";
import { DEFAULT_KUBERNETES } from "../../model/facts/kubernetes";
import { bindVerdicts, type Verdict } from "./verdict";

const SMALLEST_VOLUME = 20;
const BASELINE_IOPS = 3000;
const IOPS_PER_GIB = new Map([
  ["gp3", 500],
  ["io1", 50],
  ["io2", 1000],
]);

export function* judgeVolume(set: DescribedNodeSet): Generator<Verdict> {
  if (!set.volume) return;
  const { size, type, iops, throughput } = set.volume;
  const say = bindVerdicts("node-volume", set);
  if (size !== undefined && size < SMALLEST_VOLUME) {
    const severity = set.amiFamily === "al2023" ? "failure" : "hazard";
    yield say(severity, "volumeSize", `${size} GiB is smaller than the node image`, `Use at least ${SMALLEST_VOLUME}.`);
  }
  if (type === undefined) return;
  const perGib = IOPS_PER_GIB.get(type);
  if (iops !== undefined && type === "gp2") yield say("hazard", "volumeIops", "gp2 has no IOPS setting", "Use gp3.");
  if (iops !== undefined && size !== undefined && perGib && iops > size * perGib) {
    const fix = `Set volumeSize to at least ${Math.ceil(iops / perGib)}.`;
    yield say("failure", "volumeIops", `${type} allows ${perGib} IOPS for each GiB`, fix);
  }
  if (iops === undefined && type.startsWith("io")) {
    yield say("failure", "volumeType", `${type} needs volumeIops`, "Add it.");
  }
  if (throughput !== undefined && type !== "gp3") {
    yield say("hazard", "volumeThroughput", `${type} has no throughput setting`, "Use gp3.");
  } else if (throughput !== undefined && throughput * 4 > (iops ?? BASELINE_IOPS)) {
    const fix = `Set volumeIops to at least ${throughput * 4}.`;
    yield say("failure", "volumeThroughput", "gp3 allows 1 MiB/s for every 4 IOPS", fix);
  }
}

export function* judgeAmiRelease(group: DescribedGroup): Generator<Verdict> {
  const { amiVersion, amiFamily, kubernetesVersion: kubernetes } = group;
  if (!group.owned || !amiVersion || (amiFamily !== "al2023" && amiFamily !== "bottlerocket")) return;
  const say = (message: string, fix: string): Verdict => ({
    rule: "node-ami",
    severity: group.followsLatestAmi === false ? "failure" : "hazard",
    at: group.at(["amiVersion"]),
    message,
    fix,
  });
  const [pattern, example] =
    amiFamily === "al2023"
      ? [/^1\.\d+\.\d+-\d{8}$/, `${kubernetes ?? DEFAULT_KUBERNETES}.2-20260724`]
      : [/^\d+\.\d+\.\d+-\w+$/, "1.52.0-b7ac6e1a"];
  if (!pattern.test(amiVersion)) {
    yield say(`${amiVersion} is not a node group's release version`, `Write one like ${example}.`);
  } else if (amiFamily === "al2023" && kubernetes && minorOf(amiVersion) !== kubernetes) {
    const message = `${amiVersion} is an image for Kubernetes ${minorOf(amiVersion)}, but the cluster runs ${kubernetes}`;
    yield say(message, `Use a ${kubernetes} release.`);
  }
}
