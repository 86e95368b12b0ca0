import { describe } from "vitest";
import { stringify } from "yaml";
import { checkOffline, eksModule, prod } from "../check/cluster";
import { chartSpec } from "../flux/manifests";
import { lacks } from "../support/tools";
import { testCases, type Case } from "./cases";
import { budget, deployment, mounting, object, RESTRICTED_CONTEXT } from "./objects";

const enforcing = (level: string) => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: { labels: { "pod-security.kubernetes.io/enforce": level } },
});
const quota = (hard: object) => object("v1", "ResourceQuota", "team", { spec: { hard } });
const range = (entry: object) =>
  object("v1", "LimitRange", "team", { spec: { limits: [{ type: "Container", ...entry }] } });
const sized = (resources: object, replicas = 1) => deployment({}, { resources }, { replicas });
const replicated = (replicas: number | undefined) => deployment({}, {}, { replicas });
const autoscaler = (minReplicas: number) =>
  object("autoscaling/v2", "HorizontalPodAutoscaler", "web", {
    spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" }, minReplicas, maxReplicas: 9 },
  });
const served = (webhook: object) => [
  deployment(),
  object("v1", "Service", "web", { spec: { selector: { app: "web" }, ports: [{ port: 443 }] } }),
  object("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "$HERE", {
    webhooks: [
      {
        name: "pods.example.com",
        admissionReviewVersions: ["v1"],
        sideEffects: "None",
        clientConfig: { service: { namespace: "$HERE", name: "web" } },
        rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
        ...webhook,
      },
    ],
  }),
];
const elsewhere = { matchExpressions: [{ key: "kubernetes.io/metadata.name", operator: "NotIn", values: ["$HERE"] }] };
const hostPath = mounting({ hostPath: { path: "/dev" } });

const ADMISSION: Case[] = [
  [
    "a host path under the baseline level",
    /^error pod-security \| hostPath: .*no hostPath volume.*enforce: privileged/,
    [enforcing("baseline"), hostPath],
    [enforcing("privileged"), hostPath],
  ],
  [
    "a plain pod under the restricted level",
    /^error pod-security .*runAsNonRoot: true.*enforce: baseline/,
    [enforcing("restricted"), deployment()],
    [enforcing("restricted"), deployment({}, { securityContext: RESTRICTED_CONTEXT })],
  ],
  [
    "a pod without the request that a quota demands",
    /^error quota-refused .*sets no requests\.cpu/,
    [quota({ cpu: 8 }), deployment()],
    [quota({ cpu: 8 }), range({ default: { cpu: 1 } }), deployment()],
  ],
  [
    "more GPUs than the quota has",
    /^warning quota-refused .*holds 1 of its 2 pods/,
    [quota({ "requests.nvidia.com/gpu": 1 }), sized({ limits: { "nvidia.com/gpu": 1 } }, 2)],
    [quota({ "requests.nvidia.com/gpu": 2 }), sized({ limits: { "nvidia.com/gpu": 1 } }, 2)],
  ],
  [
    "a request above the default limit",
    /^error quota-refused \| memory: 2Gi .*above the limit of 1Gi/,
    [range({ default: { memory: "1Gi" } }), sized({ requests: { memory: "2Gi" } })],
    [range({ default: { memory: "1Gi" } }), sized({ requests: { memory: "2Gi" }, limits: { memory: "2Gi" } })],
  ],
  [
    "a limit above the LimitRange's",
    /^error quota-refused .*allows 2/,
    [range({ max: { cpu: 2 } }), sized({ limits: { cpu: 3 } })],
    [range({ max: { cpu: 2 } }), sized({ limits: { cpu: "2000m" } })],
  ],
  [
    "root under runAsNonRoot",
    /^error container-unstartable \| runAsUser: 0/,
    [deployment({ securityContext: { runAsNonRoot: true } }, { securityContext: { runAsUser: 0 } })],
    [
      deployment(
        { securityContext: { runAsNonRoot: true } },
        { securityContext: { runAsUser: 0, runAsNonRoot: false } },
      ),
    ],
  ],
  [
    "memory in thousandths of a byte",
    /^error container-unstartable \| memory: 512m/,
    [sized({ limits: { memory: "512m" } })],
    [sized({ limits: { memory: "512M" } })],
  ],
  [
    "a budget that needs the only replica",
    /^warning eviction-blocked \| minAvailable: 1 .*runs 1 pod/,
    [budget({ minAvailable: 1 }), replicated(undefined)],
    [budget({ minAvailable: 1 }), replicated(2)],
  ],
  [
    "a percentage that rounds up to every replica",
    /^warning eviction-blocked/,
    [budget({ minAvailable: "70%" }), replicated(3)],
    [budget({ minAvailable: "66%" }), replicated(3)],
  ],
  [
    "a budget at an autoscaler's minimum",
    /^warning eviction-blocked/,
    [budget({ minAvailable: 2 }), replicated(5), autoscaler(2)],
    [budget({ minAvailable: 2 }), replicated(undefined), autoscaler(3)],
  ],
  [
    "a budget of nothing",
    /^warning eviction-blocked \| maxUnavailable: 0/,
    [budget({ maxUnavailable: 0 })],
    [budget({ maxUnavailable: "1%" })],
  ],
  [
    "two budgets over one pod",
    /^warning eviction-blocked .*both cover Deployment/,
    [budget({ maxUnavailable: 1 }), budget({ maxUnavailable: 1 }, "all"), replicated(3)],
    [
      budget({ maxUnavailable: 1 }),
      budget({ maxUnavailable: 1, selector: { matchLabels: { app: "db" } } }, "db"),
      replicated(3),
    ],
  ],
  [
    "a webhook that must admit its own pods",
    /^warning webhook-deadlock/,
    served({}),
    served({ namespaceSelector: elsewhere }),
  ],
];

