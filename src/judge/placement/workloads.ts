// What is to run on a cluster: one workload for each pod template, with the place where each of its fields is set.
import { dig, isRecord, listAt, textAt, type KeyPath } from "../../base/data";
import type { FluxObject, KubeObject } from "../../repository/flux/model";
import type { RenderedRelease } from "../../repository/render/model";
import type { Placed } from "./objects";
import { podOf, type Device, type Pod, type PodField } from "./pod";
import { listPodTemplates, type PodTemplate } from "./pod-templates";
import { locateRequest } from "./requests";

export type Role = Device | "nfd-worker" | "gpu-labeller" | "flux" | "karpenter" | "dns";

/** `key` is a label of the node selector, or a resource. */
export type FindSetting = (field: string, key?: string) => PodField;

export interface Workload {
  /** Its object's id, and its part in brackets if the object has several. */
  id: string;
  kind: string;
  /** Undefined for an EKS add-on. */
  object: Placed | undefined;
  template: unknown;
  pod: Pod;
  /** 1 when the object does not tell. */
  replicas: number;
  /** How many of its pods must run, with those of the object's other templates, before any can work. Else 0. */
  gang: number;
  role: Role | undefined;
  /** It belongs to the platform, and not to a user of it. */
  isController: boolean;
  /** It starts no pod until someone resumes it. */
  isSuspended: boolean;
  /** The release that renders it. */
  from: RenderedRelease | undefined;
  /** Its pod may differ from what we read, as when the cluster has values that we lack. */
  doubtful: boolean;
  /** We have only a part of its pod, so a node that suits that part may still not take it. */
  isPartial?: boolean;
  setting: FindSetting;
}

/** The first match wins, since NVIDIA's three DaemonSets share one chart and one image. */
const DAEMON_ROLES: [RegExp, Role | undefined][] = [
  [/nfd-worker|node-feature-discovery\S*-worker/, "nfd-worker"],
  [/mps-control-daemon/, undefined],
  [/gpu-feature-discovery/, "gpu-labeller"],
  [/\befa\S*-device-plugin/, "efa"],
  [/neuron\S*-device-plugin/, "neuron"],
  [/nvidia\S*-device-plugin/, "nvidia"],
];

/** A name with the programs that a template runs, since names alone are the user's to choose. */
export function describePrograms(name: string, template: unknown): string {
  const programs = listAt(template, "spec", "containers").flatMap((container) => [
    textAt(container, "name"),
    textAt(container, "image"),
    textAt(container, "command", 0),
  ]);
  return [name, ...programs].join(" ");
}

function roleOf({ kind, name, value }: KubeObject, template: unknown, chart: string | undefined): Role | undefined {
  if (kind === "Deployment") {
    if (textAt(value, "metadata", "labels", "app.kubernetes.io/part-of") === "flux") return "flux";
    return chart === "karpenter" ? "karpenter" : undefined;
  }
  if (kind !== "DaemonSet") return undefined;
  const words = describePrograms(name, template);
  return DAEMON_ROLES.find(([pattern]) => pattern.test(words))?.[1];
}

/** A job on accelerators that has no more to do than it starts at once is one computation, and not a queue of them. */
function countGang({ kind, value }: KubeObject, found: PodTemplate, pod: Pod): number {
  const { replicas = 0, gang, path } = found;
  if (!/^(Cron)?Job$/.test(kind) || found.replicasPath.at(-1) !== "parallelism" || pod.devices.length === 0)
    return gang;
  return (dig(value, ...path.slice(0, -1), "completions") ?? replicas) === replicas ? replicas : 0;
}

/** The pods of a plain Job find each other through a subdomain, if they talk at all. */
export const talksToPeers = ({ object, pod, template }: Workload): boolean =>
  !object?.apiVersion.startsWith("batch/") ||
  pod.devices.includes("efa") ||
  dig(template, "spec", "subdomain") !== undefined;

export const CONTROLLER_KINDS = ["Deployment", "StatefulSet", "Job", "CronJob"];

