// The kinds that run pods, and where each keeps its pod templates.
import { dig, isRecord, listAt, mapAt, textAt, type KeyPath } from "../../base/data";

export interface PodTemplate {
  /** Where the template is in its object, so that the pod's spec is at `[...path, "spec"]`. Empty for a Pod. */
  path: KeyPath;
  template: unknown;
  /** Its name among the object's templates, such as `Worker`. Undefined for a kind that has only one. */
  role: string | undefined;
  /** How many of its pods are to run at a time. Undefined for a DaemonSet, or when the object does not tell. */
  replicas: number | undefined;
  /** Where that number is written. */
  replicasPath: KeyPath;
  /** How many of them must run, with those of the object's other templates, before any can work. Else 0. */
  gang: number;
  /** False when only its shape tells that it is a pod template, so that its controller may change or never run it. */
  isKnownKind: boolean;
}

type Finder = (object: unknown) => PodTemplate[];

/** A count that is left out has its default. One that is a variable is unknown. */
function readCount(object: unknown, path: KeyPath, fallback: number | undefined): number | undefined {
  const count = dig(object, ...path) ?? fallback;
  return typeof count === "number" ? count : undefined;
}

const multiply = (a: number | undefined, b: number | undefined): number | undefined =>
  a === undefined || b === undefined ? undefined : a * b;

function readTemplate(object: unknown, path: KeyPath, facts: Partial<PodTemplate> = {}): PodTemplate[] {
  const template = dig(object, ...path);
  if (!isRecord(dig(template, "spec"))) return [];
  return [{ path, template, role: undefined, replicas: 1, replicasPath: path, gang: 0, isKnownKind: true, ...facts }];
}

function findReplicated(object: unknown, spec: KeyPath = ["spec"]): PodTemplate[] {
  const replicasPath = [...spec, "replicas"];
  return readTemplate(object, [...spec, "template"], { replicas: readCount(object, replicasPath, 1), replicasPath });
}

function findInJob(object: unknown, spec: KeyPath): PodTemplate[] {
  const replicasPath = [...spec, "parallelism"];
  const parallelism = readCount(object, replicasPath, 1);
  const replicas = parallelism && Math.min(parallelism, readCount(object, [...spec, "completions"], parallelism) ?? 1);
  return readTemplate(object, [...spec, "template"], { replicas, replicasPath });
}

/** Kubeflow's jobs keep their roles under one key, such as `mpiReplicaSpecs`. */
const findInKubeflowJob: Finder = (object) => {
  const key = Object.keys(mapAt(object, "spec")).find((name) => name.endsWith("ReplicaSpecs")) ?? "";
  // An elastic job starts with fewer workers than it asks for.
  const least = readCount(object, ["spec", "elasticPolicy", "minReplicas"], undefined);
  return Object.keys(mapAt(object, "spec", key)).flatMap((role) =>
    findReplicated(object, ["spec", key, role]).map((found) => ({
      ...found,
      role,
      gang: Math.min(found.replicas ?? 0, least ?? Infinity),
    })),
  );
};

function findInJobSet(object: unknown, spec: KeyPath): PodTemplate[] {
  const jobs = listAt(object, ...spec, "replicatedJobs");
  // A job that another waits to see complete has left its nodes by then.
  const earlier = jobs
    .flatMap((job) => listAt(job, "dependsOn"))
    .flatMap((entry) => (textAt(entry, "status") === "Complete" ? [textAt(entry, "name")] : []));
  return jobs.flatMap((job, index) => {
    const at = [...spec, "replicatedJobs", index];
    const [role, copies] = [textAt(job, "name"), readCount(job, ["replicas"], 1)];
    return findInJob(object, [...at, "template", "spec"]).map((found) => {
      const replicas = multiply(copies, found.replicas);
      const replicasPath = copies === 1 ? found.replicasPath : [...at, "replicas"];
      return { ...found, role, replicas, replicasPath, gang: earlier.includes(role) ? 0 : (replicas ?? 0) };
    });
  });
}

const findInLeaderWorkerSet: Finder = (object) => {
  const at = ["spec", "leaderWorkerTemplate"];
  const [groups, size] = [readCount(object, ["spec", "replicas"], 1), readCount(object, [...at, "size"], 1)];
  const leaders = readTemplate(object, [...at, "leaderTemplate"], {
    role: "leader",
    replicas: groups,
    replicasPath: ["spec", "replicas"],
    gang: groups === 0 ? 0 : 1,
  });
  const workers = size && size - leaders.length;
  return leaders.concat(
    readTemplate(object, [...at, "workerTemplate"], {
      role: "worker",
      replicas: multiply(groups, workers),
      replicasPath: [...at, "size"],
      gang: groups === 0 ? 0 : (workers ?? 0),
    }),
  );
};

