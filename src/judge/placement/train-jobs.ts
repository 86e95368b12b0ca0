// The pods of a TrainJob: those of its runtime, with the job's own size, resources and patches.
import { dig, listAt, mapAt, textAt, type KeyPath } from "../../base/data";
import type { ObjectIndex, Placed } from "./objects";
import { listPodTemplates, type PodTemplate } from "./pod-templates";
import { locateRequest } from "./requests";
import { createWorkload, openTemplate, type FindSetting, type Workload } from "./workloads";

const GROUP = "trainer.kubeflow.org";
export const TRAIN_JOB = `${GROUP}/TrainJob`;

/** The name of the container, and of the job, that trains. */
const NODE = "node";
const STEP_LABEL = `${GROUP}/trainjob-ancestor-step`;
const RESOURCES = ["spec", "trainer", "resourcesPerNode"];
const NODE_COUNT = ["spec", "trainer", "numNodes"];

/** The runtimes that a job can refer to, and the one that it does. */
export function findRuntime(job: Placed, index: ObjectIndex): { candidates: Placed[]; runtime: Placed | undefined } {
  const { kind = "ClusterTrainingRuntime", name } = mapAt(job.value, "spec", "runtimeRef");
  const candidates = index
    .list(`${GROUP}/${String(kind)}`)
    .filter(({ namespace }) => kind !== "TrainingRuntime" || namespace === job.namespace);
  return { candidates, runtime: candidates.find((one) => one.name === name) };
}

/** Where the job patches the pod of one of its runtime's jobs. Each release of the Trainer has had its own field. */
function listPatchPaths({ value }: Placed, role: string | undefined): KeyPath[] {
  const listPaths = (...path: KeyPath): KeyPath[] => listAt(value, ...path).map((_, index) => [...path, index]);
  const isTargeted = (path: KeyPath): boolean =>
    listAt(value, ...path, "targetJobs").some((target) => textAt(target, "name") === role);
  return [
    ...listPaths("spec", "podSpecOverrides").filter(isTargeted),
    ...listPaths("spec", "podTemplateOverrides").flatMap((path) => (isTargeted(path) ? [[...path, "spec"]] : [])),
    ...listPaths("spec", "runtimePatches")
      .flatMap((path) => listPaths(...path, "trainingRuntimeSpec", "template", "spec", "replicatedJobs"))
      .flatMap((path) =>
        textAt(value, ...path, "name") === role ? [[...path, "template", "spec", "template", "spec"]] : [],
      ),
  ];
}

function patchSpec(spec: Record<string, unknown>, patch: unknown): Record<string, unknown> {
  const patchContainer = (container: unknown): unknown => {
    const own = listAt(patch, "containers").find((one) => textAt(one, "name") === textAt(container, "name"));
    return {
      ...mapAt(container),
      volumeMounts: [...listAt(own, "volumeMounts"), ...listAt(container, "volumeMounts")],
    };
  };
  return {
    ...spec,
    nodeSelector: { ...mapAt(spec, "nodeSelector"), ...mapAt(patch, "nodeSelector") },
    affinity: { ...mapAt(spec, "affinity"), ...mapAt(patch, "affinity") },
    tolerations: dig(patch, "tolerations") ?? spec.tolerations,
    volumes: [...listAt(patch, "volumes"), ...listAt(spec, "volumes")],
    containers: listAt(spec, "containers").map(patchContainer),
  };
}

function sizeContainer(container: unknown, resources: unknown): unknown {
  if (textAt(container, "name") !== NODE) return container;
  const merge = (bound: string): unknown => ({ ...mapAt(container, "resources", bound), ...mapAt(resources, bound) });
  return { ...mapAt(container), resources: { requests: merge("requests"), limits: merge("limits") } };
}

