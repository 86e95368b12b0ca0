import { expect, test } from "vitest";
import { dig } from "../../src/base/data";
import { listPodTemplates } from "../../src/judge/placement/pod-templates";

const template = { spec: { containers: [{ name: "main", image: "busybox" }] } };
const job = (spec: object): object => ({ spec: { ...spec, template } });
const ray = {
  headGroupSpec: { template },
  workerGroupSpecs: [{ groupName: "gpu", replicas: 2, numOfHosts: 2, template }],
};

test.each<[string, object, string[]]>([
  ["v1 Pod", template.spec, ["- 1/0"]],
  ["apps/v1 Deployment", { replicas: "${REPLICAS}", template }, ["- ?/0"]],
  ["apps/v1 DaemonSet", { template }, ["- ?/0"]],
  ["batch/v1 Job", { parallelism: 10, completions: 4, template }, ["- 4/0"]],
  ["batch.volcano.sh/v1alpha1 Job", { tasks: [{ name: "w", replicas: 4, template }] }, ["w 4/4"]],
  ["batch.volcano.sh/v1alpha1 Job", { minAvailable: 2, tasks: [{ name: "w", replicas: 4, template }] }, ["w 4/0"]],
  ["batch/v1 CronJob", { jobTemplate: job({ parallelism: 2 }) }, ["- 2/0"]],
  [
    "kubeflow.org/v2beta1 MPIJob",
    { mpiReplicaSpecs: { Launcher: { template }, Worker: { replicas: 4, template } } },
    ["Launcher 1/1", "Worker 4/4"],
  ],
  [
    "kubeflow.org/v1 PyTorchJob",
    { elasticPolicy: { minReplicas: 2 }, pytorchReplicaSpecs: { Worker: { replicas: 4, template } } },
    ["Worker 4/2"],
  ],
  [
    "jobset.x-k8s.io/v1alpha2 JobSet",
    {
      replicatedJobs: [
        { name: "fetch", template: job({}) },
        {
          name: "train",
          replicas: 2,
          dependsOn: [{ name: "fetch", status: "Complete" }],
          template: job({ parallelism: 3 }),
        },
      ],
    },
    ["fetch 1/0", "train 6/6"],
  ],
  [
    "leaderworkerset.x-k8s.io/v1 LeaderWorkerSet",
    { replicas: 2, leaderWorkerTemplate: { size: 4, leaderTemplate: template, workerTemplate: template } },
    ["leader 2/1", "worker 6/3"],
  ],
  ["ray.io/v1 RayJob", { rayClusterSpec: ray }, ["head 1/0", "gpu 4/0"]],
  ["ray.io/v1 RayService", { rayClusterConfig: ray }, ["head 1/0", "gpu 4/0"]],
  ["example.com/v1 Simulation", { stages: [{ pod: template }] }, ["stages.0.pod ?/0"]],
  ["helm.toolkit.fluxcd.io/v2 HelmRelease", { values: { template } }, []],
  ["monitoring.coreos.com/v1 Prometheus", template.spec, []],
])("a %s gives each template with its role, replicas and gang", (type, spec, expected) => {
  const [apiVersion, kind] = type.split(" ");
  const value = { apiVersion, kind, spec };
  const found = listPodTemplates({ value });
  expect(found.map(({ role = "-", replicas = "?", gang }) => `${role} ${replicas}/${gang}`)).toEqual(expected);
  for (const { path } of found) expect(dig(value, ...path, "spec", "containers")).toEqual(template.spec.containers);
});
