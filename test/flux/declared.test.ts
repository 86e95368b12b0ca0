import { describe, expect, it } from "vitest";
import { declareCluster } from "../../src/repository/declared/cluster";
import type { Files } from "../support/repo";
import { repositoryOver } from "../support/runs";
import { lacks } from "../support/tools";
import { chartSpec, clusterIn, configMap, helmRelease, helmRepository, kustomization } from "./manifests";
import { treeOf, withApps, yaml } from "./manifests";

async function declare(files: Files) {
  const repository = repositoryOver(treeOf(files), { env: { PATH: "" } });
  return declareCluster(repository, repository.clusters()[0]);
}

const setVersion = (value: string, op = "replace") => yaml([{ op, path: "/spec/chart/spec/version", value }]);
const merge = (spec: object) => yaml(helmRelease("app", spec));
const target = { kind: "HelmRelease" };

const repositoryWith = (overlay: object, spec: object = {}, files: Files = {}) =>
  withApps(
    {
      "clusters/prod/source.yaml": yaml(helmRepository("https://charts.example.com")),
      "apps/app.yaml": yaml(helmRelease("app", { ...chartSpec("app", "1.0.0"), values: { a: [1, 2], b: "${B}" } })),
      "apps/kustomization.yaml": kustomization({ resources: ["app.yaml"], ...overlay }),
      ...files,
    },
    spec,
  );

const substituteFrom = [{ kind: "ConfigMap", name: "settings" }];

describe.skipIf(lacks("kustomize"))("the declared depth gives the releases that kustomize builds", () => {
  it.each<[string, Files]>([
    ["no patch", repositoryWith({})],
    ["a null in a merge", repositoryWith({ patches: [{ patch: merge({ values: { a: null } }) }] })],
    ["a list in a merge", repositoryWith({ patches: [{ patch: merge({ values: { a: [3] } }) }] })],
    ["$patch: replace", repositoryWith({ patches: [{ patch: merge({ values: { $patch: "replace", c: 1 } }) }] })],
    [
      "operations on a list and on a missing key",
      repositoryWith({
        patches: [
          {
            target,
            patch: yaml([
              { op: "add", path: "/spec/values/a/-", value: 3 },
              { op: "add", path: "/spec/values/a/0", value: 0 },
              { op: "remove", path: "/spec/values/a/1" },
              { op: "replace", path: "/spec/values/new~1key", value: "x" },
            ]),
          },
        ],
      }),
    ],
    [
      "a patch that renames",
      repositoryWith({
        patches: [{ target, options: { allowNameChange: true }, patch: yaml(helmRelease("new", {})) }],
      }),
    ],
    [
      "Flux's own edits",
      repositoryWith(
        { namePrefix: "lost-", patches: [{ target, patch: setVersion("1.1.0") }] },
        { targetNamespace: "moved", namePrefix: "kept-", patches: [{ target, patch: setVersion("1.2.0") }] },
      ),
    ],
    [
      "variables from a ConfigMap",
      repositoryWith(
        { patches: [{ target, patch: setVersion("${V}") }] },
        { postBuild: { substituteFrom } },
        { "clusters/prod/settings.yaml": yaml(configMap("settings", { V: "1.3.0", B: "true" }, "flux-system")) },
      ),
    ],
    [
      "variables from a generator",
      repositoryWith(
        {},
        { postBuild: { substituteFrom } },
        {
          "clusters/prod/more/a.env": "# comment\nB=from=env\n",
          "clusters/prod/more/kustomization.yaml": kustomization({
            namespace: "flux-system",
            generatorOptions: { disableNameSuffixHash: true },
            configMapGenerator: [{ name: "settings", envs: ["a.env"], literals: ["C='x'"] }],
          }),
        },
      ),
    ],
  ])("with %s", async (_name, files) => {
    const [declared, built] = await Promise.all([declare(files), clusterIn(files)]);
    const listReleases = ({ releases }) => releases.map(({ object, chart }) => [object.value, chart]);
    expect(built.releases).toHaveLength(1);
    expect(listReleases(declared)).toEqual(listReleases(built));
    expect(declared.problems).toEqual([]);
  });
});

describe("the declared depth", () => {
  it("says where a patched version is typed", async () => {
    const files = repositoryWith({ patchesJson6902: [{ target, patch: setVersion("1.8.6") }] });
    const [release] = (await declare(files)).releases;
    const { file, line } = release.versionAt();
    expect([release.chart?.version, file]).toEqual(["1.8.6", "apps/kustomization.yaml"]);
    expect(String(files[file]).split("\n")[line - 1]).toContain("value: 1.8.6");
    expect(release.object.at(["spec", "values", "b"])).toMatchObject({ file: "apps/app.yaml", line: 19 });
  });

  const replacing = (field: string) => ({
    replacements: [{ source: { kind: "ConfigMap" }, targets: [{ select: target, fieldPaths: [field] }] }],
  });

  it.each([
    ["`replacements`", replacing("spec.chart.spec.version")],
    ["`transformers`", { transformers: [yaml({ apiVersion: "example.com/v1", kind: "Plugin" })] }],
    ["the remote component", { components: ["https://example.com/a/b"] }],
    ["`tomorrow`", { tomorrow: true }],
    ["allowKindChange", { patches: [{ target, options: { allowKindChange: true }, patch: merge({}) }] }],
    ["the patch", { patches: [{ target, patch: setVersion("1.0.0", "test") }] }],
    ["the target's pattern", { patches: [{ target: { name: "(?i)APP" }, patch: setVersion("2.0.0") }] }],
  ])("gives no chart where %s may change it", async (cause, overlay) => {
    const [release] = (await declare(repositoryWith(overlay))).releases;
    expect(release.chart).toBeUndefined();
    expect(release.unresolved).toMatchObject({
      file: "apps/kustomization.yaml",
      message: expect.stringContaining(cause),
    });
  });

  it("keeps a chart that a replacement cannot reach", async () => {
    const [release] = (await declare(repositoryWith(replacing("spec.values.b")))).releases;
    expect(release.chart?.version).toBe("1.0.0");
  });
});
