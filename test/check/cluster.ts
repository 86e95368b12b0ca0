// Small clusters and charts of our own, for the rules' tests.
import { stringify } from "yaml";
import { check, type CheckResult } from "../../src/commands/check";
import { bootstrapped, chartSpec, helmRelease, helmRepository, treeOf, yaml } from "../flux/manifests";
import type { TestChart } from "../support/chart-archive";
import type { Files } from "../support/repo";
import { runOver, type TreeOptions } from "../support/runs";

export const CHARTS = "charts.example.com";
export const TODAY = new Date("2026-08-01");

/** The cluster `prod`, whose root applies these objects. */
export const prod = (objects: object[], files: Files = {}): Files => ({
  ...bootstrapped(),
  "clusters/prod/objects.yaml": yaml(helmRepository(`https://${CHARTS}`), ...objects),
  ...files,
});

export const release = (chart: string, spec: object = {}, version = "1.0.0", name = chart) =>
  helmRelease(name, { ...chartSpec(chart, version), ...spec }, "kube-system");

export const checkOffline = (files: Files, options: TreeOptions = {}) =>
  check(runOver(treeOf(files), { offline: true, now: TODAY, ...options }));

export const checkWith = (server: { url: string }, files: Files) =>
  check(runOver(treeOf(files), { mirrors: { [CHARTS]: server.url }, now: TODAY }));

/** `["error source-missing"]`. */
export const found = ({ findings }: CheckResult) => findings.map(({ severity, rule }) => `${severity} ${rule}`);

export const table = ({ placement }: CheckResult) =>
  Object.fromEntries(placement.map(({ workload, runsOn }) => [workload.split("/").at(-1), runsOn]));

/** The line that a finding points at. */
export const lineOf = (files: Files, { file, line }: { file: string; line: number }) =>
  String(files[file]).split("\n")[line - 1].trim();

/** A call of the EKS module. JSON is valid HCL for a value. */
export const eksModule = (groups: object, more = "") => `module "eks" {
  source             = "terraform-aws-modules/eks/aws"
  version            = "21.19.0"
  name               = "prod"
  kubernetes_version = "1.35"
  eks_managed_node_groups = ${JSON.stringify(groups)}
  ${more}
}
`;

export const nodePool = (name: string, requirements: Record<string, string[]>, { labels = {}, taints = [] } = {}) => ({
  apiVersion: "karpenter.sh/v1",
  kind: "NodePool",
  metadata: { name },
  spec: {
    template: {
      metadata: { labels },
      spec: {
        nodeClassRef: { group: "karpenter.k8s.aws", kind: "EC2NodeClass", name },
        requirements: Object.entries(requirements).map(([key, values]) => ({ key, operator: "In", values })),
        taints,
      },
    },
  },
});

export const nodeClass = (name: string, spec: object = {}) => ({
  apiVersion: "karpenter.k8s.aws/v1",
  kind: "EC2NodeClass",
  metadata: { name },
  spec: { amiSelectorTerms: [{ alias: "al2023@v20260114" }], ...spec },
});

export const requires = (...terms: Record<string, string[]>[]) => ({
  nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: {
      nodeSelectorTerms: terms.map((term) => ({
        matchExpressions: Object.entries(term).map(([key, values]) => ({ key, operator: "In", values })),
      })),
    },
  },
});

export const workload = (kind: string, name: string, pod: object = {}, spec: object = {}) => ({
  apiVersion: "apps/v1",
  kind,
  metadata: { name, namespace: "default" },
  spec: {
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: { containers: [{ name: "main", image: "none" }], ...pod } },
    ...spec,
  },
});

/** A chart with one workload, placed by its values. */
export const workloadChart = (name: string, kind: string, values: object = {}, version = "1.0.0"): TestChart => ({
  name,
  version,
  files: {
    "values.yaml": stringify({ tolerations: [], nodeSelector: {}, affinity: {}, ...values }),
    "templates/workload.yaml": `apiVersion: apps/v1
kind: ${kind}
metadata:
  name: {{ .Release.Name }}
spec:
  selector: { matchLabels: { app: ${name} } }
  template:
    metadata: { labels: { app: ${name} } }
    spec:
      containers: [{ name: main, image: example.com/${name} }]
      tolerations: {{ toJson .Values.tolerations }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      affinity: {{ toJson .Values.affinity }}
`,
  },
});
