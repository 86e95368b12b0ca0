// What stands between a job and its pods: Kueue's queues and flavors, and a TrainJob's runtime.
import { listAt, mapAt, textAt, type KeyPath } from "../../base/data";
import { nearest } from "../../base/nearest";
import { hasVariable } from "../../model/cluster/label-match";
import { describeNodeSet } from "../../model/cluster/node-set";
import { explainObstacles } from "../placement/explain";
import { findFit } from "../placement/fit";
import { applyFlavor, CLUSTER_QUEUE, FLAVOR, LOCAL_QUEUE, QUEUE_LABEL, readQueueName } from "../placement/kueue";
import { findNearestMiss } from "../placement/miss";
import type { Placed } from "../placement/objects";
import { podOf } from "../placement/pod";
import { findRuntime, TRAIN_JOB } from "../placement/train-jobs";
import type { Layout } from "../subject/layout";
import type { Report, Subject } from "../subject/rule";
import { hasFailedBuild, hasOutsideObjects, unrendered } from "../subject/unread";

interface JobReference {
  holder: Placed;
  path: KeyPath;
  name: string | undefined;
  /** What it refers to, for a sentence. */
  kind: string;
  candidates: Placed[];
  /** What follows when that is missing. */
  effect: string;
}

function listQueueReferences({ index, workloads }: Layout): JobReference[] {
  const fromJobs = workloads.flatMap((workload): JobReference[] => {
    const { object: holder } = workload;
    const name = readQueueName(workload);
    if (!holder || name === undefined) return [];
    const candidates = index.list(LOCAL_QUEUE).filter(({ namespace }) => namespace === holder.namespace);
    const kind = `LocalQueue/${holder.namespace}`;
    return [{ holder, path: ["metadata", "labels", QUEUE_LABEL], name, kind, candidates, effect: "is never admitted" }];
  });
  const refer = (holder: Placed, path: KeyPath, groupKind: string): JobReference => ({
    holder,
    path,
    name: textAt(holder.value, ...path),
    kind: groupKind.slice(groupKind.indexOf("/") + 1),
    candidates: index.list(groupKind),
    effect: "admits nothing",
  });
  const toFlavors = index
    .list(CLUSTER_QUEUE)
    .flatMap((queue) =>
      listAt(queue.value, "spec", "resourceGroups").flatMap((group, outer) =>
        listAt(group, "flavors").map((_, inner) =>
          refer(queue, ["spec", "resourceGroups", outer, "flavors", inner, "name"], FLAVOR),
        ),
      ),
    );
  return [
    ...fromJobs,
    ...index.list(LOCAL_QUEUE).map((queue) => refer(queue, ["spec", "clusterQueue"], CLUSTER_QUEUE)),
    ...toFlavors,
  ];
}

function judgeQueueReferences(subject: Subject, layout: Layout, report: Report): void {
  const { cluster, declared } = subject;
  const mayBeElsewhere =
    hasFailedBuild(cluster) ||
    hasOutsideObjects(cluster) ||
    unrendered(subject).some(({ chartName }) => /queue/.test(chartName)) ||
    [CLUSTER_QUEUE, LOCAL_QUEUE, FLAVOR].every((kind) => layout.index.list(kind).length === 0);
  for (const { holder, path, name, kind, candidates, effect } of listQueueReferences(layout)) {
    const names = candidates.map((one) => one.name);
    if (name === undefined || names.includes(name) || hasVariable(name, kind, ...names)) continue;
    if (mayBeElsewhere) {
      report.skip(holder.id, `${kind}/${name} is not in what was read, so its quota and flavors were not judged`);
      continue;
    }
    const meant = nearest(name, names);
    const message = `${holder.id} ${effect}, because nothing in the repository defines ${kind}/${name}`;
    const fix = meant ? `Did you mean "${meant}"?` : "Add it, or name one that exists.";
    report.find("queue-missing", holder.at(path), message, fix, declared.config ? "error" : "warning");
  }
}

/** The Trainer's own runtimes are often installed apart, so only a likely slip is reported. */
function judgeRuntimes({ index }: Layout, report: Report): void {
  for (const job of index.list(TRAIN_JOB)) {
    const { runtime, candidates } = findRuntime(job, index);
    const name = textAt(job.value, "spec", "runtimeRef", "name") ?? "";
    if (runtime) continue;
    const meant = nearest(
      name,
      candidates.flatMap((one) => (Math.abs(one.name.length - name.length) <= 2 ? one.name : [])),
    );
    const missing = `its runtime "${name}" is not in the repository`;
    if (meant)
      report.find(
        "runtime-missing",
        job.at(["spec", "runtimeRef", "name"]),
        `${job.id}: ${missing}`,
        `Did you mean "${meant}"?`,
      );
    else report.skip(job.id, `${missing}, so only its own resources and patches were judged`);
  }
}

const COVERAGE_SETTINGS = /(^|\\n)\s*(excludeResourcePrefixes|transformations|quotaCheckStrategy):/;

/** Kueue's own configuration may leave a resource out of its count. Undefined when the repository lacks it. */
function countsEveryResource({ cluster }: Subject, { index }: Layout): boolean | undefined {
  const settings = [
    ...cluster.releases.flatMap(({ chartName, values }) => (chartName === "kueue" ? [values] : [])),
    ...index.list("/ConfigMap").flatMap(({ name, value }) => (name.endsWith("kueue-manager-config") ? [value] : [])),
  ];
  return settings.length === 0 ? undefined : !settings.some((one) => COVERAGE_SETTINGS.test(JSON.stringify(one)));
}

function judgeAdmissions(subject: Subject, layout: Layout, report: Report): void {
  const said = new Set<unknown>();
  for (const { workload, refusal } of layout.placements) {
    const { object, doubtful, replicas } = workload;
    if (!refusal || !object || replicas === 0 || said.has(object)) continue;
    said.add(object);
    const isProven = refusal.isAboutCoverage ? countsEveryResource(subject, layout) : true;
    if (isProven === false) report.skip(object.id, `Kueue's configuration may excuse it, but ${refusal.message}`);
    else {
      const severity = isProven && !doubtful ? "error" : "warning";
      report.find(
        "queue-refuses",
        refusal,
        `Kueue never admits ${object.id}: ${refusal.message}`,
        refusal.fix,
        severity,
      );
    }
  }
}

/** Kueue hands a flavor out by its quota, whether or not any node has its labels. */
function judgeFlavors({ index, sets, unseenGroups, unseenPools }: Layout, report: Report): void {
  if (unseenGroups.length > 0 || unseenPools) return;
  for (const flavor of index.list(FLAVOR)) {
    if (Object.keys(mapAt(flavor.value, "spec", "nodeLabels")).length === 0) continue;
    const forms = [applyFlavor(podOf({ spec: { tolerations: [{ operator: "Exists" }] } }, false), flavor)];
    const miss = sets.every((set) => findFit(forms, set).reach === "none") ? findNearestMiss(forms, sets) : undefined;
    if (!miss) continue;
    const at = flavor.at(["spec", "nodeLabels"]);
    const { message, fix } = explainObstacles(miss.obstacles, () => ({ at, name: flavor.id }));
    report.find(
      "flavor-unmatched",
      at,
      `the jobs that get ${flavor.id} have no node to run on: on ${describeNodeSet(miss.set)}, ${message}`,
      fix,
    );
  }
}

export function judgeQueues(subject: Subject, layout: Layout, report: Report): void {
  judgeQueueReferences(subject, layout, report);
  judgeRuntimes(layout, report);
  judgeAdmissions(subject, layout, report);
  judgeFlavors(layout, report);
}
