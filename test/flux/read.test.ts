import { describe, expect, it } from "vitest";
import { parseAllDocuments } from "yaml";
import { reply, serve } from "../support/http-server";
import { tempRepo, type Files } from "../support/repo";
import { must } from "../support/run";
import { lacks } from "../support/tools";
import {
  chartSpec,
  clusterIn,
  configMap,
  fluxKustomization,
  helmRelease,
  helmRepository,
  kustomization,
  secret,
  source,
  withApps,
  yaml,
} from "./manifests";

const MAP = yaml(configMap("map", { size: "small" }));
const SOURCE = yaml(helmRepository("https://charts.invalid"));

describe.skipIf(lacks("kustomize"))("reading a cluster", () => {
  it.skipIf(lacks("flux"))("gives the objects that flux build gives", async () => {
    const pod = {
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "pod" },
      spec: { containers: [{ name: "main", image: "web:1" }] },
    };
    const files = withApps(
      {
        "apps/map.yaml": yaml(configMap("map", { region: "${region}", tier: "${tier:=free}", kept: "$${region}" })),
        "apps/deep/pod.yaml": yaml(pod),
        "apps/listed/kustomization.yaml": kustomization({ configMapGenerator: [{ name: "made", literals: ["a=b"] }] }),
        "apps/listed/unlisted.yaml": yaml(configMap("unlisted", {})),
        "extra/kustomization.yaml": yaml({
          apiVersion: "kustomize.config.k8s.io/v1alpha1",
          kind: "Component",
          commonAnnotations: { extra: "here" },
        }),
      },
      {
        ...{ interval: "1h", prune: true, targetNamespace: "web", namePrefix: "eu-", components: ["../extra"] },
        images: [{ name: "web", newTag: "2" }],
        patches: [
          { target: { kind: "Pod" }, patch: '[{"op": "add", "path": "/spec/hostname", "value": "${region}"}]' },
        ],
        postBuild: { substitute: { region: "eu-west-1" } },
      },
    );
    const args = [
      "build",
      "kustomization",
      "apps",
      "--path",
      "apps",
      "--kustomization-file",
      "clusters/prod/apps.yaml",
      "--dry-run",
    ];
    const built = parseAllDocuments(await must("flux", args, { cwd: tempRepo(files).dir })).flatMap(
      (document) => document.toJS() ?? [],
    );
    for (const object of built) delete object.metadata.labels;
    const { kustomizations } = await clusterIn(files);
    expect(built).toHaveLength(3);
    expect(new Set(kustomizations[1]!.objects.map(({ value }) => value))).toEqual(new Set(built));
  });

  it("finds the version that an overlay sets, and where", async () => {
    const old = { ...helmRelease("app", chartSpec("app", "1.0.0")), apiVersion: "helm.toolkit.fluxcd.io/v2beta1" };
    const { releases } = await clusterIn(
      withApps({
        "base/kustomization.yaml": kustomization({ resources: ["all.yaml"] }),
        "base/all.yaml": `${SOURCE}---\n${yaml(old)}`,
        "apps/kustomization.yaml": kustomization({ resources: ["../base"], patches: [{ path: "version.yaml" }] }),
        "apps/version.yaml": yaml({ ...old, spec: { chart: { spec: { version: "2.0.0" } } } }),
      }),
    );
    expect(releases[0]).toMatchObject({ chart: { type: "http", version: "2.0.0" }, object: { file: "base/all.yaml" } });
    expect(releases[0]!.versionAt()).toEqual({ file: "apps/version.yaml", line: 9, column: 16 });
  });

  it("takes variables from a Kustomization that is built later, and notes those from a Secret", async () => {
    const { objects, secrets, problems } = await clusterIn(
      withApps(
        {
          "apps/map.yaml": yaml(configMap("map", { host: "${domain}" })),
          "clusters/prod/settings.yaml": yaml(fluxKustomization("settings", "./settings")),
          "settings/secret.yaml": yaml(secret("vars", { domain: "private.example" }, "flux-system")),
        },
        { postBuild: { substituteFrom: [{ kind: "Secret", name: "vars" }] } },
      ),
    );
    expect([objects.find(({ name }) => name === "map")?.value.data, secrets, problems]).toEqual([
      { host: "private.example" },
      ["private.example"],
      [],
    ]);
  });

  it("follows an ArtifactGenerator back to the repository's files", async () => {
    const artifacts = [{ name: "part", copy: [{ from: "@repo/teams/web/**", to: "@artifact/inner/" }] }];
    const generator = source("ArtifactGenerator", "parts", {
      sources: [{ alias: "repo", kind: "GitRepository", name: "flux-system" }],
      artifacts,
    });
    const { objects } = await clusterIn(
      withApps(
        {
          "clusters/prod/parts.yaml": yaml({ ...generator, apiVersion: "source.extensions.fluxcd.io/v1beta1" }),
          "teams/web/map.yaml": MAP,
        },
        { path: "./inner", sourceRef: { kind: "ExternalArtifact", name: "part" } },
      ),
    );
    expect(objects.find(({ name }) => name === "map")?.file).toBe("teams/web/map.yaml");
  });

  it("reads files whose lines end in a carriage return alone", async () => {
    const saved = (text: string) => `# A comment.\n${text}`.replaceAll("\n", "\r");
    const files = {
      "apps/kustomization.yaml": saved(kustomization({ resources: ["map.yaml"] })),
      "apps/map.yaml": saved(MAP),
    };
    const { objects } = await clusterIn(withApps(files));
    expect(objects.find(({ name }) => name === "map")?.at(["data", "size"])).toMatchObject({ line: 8 });
  });

  it("fetches a remote base through its mirror", async () => {
    const server = await serve(reply(200, MAP));
    const files = withApps({
      "apps/kustomization.yaml": kustomization({ resources: ["https://bases.invalid/map.yaml"] }),
    });
    const { objects } = await clusterIn(files, { mirrors: { "bases.invalid": server.url } }).finally(server.close);
    expect([objects.at(-1)?.id, server.requests[0]?.path]).toEqual(["ConfigMap/apps/map", "/map.yaml"]);
  });

  it.each(["*hunter2", "a${hunter2}"])("does not quote the password %s in a problem", async (password) => {
    const files = { "apps/secret.yaml": yaml(secret("auth", { p: "here" })).replace("here", password) };
    const { problems } = await clusterIn(withApps(files, { postBuild: { substitute: { a: "1" } } }));
    expect(problems).toMatchObject([{ file: "apps/secret.yaml", line: 7 }]);
    expect(JSON.stringify(problems)).not.toContain("hunter2");
  });

  it("ends when a Kustomization applies its own parent", async () => {
    const { kustomizations } = await clusterIn(
      withApps({ "apps/back.yaml": yaml(fluxKustomization("back", "./clusters/prod")) }),
    );
    expect(kustomizations.map(({ name }) => name)).toEqual(["flux-system", "apps", "back"]);
  });

  const listing = (...resources: string[]) => ({ "apps/kustomization.yaml": kustomization({ resources }) });
  const elsewhere = yaml(source("GitRepository", "other", { url: "https://example.com/acme/other" }));

  it.each<[string, Files, object, kind: string, file: string]>([
    ["a missing folder", {}, {}, "missing-path", "clusters/prod/apps.yaml"],
    ["a path that leaves the repository", listing("../../outside.yaml"), {}, "missing-path", "apps/kustomization.yaml"],
    ["broken YAML", { "apps/map.yaml": `${MAP}\tkey: value\n` }, {}, "invalid-file", "apps/map.yaml"],
    [
      "a file past the limit",
      { ...listing("map.yaml"), "apps/map.yaml": MAP + "#".repeat(2 ** 24) },
      {},
      "invalid-file",
      "apps/map.yaml",
    ],
    [
      "an object listed twice",
      { "apps/a.yaml": MAP, "apps/b.yaml": MAP },
      {},
      "build-failed",
      "clusters/prod/apps.yaml",
    ],
    [
      "an unset variable",
      { "apps/map.yaml": MAP.replace("small", "a${b}") },
      { postBuild: { substitute: { a: "1" } } },
      "unset-variable",
      "apps/map.yaml",
    ],
    [
      "a remote base, offline",
      listing("https://example.invalid/base.yaml"),
      {},
      "remote-base",
      "apps/kustomization.yaml",
    ],
    [
      "another repository, offline",
      { "clusters/prod/other.yaml": elsewhere },
      { sourceRef: { kind: "GitRepository", name: "other" } },
      "git-unread",
      "clusters/prod/apps.yaml",
    ],
    [
      "a release without its source",
      { "apps/app.yaml": yaml(helmRelease("app", chartSpec("app"))) },
      {},
      "missing-source",
      "apps/app.yaml",
    ],
  ])("lists %s, and reads the rest", async (_name, files, spec, kind, file) => {
    const { problems, objects } = await clusterIn(
      withApps({ ...files, "clusters/prod/fine.yaml": yaml(configMap("fine", {})) }, spec),
      { offline: true },
    );
    expect(problems).toMatchObject([{ kind, file }]);
    expect(objects.map(({ name }) => name)).toContain("fine");
  });
});
