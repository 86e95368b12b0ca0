import { describe, expect, it } from "vitest";
import { judgeFluxApi, judgeKubernetesApi } from "../../src/judge/objects/apis";
import { checkOffline, checkWith, eksModule, found, prod, release } from "../check/cluster";
import { chartSpec, configMap, fluxInstance, fluxKustomization, secret, withApps, yaml } from "../flux/manifests";
import { startChartServer } from "../support/chart-server";
import { reply, serve } from "../support/http-server";
import { lacks } from "../support/tools";
import { describeFindings, testCases, type Case } from "./cases";
import { budget, deployment, inNamespace, object, podSpec } from "./objects";

const helmRelease = (spec: object, version = "v2") =>
  object(`helm.toolkit.fluxcd.io/${version}`, "HelmRelease", "app", {
    spec: { interval: "1h", ...chartSpec("app", "1.0.0"), ...spec },
  });
const repository = (spec: object) =>
  object("source.toolkit.fluxcd.io/v1", "HelmRepository", "charts", { spec: { interval: "1h", ...spec } });
const job = (pod: object) => object("batch/v1", "Job", "train", { spec: { template: { spec: podSpec(pod) } } });
const pyTorchJob = (resources: object) =>
  object("kubeflow.org/v1", "PyTorchJob", "train", {
    spec: { pytorchReplicaSpecs: { Worker: { replicas: 0, template: { spec: podSpec({}, { resources }) } } } },
  });
const alert = (kind: string) =>
  object("notification.toolkit.fluxcd.io/v1beta3", "Alert", "all", {
    spec: { providerRef: { name: "a" }, eventSources: [{ kind, name: "*" }] },
  });
const sized = (resources: object) => deployment({}, { resources });
const onFlux = (version: string) => fluxInstance({ distribution: { version, registry: "ghcr.io/fluxcd" } });

const CIPHERTEXT = "ENC[AES256_GCM,data:AA==,iv:AA==,tag:AA==,type:str]";

const CASES: Case[] = [
  [
    "a removed API",
    /^error api-not-served \| apiVersion: policy\/v1beta1 .*removed in 1\.25.*policy\/v1\./,
    [budget({ maxUnavailable: 1 }, "web", "policy/v1beta1")],
    [budget({ maxUnavailable: 1 })],
  ],
  [
    "a mistyped field",
    /^error object-invalid \| replicaz: 2 .*Did you mean "replicas"/,
    [deployment({}, {}, { replicaz: 2 })],
    [deployment({}, {}, { replicas: 2 })],
  ],
  [
    "a missing selector",
    /^error object-invalid .*spec\.selector is required/,
    [deployment({}, {}, { selector: undefined })],
    [deployment()],
  ],
  [
    "a field at the wrong depth",
    /^error object-invalid .*belongs under spec\.template\.spec/,
    [deployment({}, {}, { nodeSelector: {} })],
    [deployment({ nodeSelector: {} })],
  ],
  [
    "a number where text must be",
    /^error object-invalid \| value: 1 .*in quotes/,
    [deployment({}, { env: [{ name: "A", value: 1 }] })],
    [deployment({}, { env: [{ name: "A", value: "1" }] })],
  ],
  [
    "a request above its limit",
    /^error object-invalid .*above its limit/,
    [sized({ requests: { memory: "2Gi" }, limits: { memory: "2G" } })],
    [sized({ requests: { memory: "2G" }, limits: { memory: "2Gi" } })],
  ],
  [
    "a Job that would restart for ever",
    /^error object-invalid .*Never or OnFailure/,
    [job({})],
    [job({ restartPolicy: "Never" })],
  ],
  [
    "a part of a GPU in an operator's pod template",
    /^error resource-invalid .*whole number/,
    [pyTorchJob({ limits: { "nvidia.com/gpu": 0.5 } })],
    [pyTorchJob({ limits: { "nvidia.com/gpu": 1 } })],
  ],
  [
    "a mistyped field of a HelmRelease",
    /^error resource-invalid \| valuez: .*Did you mean "values"/,
    [helmRelease({ valuez: { a: 1 } })],
    [helmRelease({ values: { a: 1 } })],
  ],
  [
    "a HelmRelease at v2beta1",
    /^error api-not-served .*Flux removed in 2\.7/,
    [helmRelease({}, "v2beta1")],
    [helmRelease({})],
  ],
  [
    "a field that no Flux has",
    /^error resource-invalid/,
    [helmRelease({ colour: "red" })],
    [helmRelease({ suspend: true })],
  ],
  [
    "an Alert's source, unless it is the Flux Operator's",
    /^error resource-invalid/,
    [alert("HelmRelese")],
    [alert("FluxInstance")],
  ],
  [
    "an OCI URL without its type",
    /^error resource-invalid \| url: oci.*type: oci/,
    [repository({ url: "oci://example.com/charts" })],
    [repository({ url: "oci://example.com/charts", type: "oci" })],
  ],
];

