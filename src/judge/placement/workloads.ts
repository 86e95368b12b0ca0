import type { FluxObject, KubeObject } from "../../repository/flux/model";
import type { RenderedRelease } from "../../repository/render/model";
import type { Position } from "../../base/located";
import { dig, isRecord, listAt, textAt, type KeyPath } from "../../base/data";
import type { Device } from "./model";
import { podOf, type Pod } from "./pod";

export type Role = Device | "nfd-worker" | "gpu-labeller" | "flux" | "karpenter" | "dns";

/** Where one of a pod's fields is set. */
export interface PodField {
  at: Position;
  /** For a sentence, such as "`worker.tolerations` in the values of HelmRelease/kube-system/nfd". */
  name: string;
}

export interface Workload {
  id: string;
  kind: string;
  pod: Pod;
  replicas: number;
  role: Role | undefined;
  /** The release that renders it. */
  from: RenderedRelease | undefined;
  /** The cluster has values that we lack, so its pod may differ. */
  doubtful: boolean;
  setting(field: string): PodField;
}

const TEMPLATES = new Map<string, KeyPath>([
  ["apps/v1 Deployment", ["spec", "template"]],
  ["apps/v1 StatefulSet", ["spec", "template"]],
  ["apps/v1 DaemonSet", ["spec", "template"]],
  ["batch/v1 Job", ["spec", "template"]],
  ["batch/v1 CronJob", ["spec", "jobTemplate", "spec", "template"]],
]);

/** The first match wins, since NVIDIA's three DaemonSets share one chart and one image. */
const DAEMON_ROLES: [RegExp, Role | undefined][] = [
  [/nfd-worker|node-feature-discovery\S*-worker/, "nfd-worker"],
  [/mps-control-daemon/, undefined],
  [/gpu-feature-discovery/, "gpu-labeller"],
  [/\befa\S*-device-plugin/, "efa"],
  [/neuron\S*-device-plugin/, "neuron"],
  [/nvidia\S*-device-plugin/, "nvidia"],
];

/** By what it runs, since names are the user's to choose. */
function roleOf({ kind, name, value }: KubeObject, template: unknown, chart: string | undefined): Role | undefined {
  if (kind === "Deployment") {
    if (textAt(value, "metadata", "labels", "app.kubernetes.io/part-of") === "flux") return "flux";
    return chart === "karpenter" ? "karpenter" : undefined;
  }
  if (kind !== "DaemonSet") return undefined;
  const programs = listAt(template, "spec", "containers").flatMap((container) => [
    textAt(container, "name"),
    textAt(container, "image"),
    textAt(container, "command", 0),
  ]);
  const words = [name, ...programs].join(" ");
  return DAEMON_ROLES.find(([pattern]) => pattern.test(words))?.[1];
}

type Origin = Pick<Workload, "from" | "doubtful"> & { setting: (template: KeyPath, field: string) => PodField };

function workloadOf(object: KubeObject, { from, doubtful, setting }: Origin): Workload[] {
  const { id, kind, value } = object;
  const path = TEMPLATES.get(`${object.apiVersion} ${kind}`);
  const hook = textAt(value, "metadata", "annotations", "helm.sh/hook");
  if (!path || (hook !== undefined && !/install|upgrade/.test(hook))) return [];
  const template = dig(value, ...path);
  const replicas = dig(value, "spec", "replicas");
  return [
    {
      id,
      kind,
      from,
      doubtful,
      pod: podOf(template, kind === "DaemonSet"),
      replicas: typeof replicas === "number" ? replicas : 1,
      role: roleOf(object, template, from?.chart.name),
      setting: (field) => setting(path, field),
    },
  ];
}

export function manifestWorkloads(object: FluxObject): Workload[] {
  const setting: Origin["setting"] = (template, field) => ({
    at: object.at([...template, "spec", field]),
    name: `\`${field}\` in the pod template of ${object.id}`,
  });
  return object.encrypted ? [] : workloadOf(object, { from: undefined, doubtful: false, setting });
}

function pathsTo(field: string, values: unknown): string[][] {
  return Object.entries(isRecord(values) ? values : {}).flatMap(([key, inner]) =>
    key === field ? [[key]] : pathsTo(field, inner).map((rest) => [key, ...rest]),
  );
}

/** The chart's value that most likely gives a workload's field: under a key that its name ends with, else at the top. */
function valueFor({ chart }: RenderedRelease, workload: string, field: string): string[] | undefined {
  const name = workload.replaceAll("-", "");
  const paths = pathsTo(field, chart.defaults);
  const named = paths.find((path) => path.length > 1 && name.endsWith(path.at(-2)?.toLowerCase() ?? ""));
  return named ?? paths.find((path) => path.length === 1 || paths.length === 1);
}

export function releaseWorkloads(from: RenderedRelease): Workload[] {
  const { object: release, partialValues } = from.release;
  return from.objects.flatMap((object) => {
    const setting: Origin["setting"] = (_template, field) => {
      const path = valueFor(from, object.name, field);
      const name = `${path ? `\`${path.join(".")}\`` : `its ${field}`} in the values of ${release.id}`;
      return { at: release.at(["spec", "values", ...(path ?? [])]), name };
    };
    return workloadOf(object, { from, doubtful: partialValues, setting });
  });
}
