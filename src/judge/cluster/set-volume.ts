// Traps in the volume that a node boots from.
import type { DescribedNodeSet, Volume } from "../../model/cluster/node-set";
import { GP3_BASELINE_IOPS, GP3_THROUGHPUT, VOLUME_LIMITS } from "../../model/facts/volumes";
import { bindVerdicts, type Verdict } from "./verdict";

type Say = ReturnType<typeof bindVerdicts>;

const SMALLEST_VOLUME = 20;

function* judgeSize(say: Say, { size, type }: Volume, amiFamily: DescribedNodeSet["amiFamily"]): Generator<Verdict> {
  if (size === undefined) return;
  const largest = VOLUME_LIMITS.get(type ?? "")?.largestGiB ?? Infinity;
  if (size < SMALLEST_VOLUME) {
    const severity = amiFamily === "al2023" ? "failure" : "hazard";
    yield say(severity, "volumeSize", `${size} GiB is smaller than the node image`, `Use at least ${SMALLEST_VOLUME}.`);
  } else if (size > largest) {
    yield say("failure", "volumeSize", `${type} allows at most ${largest} GiB, not ${size}`, "Use a smaller volume.");
  }
}

function* judgeIops(say: Say, { size, type, iops }: Volume): Generator<Verdict> {
  const limits = VOLUME_LIMITS.get(type ?? "")?.iops;
  if (iops === undefined) {
    if (type?.startsWith("io")) yield say("failure", "volumeType", `${type} needs volumeIops`, "Add it.");
  } else if (type === "gp2") {
    yield say("hazard", "volumeIops", "gp2 has no IOPS setting", "Use gp3.");
  } else if (limits && (iops < limits.least || iops > limits.most)) {
    const message = `${type} allows ${limits.least} to ${limits.most} IOPS, not ${iops}`;
    yield say("failure", "volumeIops", message, "Use a number in that range, or another volumeType.");
  } else if (limits && size !== undefined && iops > size * limits.perGiB) {
    const fix = `Set volumeSize to at least ${Math.ceil(iops / limits.perGiB)}.`;
    yield say("failure", "volumeIops", `${type} allows ${limits.perGiB} IOPS for each GiB`, fix);
  }
}

function* judgeThroughput(say: Say, { type, iops = GP3_BASELINE_IOPS, throughput }: Volume): Generator<Verdict> {
  if (type === undefined || throughput === undefined) return;
  const { least, most } = GP3_THROUGHPUT;
  if (type !== "gp3") {
    yield say("hazard", "volumeThroughput", `${type} has no throughput setting`, "Use gp3.");
  } else if (throughput < least || throughput > most) {
    const message = `gp3 allows ${least} to ${most} MiB/s, not ${throughput}`;
    yield say("failure", "volumeThroughput", message, "Use a number in that range.");
  } else if (throughput * 4 > Math.max(iops, GP3_BASELINE_IOPS)) {
    const fix = `Set volumeIops to at least ${throughput * 4}.`;
    yield say("failure", "volumeThroughput", "gp3 allows 1 MiB/s for every 4 IOPS", fix);
  }
}

export function* judgeVolume(set: DescribedNodeSet): Generator<Verdict> {
  if (!set.volume) return;
  const say = bindVerdicts("node-volume", set);
  yield* judgeSize(say, set.volume, set.amiFamily);
  yield* judgeIops(say, set.volume);
  yield* judgeThroughput(say, set.volume);
}