const plugin = (config: object) =>
  object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "plugin", {
    spec: { interval: "1h", ...chartSpec("nvidia-device-plugin", "0.20.0"), values: { config } },
  });
const operator = (config: object) =>
  object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "operator", {
    spec: { interval: "1h", ...chartSpec("gpu-operator", "v25.10.0"), values: { devicePlugin: { config } } },
  });
const slicing = (resource: object = {}, key = "timeSlicing") =>
  stringify({
    version: "v1",
    sharing: { [key]: { resources: [{ name: "nvidia.com/gpu", replicas: 4, ...resource }] } },
  });
const configs = (data: object) => object("v1", "ConfigMap", "configs", { data });

const PLUGIN: Case[] = [
  [
    "a default without configurations",
    /^warning plugin-config \| default: .*config\.default does nothing/,
    [plugin({ default: slicing() })],
    [plugin({ map: { default: slicing() } })],
  ],
  [
    "a default that names no configuration",
    /^error plugin-config \| default: shard .*Did you mean "shared"/,
    [plugin({ name: "configs", default: "shard" }), configs({ shared: slicing() })],
    [plugin({ name: "configs", default: "shared" }), configs({ shared: slicing() })],
  ],
  [
    "a count in quotes",
    /^error plugin-config .*replicas must be a whole number/,
    [plugin({ map: { any: slicing({ replicas: "4" }) } })],
    [plugin({ map: { any: slicing({}, "timeslicing") } })],
  ],
  [
    "a key that the plugin ignores",
    /^warning plugin-config .*Did you mean "timeSlicing"/,
    [plugin({ map: { any: slicing({}, "time-slicing") } })],
    [plugin({ map: { any: slicing({}, "mps") } })],
  ],
  [
    "the GPU Operator's configurations when nothing picks one",
    /^warning plugin-config .*uses none of its configurations/,
    [operator({ name: "configs" }), configs({ any: slicing() })],
    [operator({ name: "configs", default: "any" }), configs({ any: slicing() })],
  ],
];

describe.skipIf(lacks("kustomize"))("admission and the device plugin's configuration", () => {
  const terraform = { "terraform/main.tf": eksModule({}) };
  testCases([...ADMISSION, ...PLUGIN], (files) => checkOffline(prod([], { ...terraform, ...files })), "clusters/prod");
});
