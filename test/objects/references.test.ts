import { describe, expect, it } from "vitest";
import { stringify } from "yaml";
import { lazy } from "../../src/base/once";
import { editedTree, workTree } from "../../src/base/tree";
import { check } from "../../src/commands/check";
import { generate } from "../../src/commands/generate";
import { checkOffline, eksModule, nodeClass, nodePool, prod, release, TODAY } from "../check/cluster";
import { configMap, fluxKustomization, kustomization, yaml } from "../flux/manifests";
import { tempRepo, type Files } from "../support/repo";
import { runOver } from "../support/runs";
import { lacks } from "../support/tools";
import { describeFindings, testCases, type Case } from "./cases";
import { claim, deployment, inNamespace, mounting, object } from "./objects";

const FOLDER = "kubernetes/lab/flux";
const OWN_RULES = /^(reference|class|service|claim|storage|volume|plugin-config)/;

const generated = lazy(async () => {
  const apps = { karpenter: false, "node-feature-discovery": false, "aws-efa-k8s-device-plugin": false };
  const lab = { region: "us-east-2", apps, nodePools: { general: false } };
  const repo = tempRepo({ "gitops.yaml": stringify({ apiVersion: "gitops-init/v1", clusters: { lab } }) });
  await generate(repo.dir);
  return repo;
});

/** Adds the files to a generated cluster, which is known to start empty. */
async function checkGenerated(files: Files) {
  const repo = await generated();
  const names = Object.keys(files).map((path) => `  - ${path.slice(FOLDER.length + 1)}\n`);
  const index = repo.read(`${FOLDER}/kustomization.yaml`).replace("resources:\n", `resources:\n${names.join("")}`);
  const edits = Object.entries({ ...files, [`${FOLDER}/kustomization.yaml`]: index });
  const tree = editedTree(workTree(repo.dir), new Map(edits.map(([path, text]) => [path, Buffer.from(text)])));
  const result = await check(runOver(tree, { offline: true, now: TODAY }));
  return { ...result, findings: result.findings.filter(({ rule }) => OWN_RULES.test(rule)) };
}

const named = (kind: string, name: string, rest: object = {}) => object("v1", kind, name, rest);
const fromKey = (field: string, reference: object) =>
  deployment({}, { env: [{ name: "A", valueFrom: { [field]: reference } }] });
const storageClass = (name: string, provisioner: string, rest: object = {}) =>
  object("storage.k8s.io/v1", "StorageClass", name, {
    provisioner,
    volumeBindingMode: "WaitForFirstConsumer",
    ...rest,
  });
const volume = (spec: object = {}) =>
  named("PersistentVolume", "$HERE", {
    spec: {
      accessModes: ["ReadWriteOnce"],
      capacity: { storage: "1Gi" },
      storageClassName: "static",
      nfs: { server: "a", path: "/" },
      ...spec,
    },
  });
const ingress = (service: string) =>
  object("networking.k8s.io/v1", "Ingress", "web", {
    spec: { defaultBackend: { service: { name: service, port: { number: 80 } } } },
  });
const externalSecret = (target: object) =>
  object("external-secrets.io/v1", "ExternalSecret", "login", { spec: { target } });
const usesLogin = fromKey("secretKeyRef", { name: "login", key: "password" });
const usesData = (replicas: number) => mounting({ persistentVolumeClaim: { claimName: "data" } }, { replicas });
const serviceWith = (spec: object) => named("Service", "web", { spec: { ports: [{ port: 80 }], ...spec } });
const service = serviceWith({});
const listening = deployment({}, { ports: [{ name: "http", containerPort: 80 }] });
const targeting = (targetPort: string) => serviceWith({ selector: { app: "web" }, ports: [{ port: 80, targetPort }] });
const EBS = "ebs.csi.aws.com";

const route = (backend: object) =>
  object("gateway.networking.k8s.io/v1", "HTTPRoute", "web", { spec: { rules: [{ backendRefs: [backend] }] } });
const login = named("Secret", "login", { stringData: { user: "a" } });