describe.skipIf(lacks("kustomize"))("objects against the schemas that we carry", () => {
  const terraform = { "terraform/main.tf": eksModule({}) };
  testCases(CASES, (files) => checkOffline(prod([onFlux("2.8.x")], { ...terraform, ...files })), "clusters/prod");

  it("finds a manifest that gets no namespace, and a SOPS Secret that nothing decrypts", async () => {
    const data = { token: CIPHERTEXT };
    const encrypted = (name: string) =>
      object("v1", "Secret", name, { metadata: { name, namespace: "apps" }, data, sops: { mac: "x" } });
    const files = withApps({
      "apps/a.yaml": yaml(object("v1", "ConfigMap", "a"), encrypted("a")),
      "sound/b.yaml": yaml(object("v1", "ConfigMap", "b"), encrypted("b")),
      "clusters/prod/sound.yaml": yaml(
        fluxKustomization("sound", "./sound", { targetNamespace: "apps", decryption: { provider: "sops" } }),
      ),
    });
    expect(describeFindings(await checkOffline(files), files)).toEqual([
      expect.stringMatching(/^error namespace-unset .*ConfigMap\/a has no namespace/),
      expect.stringMatching(/^error sops-undecrypted .*Secret\/apps\/a .*Flux refuses it/),
    ]);
  });
});

describe.skipIf(lacks("kustomize"))("what Flux's settings refuse", () => {
  it.each([
    [true, ["error resource-invalid"]],
    [false, []],
  ])("with multitenant: %s, finds %j for a source in another namespace", async (multitenant, expected) => {
    expect(
      found(
        await checkOffline(
          prod([fluxInstance({ distribution: { version: "2.x" }, cluster: { multitenant } }), release("app")]),
        ),
      ),
    ).toEqual(expected);
  });

  it.each([
    [undefined, ["warning sops-undecrypted"]],
    [{ name: "age" }, []],
  ])("with the key %j, finds %j for a Secret that needs an age key", async (secretRef, expected) => {
    const encrypted = { ...secret("a", { token: CIPHERTEXT }), sops: { mac: "x", age: [{ recipient: "age1" }] } };
    const files = withApps({ "apps/a.yaml": yaml(encrypted) }, { decryption: { provider: "sops", secretRef } });
    expect(found(await checkOffline(files))).toEqual(expected);
  });
});