/** Which of a runtime's jobs take the TrainJob's resources, and how many pods each has. */
function describeStep(
  job: Placed,
  runtime: Placed,
  found: PodTemplate,
): { isSized: boolean; replicas: number | undefined } {
  const policy = dig(runtime.value, "spec", "mlPolicy");
  const isTrainer = textAt(runtime.value, ...found.path.slice(0, -2), "metadata", "labels", STEP_LABEL) === "trainer";
  const written = dig(job.value, ...NODE_COUNT) ?? dig(policy, "numNodes") ?? 1;
  const nodes = typeof written === "number" ? written : undefined;
  if (dig(policy, "mpi") === undefined) return { isSized: isTrainer, replicas: isTrainer ? nodes : found.replicas };
  const launcherTrains = dig(policy, "mpi", "runLauncherAsNode") === true;
  if (found.role !== NODE) return { isSized: isTrainer, replicas: found.replicas };
  return { isSized: isTrainer || launcherTrains, replicas: nodes && Math.max(nodes - Number(launcherTrains), 1) };
}

function openJobSettings(job: Placed, patches: KeyPath[], isSized: boolean, inRuntime: FindSetting): FindSetting {
  return (field, key) => {
    const inJob = (path: KeyPath, name: string): ReturnType<FindSetting> => ({
      at: job.at(path),
      name: `\`${name}\` in ${job.id}`,
    });
    if (field === "replicas") return inJob(NODE_COUNT, "trainer.numNodes");
    if (field === "resources" && isSized) {
      const inner = key === undefined ? [] : locateRequest({ resources: dig(job.value, ...RESOURCES) }, key).slice(1);
      return inJob([...RESOURCES, ...inner], "trainer.resourcesPerNode");
    }
    const inner = key === undefined ? [field] : [field, key];
    const patch = patches.findLast((path) => dig(job.value, ...path, ...inner) !== undefined);
    return patch ? inJob([...patch, ...inner], `${patch[1]}[${patch[2]}]…${field}`) : inRuntime(field, key);
  };
}

/** Without its runtime, a job still tells what each of its nodes must have. */
function createPartialWorkload(job: Placed): Workload {
  const nodes = dig(job.value, ...NODE_COUNT);
  const replicas = typeof nodes === "number" ? nodes : 1;
  const template = { spec: { containers: [{ name: NODE, resources: dig(job.value, ...RESOURCES) }] } };
  const patches = listPatchPaths(job, NODE);
  const spec = patches.reduce((patched, path) => patchSpec(patched, dig(job.value, ...path)), mapAt(template, "spec"));
  const found = {
    path: [],
    template: { spec },
    role: NODE,
    replicas,
    replicasPath: [],
    gang: replicas,
    isKnownKind: true,
  };
  const setting = openJobSettings(job, patches, true, (field) => ({
    at: job.at(["spec", "runtimeRef"]),
    name: `\`${field}\` in the runtime of ${job.id}`,
  }));
  const workload = createWorkload(job, found, { from: undefined, doubtful: false, setting });
  return { ...workload, isPartial: true, pod: { ...workload.pod, mayTolerateMore: true } };
}

export function listTrainJobWorkloads(job: Placed, index: ObjectIndex): Workload[] {
  const { runtime } = findRuntime(job, index);
  if (!runtime) return [createPartialWorkload(job)];
  return listPodTemplates(runtime).map((found) => {
    const { isSized, replicas } = describeStep(job, runtime, found);
    const patches = listPatchPaths(job, found.role);
    const spec = patches.reduce(
      (patched, path) => patchSpec(patched, dig(job.value, ...path)),
      mapAt(found.template, "spec"),
    );
    const resources = isSized ? dig(job.value, ...RESOURCES) : undefined;
    const containers = listAt(spec, "containers").map((container) => sizeContainer(container, resources));
    const template = { ...mapAt(found.template), spec: { ...spec, containers } };
    const setting = openJobSettings(job, patches, resources !== undefined, openTemplate(runtime, found));
    const gang = found.gang && (replicas ?? 0);
    return createWorkload(job, { ...found, template, replicas, gang }, { from: undefined, doubtful: false, setting });
  });
}
