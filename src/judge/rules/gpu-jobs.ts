// Pods on accelerators that start, and then crawl or fail.
import { dig, listAt, mapAt, textAt, unique } from "../../base/data";
import { describeNodeSet } from "../../model/cluster/node-set";
import { DEVICE_RESOURCES } from "../../model/facts/labels";
import { listZones } from "../placement/capacity";
import { findClusterQueue } from "../placement/kueue";
import type { Placement } from "../placement/placing";
import { scalarText } from "../placement/pod";
import { readRequest } from "../placement/requests";
import { talksToPeers, type Workload } from "../placement/workloads";
import type { Layout } from "../subject/layout";
import type { Report } from "../subject/rule";

const { nvidia: GPU, efa: EFA } = DEVICE_RESOURCES;

const readEnv = (container: unknown, name: string): unknown =>
  listAt(container, "env").find((one) => textAt(one, "name") === name);

function lacksSharedMemory(container: unknown): boolean {
  const gpus = Number(dig(container, "resources", "limits", GPU));
  const mounts = listAt(container, "volumeMounts").map((mount) => textAt(mount, "mountPath") ?? "");
  return gpus > 1 && !mounts.some((path) => /^\/dev(\/shm)?\/?$/.test(path)) && !readEnv(container, "NCCL_SHM_DISABLE");
}

function judgeSharedMemory({ id, kind, template, isPartial, setting }: Workload, report: Report): void {
  // KubeRay mounts such a volume by itself.
  if (isPartial || kind.startsWith("Ray") || dig(template, "spec", "hostIPC") === true) return;
  if (!listAt(template, "spec", "containers").some(lacksSharedMemory)) return;
  const { at } = setting("resources", GPU);
  report.find(
    "workload-shm",
    at,
    `${id} has several GPUs and no volume at /dev/shm, so NCCL gets the runtime's 64 MiB there`,
    "Add the volume `{name: shm, emptyDir: {medium: Memory}}`, and mount it at /dev/shm.",
  );
}

/** Something other than its node selector may keep a job's pods together. */
function mayKeepTogether(workload: Workload, { index }: Layout): boolean {
  const { template, object } = workload;
  const annotations = [template, object?.value].map((holder) => dig(holder, "metadata", "annotations"));
  return (
    dig(template, "spec", "affinity", "podAffinity") !== undefined ||
    /topology/.test(JSON.stringify(annotations)) ||
    findClusterQueue(workload, index) !== undefined
  );
}

/** The pods with devices that must run together. 0 for all parts but the largest, which speaks for the job. */
function countPeers(workload: Workload, layout: Layout): number {
  const peers = layout.workloads
    .filter(({ object, pod }) => object === workload.object && pod.devices.length > 0)
    .sort((a, b) => b.gang - a.gang);
  return peers[0] === workload ? peers.reduce((sum, { gang }) => sum + gang, 0) : 0;
}

function judgeFabric({ workload, homes }: Placement, layout: Layout, report: Report): void {
  const { id, pod, template, setting, isPartial } = workload;
  if (isPartial || !talksToPeers(workload) || homes.length === 0 || countPeers(workload, layout) < 2) return;
  if (pod.devices.includes("efa")) {
    const zones = mayKeepTogether(workload, layout) ? undefined : listZones(pod, homes);
    if (!zones || zones.length < 2) return;
    const { at, name } = setting("nodeSelector");
    const message = `${id} may get nodes in ${zones.join(" and ")}, and EFA does not cross zones`;
    return report.find("workload-efa", at, message, `Add \`topology.kubernetes.io/zone: ${zones[0]}\` to ${name}.`);
  }
  // A privileged container sees the devices without asking, and a claim may bring them.
  const isUntold = /"privileged":true|infiniband|resourceClaims/.test(JSON.stringify(template));
  const [resource = GPU] = pod.devices.map((device) => DEVICE_RESOURCES[device]);
  const fillsNodes = homes.every(({ set, node, types }) =>
    types.every(
      (type) =>
        set.findRoom(node, "running").findFree(type, resource).most === readRequest(pod.requests, resource).least,
    ),
  );
  if (isUntold || !fillsNodes || !homes.every(({ node }) => node.devices.efa)) return;
  const { at, name } = setting("resources", resource);
  const sets = unique(homes.map(({ set }) => describeNodeSet(set))).join(" or ");
  const interfaces = Math.min(
    ...homes.flatMap(({ set, node, types }) =>
      types.map((type) => set.findRoom(node, "running").findFree(type, EFA).least),
    ),
  );
  const message = `${id} spans nodes of ${sets} and requests no EFA, so its pods talk over TCP`;
  report.find("workload-efa", at, message, `Add \`${EFA}: ${Math.max(interfaces, 1)}\` to the limits of ${name}.`);
}

const DO_NOT_DISRUPT = "karpenter.sh/do-not-disrupt";

function consolidates(pool: unknown): boolean {
  const { consolidationPolicy, consolidateAfter } = mapAt(pool, "spec", "disruption");
  const isHeld = listAt(pool, "spec", "disruption", "budgets").some((budget) =>
    /^0%?$/.test(scalarText(dig(budget, "nodes"))),
  );
  return consolidationPolicy !== "WhenEmpty" && consolidateAfter !== "Never" && !isHeld;
}

/** One evicted pod ends the work of all the others. */
function judgeDisruption({ workload, homes }: Placement, layout: Layout, report: Report): void {
  const { id, kind, object, template, isPartial, setting } = workload;
  const isGuarded =
    dig(template, "metadata", "annotations", DO_NOT_DISRUPT) !== undefined ||
    // A TrainJob may set the annotation in a patch.
    (kind === "TrainJob" && JSON.stringify(object?.value).includes(DO_NOT_DISRUPT)) ||
    layout.index.list("policy/PodDisruptionBudget").some(({ namespace }) => namespace === object?.namespace);
  if (isPartial || isGuarded || kind === "LeaderWorkerSet" || workload.gang === 0 || countPeers(workload, layout) < 2)
    return;
  const exposed = homes.find(
    ({ set }) => set.scalesForPods && consolidates(layout.index.find("karpenter.sh/NodePool", set.name)?.value),
  );
  if (!exposed) return;
  report.find(
    "workload-disruptable",
    setting("containers").at,
    `${id} can lose a pod in mid-run, because ${describeNodeSet(exposed.set)} consolidates nodes that are in use`,
    `Annotate its pods \`${DO_NOT_DISRUPT}: "true"\`, or set the pool's \`consolidationPolicy\` to WhenEmpty.`,
  );
}

export function judgeGpuJobs(layout: Layout, report: Report): void {
  for (const placement of layout.placements) {
    const { pod, kind, replicas } = placement.workload;
    if (pod.devices.length === 0 || kind === "DaemonSet" || replicas === 0) continue;
    judgeSharedMemory(placement.workload, report);
    judgeFabric(placement, layout, report);
    judgeDisruption(placement, layout, report);
  }
}