const CASES: Case[] = [
  [
    "a service account that is misspelt",
    /^error reference-missing \| serviceAccountName: traner .*Did you mean "trainer"/,
    [deployment({ serviceAccountName: "traner" }), named("ServiceAccount", "trainer")],
    [deployment({ serviceAccountName: "default" })],
  ],
  [
    "a ConfigMap of another namespace",
    /^error reference-missing .*It is in the namespace "sound-1"/,
    [mounting({ configMap: { name: "settings" } })],
    [mounting({ configMap: { name: "settings" } }), named("ConfigMap", "settings")],
  ],
  [
    "a volume that is neither there nor optional",
    /^warning reference-missing \| secretName: tls/,
    [mounting({ secret: { secretName: "tls" } })],
    [mounting({ secret: { secretName: "tls", optional: true } })],
  ],
  [
    "a key that a ConfigMap lacks",
    /^error reference-missing \| key: levl .*Did you mean "level"/,
    [fromKey("configMapKeyRef", { name: "log", key: "levl" }), named("ConfigMap", "log", { data: { level: "1" } })],
    [fromKey("configMapKeyRef", { name: "log", key: "level" }), named("ConfigMap", "log", { data: { level: "1" } })],
  ],
  [
    "a Secret that an ExternalSecret names otherwise",
    /^warning reference-missing/,
    [usesLogin, externalSecret({ name: "db" })],
    [usesLogin, externalSecret({})],
  ],
  [
    "a Secret, unless an operator may make it",
    /^warning reference-missing/,
    [usesLogin],
    [usesLogin, object("example.com/v1", "Database", "login")],
  ],
  ["a claim that nothing defines", /^error reference-missing \| claimName: data/, [usesData(1)], [usesData(0)]],
  [
    "an Ingress's Service",
    /^warning reference-missing .*Service/,
    [ingress("site"), service],
    [ingress("web"), service],
  ],
  [
    "an Ingress's port",
    /^warning service-unreachable \| number: 80/,
    [ingress("web"), serviceWith({ ports: [{ port: 81 }] })],
    [ingress("web"), service],
  ],
  [
    "a Service that misses its workload's pods",
    /^warning service-unreachable .*selects no pod/,
    [serviceWith({ selector: { app: "site" } }), listening],
    [serviceWith({ selector: { app: "web" } }), listening],
  ],
  [
    "a port name that no pod has",
    /^warning service-unreachable \| targetPort: web/,
    [targeting("web"), listening],
    [targeting("http"), listening],
  ],
  [
    "a load balancer without its controller",
    /^warning service-unreachable .*Load Balancer Controller/,
    [serviceWith({ type: "LoadBalancer", loadBalancerClass: "service.k8s.aws/nlb" })],
    [serviceWith({ type: "LoadBalancer" })],
  ],
  [
    "a priority class",
    /^error class-missing \| priorityClassName: high/,
    [deployment({ priorityClassName: "high" })],
    [deployment({ priorityClassName: "system-node-critical" })],
  ],
  [
    "a runtime class",
    /^error class-missing \| runtimeClassName: nvidia/,
    [deployment({ runtimeClassName: "nvidia" })],
    [deployment({ runtimeClassName: "kata" }), object("node.k8s.io/v1", "RuntimeClass", "kata", { handler: "kata" })],
  ],
  [
    "a claim without a class",
    /^error claim-unbound .*no default class since 1\.30/,
    [claim()],
    [claim({ storageClassName: "" })],
  ],
  [
    "a storage class that nothing defines",
    /^error class-missing \| storageClassName: gp3/,
    [claim({ storageClassName: "gp3" })],
    [claim({ storageClassName: "ebs" }), storageClass("ebs", EBS), object("storage.k8s.io/v1", "CSIDriver", EBS)],
  ],
  [
    "a class whose driver nothing installs",
    /^error storage-driver-missing .*aws-efs-csi-driver/,
    [claim({ storageClassName: "efs" }), storageClass("efs", "efs.csi.aws.com")],
    [claim({ storageClassName: "gp2" })],
  ],
  [
    "an EBS file system for many nodes",
    /^error claim-unbound .*ReadWriteMany/,
    [claim({ storageClassName: "ebs", accessModes: ["ReadWriteMany"] })],
    [claim({ storageClassName: "ebs", accessModes: ["ReadWriteMany"], volumeMode: "Block" })],
  ],
  [
    "a claim of another class than its volume",
    /^error claim-unbound .*storageClassName: "static"/,
    [claim({ volumeName: "$HERE", storageClassName: "" }), volume()],
    [claim({ volumeName: "$HERE", storageClassName: "static" }), volume()],
  ],
  [
    "replicas that share an EBS volume",
    /^warning volume-unreachable \| claimName: data/,
    [usesData(2), claim({ storageClassName: "ebs" })],
    [usesData(1), claim({ storageClassName: "ebs" })],
  ],
  [
    "an EBS class that picks the zone first",
    /^warning volume-unreachable .*WaitForFirstConsumer/,
    [storageClass("early", EBS, { volumeBindingMode: undefined })],
    [storageClass("nfs", "nfs.csi.k8s.io", { volumeBindingMode: undefined })],
  ],
  [
    "a route's backend that is misspelt",
    /^warning reference-missing .*Did you mean "web"/,
    [route({ name: "wep" }), service],
    [route({ kind: "ServiceImport", name: "wep" }), service],
  ],
  [
    "a key that a Secret lacks, unless an ExternalSecret merges into it",
    /^error reference-missing .*the key "password"/,
    [usesLogin, login],
    [usesLogin, login, externalSecret({ creationPolicy: "Merge" })],
  ],
];