function findInRayCluster(object: unknown, spec: KeyPath): PodTemplate[] {
  const scalesItself = dig(object, ...spec, "enableInTreeAutoscaling") === true;
  const workers = listAt(object, ...spec, "workerGroupSpecs").flatMap((group, index) => {
    const at = [...spec, "workerGroupSpecs", index];
    const [least = 0, most = Infinity] = ["minReplicas", "maxReplicas"].map((key) =>
      readCount(group, [key], undefined),
    );
    // A group that Ray scales up from nothing still has to have somewhere to run.
    const wanted = Math.max(readCount(group, ["replicas"], 0) ?? 1, least, Number(scalesItself));
    const replicas = multiply(Math.min(wanted, most), readCount(group, ["numOfHosts"], 1));
    const role = textAt(group, "groupName") ?? `worker-${index}`;
    return readTemplate(object, [...at, "template"], { role, replicas, replicasPath: [...at, "replicas"] });
  });
  return [...readTemplate(object, [...spec, "headGroupSpec", "template"], { role: "head" }), ...workers];
}

/** Volcano starts all of a job's pods or none, unless the job settles for fewer or orders its tasks. */
const findInVolcanoJob: Finder = (object) => {
  const tasks = listAt(object, "spec", "tasks");
  const total = tasks.reduce<number>((sum, task) => sum + (readCount(task, ["replicas"], 0) ?? 0), 0);
  const isLoose = tasks.some((task) => (dig(task, "minAvailable") ?? dig(task, "dependsOn")) !== undefined);
  const isGang = !isLoose && (readCount(object, ["spec", "minAvailable"], total) ?? 0) >= total;
  return tasks.flatMap((task, index) => {
    const at = ["spec", "tasks", index];
    const replicas = readCount(task, ["replicas"], 0);
    return readTemplate(object, [...at, "template"], {
      role: textAt(task, "name") ?? `task-${index}`,
      replicas,
      replicasPath: [...at, "replicas"],
      gang: isGang ? (replicas ?? 0) : 0,
    });
  });
};

const findInRuntime: Finder = (object) => findInJobSet(object, ["spec", "template", "spec"]);

const KUBEFLOW_JOBS = ["MPIJob", "PyTorchJob", "TFJob", "XGBoostJob", "PaddleJob", "JAXJob", "MXJob"];

/** By `group/Kind`. */
const WORKLOAD_KINDS = new Map<string, Finder>([
  ["/Pod", (object) => readTemplate(object, [])],
  ["/ReplicationController", findReplicated],
  ["apps/Deployment", findReplicated],
  ["apps/StatefulSet", findReplicated],
  ["apps/ReplicaSet", findReplicated],
  ["apps/DaemonSet", (object) => readTemplate(object, ["spec", "template"], { replicas: undefined })],
  ["batch/Job", (object) => findInJob(object, ["spec"])],
  ["batch/CronJob", (object) => findInJob(object, ["spec", "jobTemplate", "spec"])],
  ...KUBEFLOW_JOBS.map((kind): [string, Finder] => [`kubeflow.org/${kind}`, findInKubeflowJob]),
  ["trainer.kubeflow.org/TrainingRuntime", findInRuntime],
  ["trainer.kubeflow.org/ClusterTrainingRuntime", findInRuntime],
  ["jobset.x-k8s.io/JobSet", (object) => findInJobSet(object, ["spec"])],
  ["leaderworkerset.x-k8s.io/LeaderWorkerSet", findInLeaderWorkerSet],
  ["ray.io/RayCluster", (object) => findInRayCluster(object, ["spec"])],
  ["ray.io/RayService", (object) => findInRayCluster(object, ["spec", "rayClusterConfig"])],
  [
    "ray.io/RayJob",
    (object) => [
      ...findInRayCluster(object, ["spec", "rayClusterSpec"]),
      ...readTemplate(object, ["spec", "submitterPodTemplate"], { role: "submitter" }),
    ],
  ],
  ["batch.volcano.sh/Job", findInVolcanoJob],
  ["argoproj.io/Rollout", findReplicated],
]);

/** These hold schemas, values, patches or patterns, which may look like a pod and are none. */
const NO_PODS =
  /^(|apps|batch|policy|(?!.*x-k8s\.io$).*\.k8s\.io|.*\.fluxcd\.io|(.*\.)?kyverno\.io|.*\.gatekeeper\.sh|karpenter\..*)$/;

function findByShape(value: unknown, path: KeyPath): PodTemplate[] {
  if (typeof value !== "object" || value === null) return [];
  // An operator's own `spec.containers` only adds to a pod that the operator makes.
  const containers = path.length > 0 ? listAt(value, "spec", "containers") : [];
  if (containers.some((container) => textAt(container, "image") !== undefined)) {
    const role = path.slice(1).join(".");
    return [{ path, template: value, role, replicas: undefined, replicasPath: path, gang: 0, isKnownKind: false }];
  }
  const entries: [string | number, unknown][] = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return entries.flatMap(([key, inner]) => findByShape(inner, [...path, key]));
}

/** An object's `group/Kind`, in which the core group is empty. */
export function readGroupKind(object: unknown): string {
  const apiVersion = textAt(object, "apiVersion") ?? "";
  return `${apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")))}/${textAt(object, "kind")}`;
}

/**
 * The pod templates that are written in an object of any kind. A TrainJob has none of its own: its pods are those of
 * its runtime, which runs none by itself.
 */
export function listPodTemplates({ value }: { value: unknown }): PodTemplate[] {
  const groupKind = readGroupKind(value);
  const find = WORKLOAD_KINDS.get(groupKind);
  if (find) return find(value);
  return NO_PODS.test(groupKind.slice(0, groupKind.indexOf("/"))) ? [] : findByShape(dig(value, "spec"), ["spec"]);
}