export type Origin = Pick<Workload, "from" | "doubtful" | "setting">;

export function createWorkload(object: Placed, found: PodTemplate, { from, doubtful, setting }: Origin): Workload {
  const { id, kind, namespace = "" } = object;
  const { template, replicas = 1 } = found;
  const pod = podOf(template, kind === "DaemonSet");
  const role = roleOf(object, template, from?.chart.name);
  const isPlatform = from ? from.release.chart?.type !== "local" : /^(kube|flux)-system$/.test(namespace);
  return {
    id: found.role === undefined ? id : `${id} (${found.role})`,
    kind,
    object,
    template,
    pod,
    replicas,
    gang: countGang(object, found, pod),
    role,
    isController: role !== undefined || (isPlatform && CONTROLLER_KINDS.includes(kind) && pod.devices.length === 0),
    isSuspended: [[], ["runPolicy"]].some((path) => dig(object.value, "spec", ...path, "suspend") === true),
    from,
    doubtful: doubtful || !found.isKnownKind,
    setting,
  };
}

/** A runtime is only a pattern for TrainJobs, and a hook for a test or a deletion does not run with its release. */
function runsPods({ kind, value }: KubeObject): boolean {
  const hook = textAt(value, "metadata", "annotations", "helm.sh/hook");
  return !kind.endsWith("TrainingRuntime") && (hook === undefined || /install|upgrade/.test(hook));
}

/** The settings of a template that is written in a manifest. */
export function openTemplate(object: Placed, found: PodTemplate): FindSetting {
  const { path, template, role, replicasPath } = found;
  const place = path.length === 0 ? object.id : `the ${role === undefined ? "pod" : role} template of ${object.id}`;
  return (field, key) => {
    if (field === "replicas")
      return { at: object.at(replicasPath), name: `\`${replicasPath.at(-1)}\` in ${object.id}` };
    const inner =
      key === undefined ? [field] : field === "resources" ? locateRequest(dig(template, "spec"), key) : [field, key];
    return { at: object.at([...path, "spec", ...inner]), name: `\`${field}\` in ${place}` };
  };
}

export function manifestWorkloads(object: FluxObject): Workload[] {
  return (object.encrypted || !runsPods(object) ? [] : listPodTemplates(object)).map((found) =>
    createWorkload(object, found, { from: undefined, doubtful: false, setting: openTemplate(object, found) }),
  );
}

function pathsTo(field: string, values: unknown): string[][] {
  return Object.entries(isRecord(values) ? values : {}).flatMap(([key, inner]) =>
    key === field ? [[key]] : pathsTo(field, inner).map((rest) => [key, ...rest]),
  );
}

/** The chart's value that most likely gives a workload's field: under a key that its name ends with, else at the top. */
function valueFor({ chart }: RenderedRelease, workload: string, field: string): KeyPath | undefined {
  const name = workload.replaceAll("-", "");
  const paths = (field === "replicas" ? [field, "replicaCount"] : [field]).flatMap((key) =>
    pathsTo(key, chart.defaults),
  );
  const named = paths.find((path) => path.length > 1 && name.endsWith(path.at(-2)?.toLowerCase() ?? ""));
  return named ?? paths.find((path) => path.length === 1 || paths.length === 1);
}

export function releaseWorkloads(from: RenderedRelease): Workload[] {
  const { object: release, partialValues } = from.release;
  return from.objects.filter(runsPods).flatMap((object) => {
    const setting: FindSetting = (field) => {
      const path = valueFor(from, object.name, field);
      const name = `${path ? `\`${path.join(".")}\`` : `its ${field}`} in the values of ${release.id}`;
      return { at: release.at(["spec", "values", ...(path ?? [])]), name };
    };
    const placed = { ...object, at: () => release.at(["spec", "values"]) };
    return listPodTemplates(object).map((found) =>
      createWorkload(placed, found, { from, doubtful: partialValues, setting }),
    );
  });
}