describe.skipIf(lacks("kustomize"))("references in a generated cluster", () => {
  testCases(CASES, checkGenerated, FOLDER);
});

describe.skipIf(lacks("kustomize"))("references in any other cluster", () => {
  const judge = async (objects: object[], more: Files = {}) => {
    const files = prod(
      objects.map((one) => inNamespace("apps", one)),
      more,
    );
    const result = await checkOffline(files);
    const findings = result.findings.filter(({ rule }) => OWN_RULES.test(rule));
    const unchecked = result.skipped.flatMap(({ code, name }) => (code === "reference" ? [name] : []));
    return { says: describeFindings({ findings }, files), unchecked };
  };
  const onEks = (more = "") => ({ "terraform/main.tf": eksModule({}, more) });

  it("only warns, and lists what a chart that was not read or the distribution may bring", async () => {
    const account = deployment({ serviceAccountName: "web" });
    const charted = { ...account, metadata: { name: "web", namespace: "kube-system" } };
    expect(await judge([account, charted, claim(), release("app")])).toEqual({
      says: [expect.stringMatching(/^warning reference-missing .*ServiceAccount\/apps\/web/)],
      unchecked: ["ServiceAccount/kube-system/web", "claim-unbound"],
    });
  });

  it("takes a driver from the Terraform's add-ons, and a default class from the repository", async () => {
    const metadata = { name: "gp3", annotations: { "storageclass.kubernetes.io/is-default-class": "true" } };
    const objects = [claim(), storageClass("gp3", EBS, { metadata })];
    expect((await judge(objects, onEks())).says).toEqual([expect.stringMatching(/^warning storage-driver-missing/)]);
    expect((await judge(objects, onEks("addons = { aws-ebs-csi-driver = {} }"))).says).toEqual([]);
  });

  it("names the hash that kustomize gives a release's values", async () => {
    const { says } = await judge([], {
      "clusters/prod/app/release.yaml": yaml(
        release("app", { targetNamespace: "apps", valuesFrom: [{ kind: "ConfigMap", name: "values" }] }),
      ),
      "clusters/prod/app/kustomization.yaml": kustomization({
        namespace: "kube-system",
        resources: ["release.yaml"],
        configMapGenerator: [{ name: "values", literals: ["values.yaml={}"] }],
      }),
    });
    expect(says).toEqual([expect.stringMatching(/^warning reference-missing .*disableNameSuffixHash/)]);
  });

  it("finds a health check of an object that nothing defines", async () => {
    const healthChecks = ["web", "wep"].map((name) => ({ kind: "Deployment", name, namespace: "apps" }));
    const { says } = await judge([deployment(), fluxKustomization("apps", "./apps", { healthChecks })], {
      "apps/a.yaml": yaml(configMap("a", {})),
    });
    expect(says).toEqual([expect.stringMatching(/^warning reference-missing \| name: wep/)]);
  });

  it("finds a node label that names no configuration of NVIDIA's plugin", async () => {
    const pool = (name: string) => nodePool(name, {}, { labels: { "nvidia.com/device-plugin.config": name } });
    const plugin = release("nvidia-device-plugin", { values: { config: { map: { default: "{}", shared: "{}" } } } });
    const { says } = await judge([plugin, ...["shared", "sliced"].flatMap((name) => [pool(name), nodeClass(name)])]);
    expect(says).toEqual([expect.stringMatching(/^error plugin-config \| nvidia.com\/device-plugin.config: sliced/)]);
  });
});
