import { chmodSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import {
  chartSpec,
  configMap,
  fluxKustomization,
  helmRelease,
  helmRepository,
  kustomization,
  secret,
  source,
  withApps,
  yaml,
} from "../flux/manifests";
import type { TestChart } from "../support/chart-archive";
import { startChartServer, type ChartServer } from "../support/chart-server";
import { startGitHub } from "../support/github";
import { startRegistry, type TestRegistry } from "../support/registry-server";
import { folderAt, tempDir, tempRepo, type Files } from "../support/repo";
import { AWKWARD_FOLDER, SAVED_FORMS } from "../support/saved-forms";
import { lacks, which } from "../support/tools";

const object = (kind: string, name: string, body = "", annotations = "{}") => `apiVersion: v1
kind: ${kind}
metadata:
  name: {{ .Release.Name }}-${name}
  annotations: ${annotations}
  labels:
    helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
    app.kubernetes.io/version: {{ .Chart.Version | quote }}
${body}
`;

const crd = (fields: string) => `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  versions:
    - { name: v1, served: true, storage: true, schema: { openAPIV3Schema: { properties: { ${fields} } } } }
`;

const SHARED = {
  "templates/steady.yaml": object("ConfigMap", "steady", "", "{ checksum/config: {{ .Chart.Version | sha256sum }} }"),
  "templates/main.yaml": object(
    "ConfigMap",
    "main",
    "data:\n  port: {{ .Values.port | quote }}\n  url: db://{{ .Values.password }}@db",
  ),
  "templates/secret.yaml": object("Secret", "auth", "data:\n  password: {{ .Values.password | b64enc }}"),
  "templates/random.yaml": object("Secret", "random", "data:\n  key: {{ randAlphaNum 16 | b64enc }}"),
};

const CHARTS: TestChart[] = [
  {
    name: "web",
    version: "1.0.0",
    files: {
      ...SHARED,
      "values.yaml": "port: 80\npassword: none\nlegacy: true\nsize: small\n",
      "templates/old.yaml": object("ServiceAccount", "old"),
      "crds/widget.yaml": crd("colour: { type: string }"),
    },
  },
  {
    name: "web",
    version: "2.0.0",
    files: {
      ...SHARED,
      "values.yaml": "port: 8080\npassword: none\nsize: large\ntls: { enabled: true }\n",
      "templates/hook.yaml": object("ConfigMap", "migrate", "", '{ "helm.sh/hook": pre-upgrade }'),
      "crds/widget.yaml": crd("color: { type: string }"),
    },
  },
];

const UPGRADE = {
  ...{ cluster: "prod", namespace: "apps", name: "web", from: "1.0.0", to: "2.0.0" },
  objects: {
    added: ["ConfigMap/apps/web-migrate"],
    removed: ["ServiceAccount/apps/web-old"],
    changed: ["ConfigMap/apps/web-main"],
  },
  crds: { added: [], removed: [], changed: ["CustomResourceDefinition/widgets.example.com"] },
  defaults: { added: ["tls.enabled"], removed: ["legacy"], changed: ["port", "size"] },
  overridden: ["legacy", "size"],
};

const values = { legacy: false, size: "medium" };
const RELEASE = "apps/web.yaml";

function committed(files: Files, folder?: string) {
  const repo = tempRepo(files, folder);
  repo.commit();
  return repo;
}

describe.skipIf(lacks("helm", "kustomize"))("diff", () => {
  let server: ChartServer;
  beforeAll(async () => void (server = await startChartServer(CHARTS)));
  afterAll(() => server.close());

  const release = (version: string, rest: object = {}) =>
    yaml(helmRelease("web", { ...chartSpec("web", version), values, ...rest }));
  const files = (more: Files = {}) =>
    withApps({ "apps/source.yaml": yaml(helmRepository(server.url)), [RELEASE]: release("1.0.0"), ...more });

  function upgraded(more: Files = {}) {
    const repo = committed(files(more));
    repo.write({ [RELEASE]: release("2.0.0") });
    return repo;
  }

  it("shows an upgrade from an HTTP repository, and touches neither tree", async () => {
    const repo = upgraded();
    const state = () => [
      repo.git("status", "--porcelain", "--ignored"),
      repo.git("rev-parse", "HEAD"),
      readFileSync(join(repo.dir, ".git/index")),
    ];
    const before = state();
    const { code, json, stderr } = await repo.cli(["diff", "--json"]);
    expect([code, stderr]).toEqual([0, ""]);
    expect(json()).toEqual({
      releases: [UPGRADE],
      clusters: [{ cluster: "prod", added: [], removed: [], changed: ["HelmRelease/apps/web"] }],
      terraform: [],
      images: [],
      risks: [
        expect.objectContaining({ rule: "values-unknown", file: RELEASE }),
        expect.objectContaining({ rule: "crd-breaking", file: RELEASE }),
        expect.objectContaining({ rule: "values-removed", file: RELEASE }),
      ],
      skipped: [],
      complete: true,
    });
    expect(state()).toEqual(before);
  });

  it("prints text without colour into a pipe, and exits 1 with --exit-code", async () => {
    const { code, stdout } = await upgraded().cli(["diff", "--exit-code"]);
    expect(code).toBe(1);
    for (const part of [
      "prod: release apps/web (web 1.0.0 → 2.0.0)",
      '+   port: "8080"',
      "v1 removes colour",
      "- legacy: true  # overridden",
    ]) {
      expect(stdout).toContain(part);
    }
    expect(stdout).not.toMatch(/helm\.sh\/chart|checksum/);
    expect(stdout).not.toContain("\u001b");
  });

  it("says which release applies a CRD that another skips", async () => {
    const keeper = (version: string) =>
      yaml(helmRelease("keeper", { ...chartSpec("web", version), upgrade: { crds: "CreateReplace" } }));
    const repo = upgraded({ "apps/keeper.yaml": keeper("1.0.0") });
    expect((await repo.cli(["diff"])).stdout).toContain("this release does not apply it: upgrade.crds is Skip");
    repo.write({ "apps/keeper.yaml": keeper("2.0.0") });
    expect((await repo.cli(["diff"])).stdout).toContain("the release keeper applies it");
  });

  it("renders only what changed", async () => {
    const repo = upgraded({ "apps/other.yaml": yaml(helmRelease("other", chartSpec("web", "1.0.0"))) });
    const bin = tempDir("bin");
    writeFileSync(join(bin, "helm"), `#!/bin/sh\necho "$@" >> "${bin}/calls"\nexec "${which("helm")}" "$@"\n`);
    chmodSync(join(bin, "helm"), 0o755);
    await repo.cli(["diff"], { env: { PATH: bin + delimiter + process.env.PATH } });
    expect(new Set(readFileSync(join(bin, "calls"), "utf8").match(/(?<= -- )\w+/g))).toEqual(new Set(["web"]));
  });

  it("compares with --base, and finds nothing after the commit", async () => {
    const repo = upgraded();
    repo.commit();
    expect(await repo.cli(["diff", "--exit-code"])).toMatchObject({ code: 0, stdout: "No changes.\n" });
    expect((await repo.cli(["diff", "--json", "--base", "HEAD^"])).json().releases).toEqual([UPGRADE]);
  });

  it("takes everything as new before the first commit", async () => {
    const [added] = (await tempRepo(files()).cli(["diff", "--json"])).json().releases;
    expect(added).toMatchObject({
      from: null,
      to: "1.0.0",
      crds: { added: ["CustomResourceDefinition/widgets.example.com"] },
    });
  });

  it("works below the top of a git repository, in a folder with spaces and accents", async () => {
    const repo = committed(
      Object.fromEntries(Object.entries(files()).map(([path, text]) => [`in fra/${path}`, text])),
      AWKWARD_FOLDER,
    );
    repo.write({ [`in fra/${RELEASE}`]: release("2.0.0") });
    expect((await repo.cli(["diff", "--json", "-C", "in fra"])).json().releases).toEqual([UPGRADE]);
  });

  it("takes a symlink for no manifest, in the commit as on disk", async () => {
    const repo = tempRepo(files({ "shared/map.yaml": yaml(configMap("linked", { size: "small" })) }));
    symlinkSync("../shared/map.yaml", join(repo.dir, "apps/map.yaml"));
    repo.commit();
    repo.edit("shared/map.yaml", "small", "large");
    expect((await repo.cli(["diff", "--json"])).json()).toMatchObject({
      clusters: [],
      skipped: ["apps/map.yaml", "shared/map.yaml"].map((name) => ({ name, code: "not-reached" })),
    });
  });

  it.each(Object.entries(SAVED_FORMS))("sees no change in a file saved again with %s", async (_form, save) => {
    const repo = committed(files());
    repo.write({ [RELEASE]: save(release("1.0.0")) });
    expect((await repo.cli(["diff", "--json"])).json()).toMatchObject({
      releases: [],
      clusters: [],
      skipped: [],
      complete: true,
    });
  });

  it("limits itself to the roots given with --path", async () => {
    const repo = upgraded({ "other/map.yaml": yaml(configMap("map", { size: "small" })) });
    repo.edit("other/map.yaml", "small", "large");
    expect((await repo.cli(["diff", "--json", "--path", "other"])).json()).toMatchObject({
      releases: [],
      clusters: [{ cluster: "other", changed: ["ConfigMap/apps/map"] }],
    });
  });

  it.each(["text", "markdown"])("never prints Secret data as %s, and still shows that it changed", async (format) => {
    const passwords = ["first-pass-phrase", "second-pass-phrase"];
    const withPassword = (password: string) => ({
      "apps/secret.yaml": yaml(secret("values", { password, short: password.slice(0, 1) + "#9" })),
      [RELEASE]: release("1.0.0", {
        valuesFrom: [{ kind: "Secret", name: "values", valuesKey: "password", targetPath: "password" }],
      }),
    });
    const repo = committed(files(withPassword(passwords[0]!)));
    repo.write(withPassword(passwords[1]!));
    const { stdout, stderr } = await repo.cli(["diff", "--format", format]);
    for (const text of [...passwords, ...passwords.map(btoa), "#9"]) expect(stdout + stderr).not.toContain(text);
    expect(stdout).toContain("+   url: db://(hidden, changed)@db");
    expect(stdout).toContain("Secret/apps/web-auth");
    expect(stdout).not.toContain("web-random");
  });

  it("lists what fails with its reason, goes on with the rest, and exits 1", async () => {
    const repo = upgraded({
      "clusters/prod/more.yaml": yaml(fluxKustomization("more", "./more")),
      "more/kustomization.yaml": kustomization({ resources: ["map.yaml"] }),
      "more/map.yaml": yaml(configMap("kept", {})),
    });
    repo.edit("more/kustomization.yaml", "map.yaml", "mpa.yaml");
    repo.write({ "apps/absent.yaml": yaml(helmRelease("absent", chartSpec("web", "9.0.0"))) });
    const { code, json } = await repo.cli(["diff", "--json"]);
    expect([code, json().releases, json().clusters[0].removed]).toEqual([1, [UPGRADE], []]);
    expect(json().skipped).toEqual([
      {
        name: "prod: Kustomization/flux-system/more",
        reason: "more/kustomization.yaml:4:5 more/mpa.yaml does not exist",
        code: "missing-path",
      },
      {
        name: "prod: HelmRelease/apps/absent",
        reason: expect.stringMatching(/^apps\/absent.yaml:10:16 chart web 9.0.0 was not found/),
        code: "missing-chart",
      },
    ]);
  });

  it("passes a change that mends what was broken", async () => {
    const repo = committed(files({ [RELEASE]: release("9.0.0") }));
    repo.write({ [RELEASE]: release("2.0.0") });
    const { code, json } = await repo.cli(["diff", "--json"]);
    expect([code, json().skipped[0].reason]).toEqual([0, expect.stringContaining("before the change")]);
  });

  it("follows the config's mirrors", async () => {
    const mirrors = { "charts.invalid": server.url };
    const repo = upgraded({
      "gitops.yaml": yaml({ mirrors }),
      "apps/source.yaml": yaml(helmRepository("https://charts.invalid")),
    });
    expect((await repo.cli(["diff", "--json"])).json().releases).toEqual([UPGRADE]);
  });

  it("builds with kubectl when there is no kustomize, and says what to install when a tool is missing", async () => {
    const repo = upgraded();
    const withOnly = (...tools: string[]) => {
      const bin = tempDir("bin");
      for (const tool of tools) symlinkSync(which(tool)!, join(bin, tool));
      return repo.cli(["diff", "--json"], { env: { PATH: bin } });
    };
    if (!lacks("kubectl")) expect((await withOnly("git", "kubectl", "helm")).json().releases).toEqual([UPGRADE]);
    expect(await withOnly("git", "kustomize")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("https://helm.sh"),
    });
    expect(await withOnly("git", "helm")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("neither kustomize nor kubectl"),
    });
  });

  it.each([
    [["--base", "nowhere"], 'no commit "nowhere"'],
    [["--base", "--output=x"], 'no commit "--output=x"'],
    [["--path", "../outside"], "is not a folder of this repository"],
    [["--format", "html"], "text, markdown"],
    [["--comment", "abc"], "pull request's number"],
  ])("refuses %j", async (flags, message) => {
    expect(await committed(files()).cli(["diff", ...flags])).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  });

  it("refuses a folder that is not in git", async () => {
    const { code, stderr } = await folderAt(tempDir()).cli(["diff"], {
      env: { GIT_CEILING_DIRECTORIES: process.env.GITOPS_TEST_SCRATCH },
    });
    expect([code, stderr]).toEqual([2, expect.stringContaining("not in a git repository")]);
  });

  it("keeps one comment up to date", async () => {
    const github = await startGitHub();
    try {
      github.addForkPull("feature");
      const repo = upgraded();
      const comment = () => repo.cli(["diff", "--comment", "1"], { env: github.env });
      expect(await comment()).toMatchObject({ code: 0, stderr: expect.stringContaining("Comment created") });
      expect(github.comments.map(({ body }) => body)).toEqual([
        expect.stringContaining("`ConfigMap/apps/web-migrate`"),
      ]);
      repo.git("checkout", ".");
      await comment();
      expect(github.comments.map(({ body }) => body)).toEqual([expect.stringContaining("No changes.")]);
    } finally {
      await github.close();
    }
  });

  describe.skipIf(lacks("docker-registry"))("from a real OCI registry", () => {
    let registry: TestRegistry;
    const digests: string[] = [];
    beforeAll(async () => {
      registry = await startRegistry({ tokens: true });
      for (const chart of CHARTS) digests.push(await registry.push("charts", chart));
    });
    afterAll(() => registry.close());

    const releasesIn = async (repo: ReturnType<typeof tempRepo>) =>
      (await repo.cli(["diff", "--json", "--mirror", `registry.invalid=${registry.url}`])).json().releases;

    it("shows an upgrade through a HelmRepository", async () => {
      expect(
        await releasesIn(upgraded({ "apps/source.yaml": yaml(helmRepository("oci://registry.invalid/charts")) })),
      ).toEqual([UPGRADE]);
    });

    it.each([
      ["tag", () => [{ tag: "1.0.0" }, { tag: "2.0.0" }]],
      ["range", () => [{ semver: "1.x" }, { semver: ">=1.0.0" }]],
      ["digest, over its tag", () => digests.map((digest) => ({ tag: "1.0.0", digest }))],
    ])("shows an upgrade through an OCIRepository's %s", async (_what, refs) => {
      const [from, to] = refs().map((ref) =>
        yaml(source("OCIRepository", "web", { url: "oci://registry.invalid/charts/web", ref }, "apps")),
      );
      const repo = committed(
        files({
          "apps/source.yaml": from!,
          [RELEASE]: yaml(helmRelease("web", { chartRef: { kind: "OCIRepository", name: "web" }, values })),
        }),
      );
      repo.write({ "apps/source.yaml": to! });
      expect(await releasesIn(repo)).toEqual([UPGRADE]);
    });
  });
});