describe("the APIs of a version", () => {
  it.each([
    ["flowcontrol.apiserver.k8s.io/v1beta3", "FlowSchema", "1.31", "1.32"],
    ["autoscaling/v2beta2", "HorizontalPodAutoscaler", "1.25", "1.26"],
    ["resource.k8s.io/v1", "DeviceClass", "1.34", "1.33"],
  ])("has %s %s at %s and not at %s", (apiVersion, kind, serving, other) => {
    expect(judgeKubernetesApi({ apiVersion, kind }, serving)).toBeUndefined();
    expect(judgeKubernetesApi({ apiVersion, kind }, other)?.certainty).toBe("certain");
  });

  it("only suspects a removal when Flux's version is not known", () => {
    const old = { apiVersion: "helm.toolkit.fluxcd.io/v2beta1", kind: "HelmRelease" };
    expect([undefined, "2.6.4", "2.7.0"].map((version) => judgeFluxApi(old, version)?.certainty)).toEqual([
      "likely",
      undefined,
      "certain",
    ]);
  });
});

describe.skipIf(lacks("helm", "kustomize"))("a chart's objects", () => {
  const schema = {
    type: "object",
    properties: { spec: { type: "object", properties: { size: { type: "integer" } } } },
  };
  const crd = (group: string, kind: string) =>
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", `${kind.toLowerCase()}s.${group}`, {
      spec: {
        group,
        names: { kind },
        scope: "Namespaced",
        versions: [{ name: "v1", schema: { openAPIV3Schema: schema } }],
      },
    });
  const monitor = yaml(object("monitoring.coreos.com/v1", "PodMonitor", "app"));
  const failingTest = yaml({
    ...configMap("test", { a: 1 }),
    metadata: { name: "test", annotations: { "helm.sh/hook": "test" } },
  });
  const files = {
    "values.yaml": "prometheus: { enable: false }\nwidget: {}\n",
    "templates/crd.yaml": yaml(crd("example.com", "Widget")),
    "templates/widget.yaml":
      "{ apiVersion: example.com/v1, kind: Widget, metadata: { name: app }, spec: {{ toJson .Values.widget }} }",
    "templates/monitor.yaml": `{{- if .Values.prometheus.enable }}\n${monitor}{{- end }}`,
    "templates/list.yaml": yaml(object("v1", "List", "named", { items: [configMap("listed", {})] })),
    "templates/test.yaml": failingTest,
  };
  const monitored = release("app", { values: { prometheus: { enable: true } } });
  const widget = (spec: object) => release("app", { values: { widget: spec } });

  it.each([
    ["error", {}],
    ["warning", { "bootstrap/helmfile.yaml": "releases: []\n" }],
  ])("gives the severity %s to a resource beside the release of its CRD, given %j", async (severity, more) => {
    const server = await startChartServer([{ name: "app", version: "1.0.0", files }]);
    const objects = [release("app"), inNamespace("apps", object("example.com/v1", "Widget", "mine"))];
    const result = await checkWith(server, prod(objects, more)).finally(() => server.close());
    expect(found(result)).toEqual([`${severity} resource-before-crd`]);
  });

  it("takes a schema that helm cannot download for a failed download", async () => {
    const empty = await serve(reply(404, ""));
    const schema = JSON.stringify({ $ref: `${empty.url}/values.schema.json` });
    const server = await startChartServer([{ name: "app", version: "1.0.0", files: { "values.schema.json": schema } }]);
    const result = await checkWith(server, prod([release("app")])).finally(() =>
      Promise.all([server.close(), empty.close()]),
    );
    expect([found(result), result.downloadFailed]).toEqual([[], true]);
  });

  it.each([
    ["a kind whose CRD nothing installs", ["warning crd-missing"], [monitored]],
    ["the same once its CRD is there", [], [monitored, crd("monitoring.coreos.com", "PodMonitor")]],
    ["an unknown field on Flux 2.8", ["error resource-invalid"], [widget({ sise: 1 }), onFlux("2.8.x")]],
    ["the same on Flux 2.7, which drops it", ["warning resource-invalid"], [widget({ sise: 1 }), onFlux("2.7.x")]],
  ])("judges %s", async (_, expected, objects) => {
    const server = await startChartServer([{ name: "app", version: "1.0.0", files }]);
    const result = await checkWith(server, prod(objects)).finally(() => server.close());
    expect(found(result)).toEqual(expected);
  });
});
