// Workloads for the placement tests, and a way to ask one `check` about many of them.
import { check, type CheckResult } from "../../src/commands/check";
import { eksModule, prod, TODAY } from "../check/cluster";
import { treeOf } from "../flux/manifests";
import { runOver } from "../support/runs";

export const GPU = "nvidia.com/gpu";
export const EFA = "vpc.amazonaws.com/efa";
export const TYPE = "node.kubernetes.io/instance-type";
export const ZONE = "topology.kubernetes.io/zone";
export const POOL = "karpenter.sh/nodepool";

export const tolerate = (...keys: string[]) => ({ tolerations: keys.map((key) => ({ key, operator: "Exists" })) });

export function container(limits: object, name = "main") {
  return {
    name,
    image: "example.invalid/job",
    resources: { limits },
    volumeMounts: [{ name: "shm", mountPath: "/dev/shm" }],
  };
}

export function template(limits: object, more: object = {}) {
  const volumes = [{ name: "shm", emptyDir: { medium: "Memory" } }];
  return { spec: { containers: [container(limits)], volumes, ...more } };
}

export function object(apiVersion: string, kind: string, name: string, spec: object, metadata: object = {}) {
  return { apiVersion, kind, metadata: { name, namespace: "default", ...metadata }, spec };
}

export const pod = (name: string, limits: object, more: object = {}) =>
  object("v1", "Pod", name, template(limits, more).spec);

export const job = (name: string, limits: object, more: object = {}, spec: object = {}, metadata: object = {}) =>
  object(
    "batch/v1",
    "Job",
    name,
    { template: template(limits, { restartPolicy: "Never", ...more }), ...spec },
    metadata,
  );

export function service(name: string, limits: object, more: object = {}, spec: object = {}, kind = "Deployment") {
  const labels = { app: name };
  return object("apps/v1", kind, name, {
    selector: { matchLabels: labels },
    template: { metadata: { labels }, ...template(limits, more) },
    ...spec,
  });
}

export const daemon = (name: string, limits: object, more: object = {}) => service(name, limits, more, {}, "DaemonSet");

const PLACEMENT_RULES = /^(workload|controller|daemon|nodes|monitor|pool|startup|queue|flavor|runtime)-/;

export function openResult(result: CheckResult) {
  const findings = result.findings.filter(({ rule }) => PLACEMENT_RULES.test(rule));
  const about = (name: string) =>
    findings.filter(({ message }) =>
      new RegExp(`(\\b[A-Z]\\w+/(\\w+/)?|^node pool "|^the nodes of node pool ")${name}(?![\\w-])`).test(
        message.split("\n")[0]!,
      ),
    );
  return {
    ...result,
    findings,
    about,
    /** All that is said of an object or a node set, as `severity rule: message fix`. */
    say: (name: string) =>
      about(name)
        .map(({ severity, rule, message, fix }) => `${severity} ${rule}: ${message} ${fix}`)
        .join("\n"),
    row: (name: string) => result.placement.find(({ workload }) => workload.endsWith(`/${name}`))!,
  };
}

export type Answers = ReturnType<typeof openResult>;

/** Nothing is downloaded, so a cluster with a release has to be `offline`. */
export async function ask(groups: object, objects: object[], more = "", offline = false) {
  const files = prod(objects, { "terraform/eks.tf": eksModule(groups, more) });
  return { ...openResult(await check(runOver(treeOf(files), { now: TODAY, offline }))), files };
}
