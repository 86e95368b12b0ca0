import { execFileSync } from "node:child_process";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseAllDocuments } from "yaml";
import { findPins } from "../../src/repository/pins";
import { workTree } from "../../src/base/tree";
import { folderAt, tempDir, type Files } from "../support/repo";
import { lacks } from "../support/tools";
import { artifact, moduleCall, nodeClass, release, releases, source } from "./fixtures";
import { repositoryOver } from "../support/runs";
import { treeOf } from "../flux/manifests";

function folderOf(files: Files) {
  const folder = folderAt(tempDir());
  folder.write(files);
  return folder;
}
async function find(files: Files) {
  const tree = workTree(folderOf(files).dir);
  const found = await findPins(repositoryOver(tree));
  const listed = found.pins.map(
    (pin) => `${pin.file}:${pin.line} ${pin.source.repository} ${pin.name} ${pin.slot.text}`,
  );
  return { ...found, listed };
}
const withoutNamespaces = (text: string) => text.replace(/^ +namespace: .*\n/gm, "");
const flux = (name: string, path: string, rest = "") => `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: { name: ${name}, namespace: flux-system }
spec:
  path: ${path}
  sourceRef: { kind: GitRepository, name: flux-system }
${rest}`;

describe("pins", () => {
  it("finds releases of every API version, artifacts, modules and AMIs", async () => {
    const { listed, skipped } = await find({
      "a.yaml": [source(), release("new", "1.0.0"), release("old", "v2.0.0").replace("/v2\n", "/v2beta1\n")].join(
        "---\n",
      ),
      "b.yml": artifact("oci://ghcr.example.com/charts/tagged", "{ tag: 1.0.0_b1 }"),
      "c.yaml": artifact("oci://ghcr.example.com/charts/exact", '{ semver: "=3.1.4" }'),
      "d.yaml": nodeClass("al2023@v20260101"),
      "main.tf": moduleCall("k", "terraform-aws-modules/eks/aws//modules/karpenter", "21.0.0"),
    });
    expect(listed).toEqual([
      "a.yaml:18 https://charts.example.com new 1.0.0",
      "a.yaml:33 https://charts.example.com old v2.0.0",
      "b.yml:8 oci://ghcr.example.com/charts tagged 1.0.0_b1",
      "c.yaml:8 oci://ghcr.example.com/charts exact 3.1.4",
      "d.yaml:7 https://github.com/awslabs/amazon-eks-ami al2023 v20260101",
      "main.tf:3 registry.terraform.io terraform-aws-modules/eks/aws 21.0.0",
    ]);
    expect(skipped).toEqual([]);
  });

  it("tells sources of one name apart by the namespace that kustomize or Flux gives them", async () => {
    const app = (folder: string) => ({
      [`${folder}/source.yaml`]: withoutNamespaces(source("charts", `https://${folder}.example.com`)),
    });
    const { listed } = await find({
      ...app("one"),
      ...app("two"),
      "one/kustomization.yaml": "namespace: first\nresources: [source.yaml]\n",
      "cluster/two.yaml": flux("two", "./two", "  targetNamespace: second\n"),
      "x/kustomization.yaml": "namespace: first\nresources: [release.yaml]\n",
      "x/release.yaml": withoutNamespaces(release("x", "1.0.0")),
      "y/release.yaml": release("y", "1.0.0").replace("flux-system", "second"),
    });
    expect(listed).toEqual([
      "x/release.yaml:9 https://one.example.com x 1.0.0",
      "y/release.yaml:10 https://two.example.com y 1.0.0",
    ]);
  });

  it("gives a shared OCIRepository one pin, which answers to each release's name", async () => {
    const user = (name: string) => `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: { name: ${name}, namespace: apps }
spec: { chartRef: { kind: OCIRepository, name: artifact } }
`;
    const text = [artifact("oci://ghcr.example.com/app", "{ tag: 1.0.0 }"), user("a"), user("b")].join("---\n");
    expect((await find({ "all.yaml": text })).pins.map(({ name, users }) => [name, users])).toEqual([
      ["app", ["a", "b"]],
    ]);
  });

  it("ends on kustomizations that include each other", async () => {
    const loop = {
      "a/kustomization.yaml": "resources: [../apps]",
      "apps/kustomization.yaml": "resources: [../a, x.yaml]",
    };
    expect((await find({ ...releases({ x: "1.0.0" }), ...loop })).pins).toHaveLength(1);
  });

  it("never crashes on a damaged manifest, and only points at text that is there", async () => {
    const whole = [
      source(),
      release("x", "1.0.0"),
      artifact("oci://h.example.com/y", "{ tag: 2.0.0 }"),
      nodeClass("al2023@v20260101"),
    ].join("---\n");
    const splice = fc.tuple(
      fc.nat(whole.length),
      fc.nat(12),
      fc.constantFrom("", "\n", ": ", "- ", "&a ", "*a", "{", "[", '"', "|\n", "\t", "null", "\0"),
    );
    await fc.assert(
      fc.asyncProperty(fc.array(splice, { maxLength: 3 }), async (splices) => {
        const text = splices.reduce(
          (sum, [at, length, insert]) => sum.slice(0, at + 2) + insert + sum.slice(at + 2 + length),
          whole,
        );
        const tree = treeOf({ "a.yaml": text });
        for (const { slot } of (await findPins(repositoryOver(tree))).pins)
          expect(text.startsWith(slot.text, slot.offset)).toBe(true);
      }),
      { numRuns: 500 },
    );
  });
});

describe("overlays", () => {
  const base = {
    ...releases({ app: "1.0.0" }, "base"),
    "base/kustomization.yaml": "resources: [source.yaml, app.yaml]\n",
  };
  const merge =
    "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata:\n  name: app\n  namespace: apps\nspec:\n  chart:\n    spec:\n      version: 1.5.0\n";
  const indented = (text: string) => text.replace(/^(?=.)/gm, "      ");
  const operation = "- op: replace\n  path: /spec/chart/spec/version\n  value: 1.5.0\n";
  const OVERLAYS = {
    "a patch file": { patches: "patches:\n  - path: patch.yaml\n", file: merge },
    patchesStrategicMerge: { patches: "patchesStrategicMerge: [patch.yaml]\n", file: merge },
    "an inline patch": { patches: `patches:\n  - patch: |\n${indented(merge)}` },
    "a JSON patch": {
      patches: `patches:\n  - target: { kind: HelmRelease, name: "a.*" }\n    patch: |-\n${indented(operation)}`,
    },
    "a JSON patch file": {
      patches: "patches:\n  - { target: { kind: HelmRelease }, path: patch.yaml }\n",
      file: operation,
    },
  };
  const filesOf = ({ patches, file = "" }) => ({
    ...base,
    "prod/kustomization.yaml": `resources: [../base]\n${patches}`,
    "prod/patch.yaml": file,
  });

  it.each(Object.entries(OVERLAYS))(
    "finds the version in %s, and skips the one that it replaces",
    async (_name, overlay) => {
      const files = filesOf(overlay);
      const { pins, skipped } = await find(files);
      expect(pins.map(({ name, slot }) => `${name} ${slot.text}`)).toEqual(["app 1.5.0"]);
      const { file, line, slot } = pins[0];
      expect(files[file].split("\n")[line - 1]).toContain("1.5.0");
      expect(slot.offset).toBe(files[file].indexOf("1.5.0"));
      expect(skipped).toMatchObject([{ file: "base/app.yaml", reason: expect.stringContaining("replaces it") }]);
    },
  );

  it("keeps a base's version that another overlay runs", async () => {
    const files = { ...filesOf(OVERLAYS["a patch file"]), "dev/kustomization.yaml": "resources: [../base]\n" };
    const { pins, skipped } = await find(files);
    expect(pins.map(({ slot, roots }) => `${slot.text} ${roots.join()}`)).toEqual(["1.0.0 dev", "1.5.0 prod"]);
    expect(skipped).toEqual([]);
  });

  it.skipIf(lacks("kustomize")).each(Object.entries(OVERLAYS))(
    "agrees with kustomize on %s",
    async (_name, overlay) => {
      const files = filesOf(overlay);
      const built = execFileSync("kustomize", ["build", join(folderOf(files).dir, "prod")], {
        encoding: "utf8",
        stdio: "pipe",
      });
      const real = parseAllDocuments(built).flatMap((one) => one.getIn(["spec", "chart", "spec", "version"]) ?? []);
      const applied = (await find(files)).pins.filter(({ roots }) => roots.includes("prod"));
      expect(applied.map(({ slot }) => slot.text)).toEqual(real);
    },
  );

  it("finds a version that a Flux Kustomization patches in", async () => {
    const patches = `  patches:\n  - patch: |\n${indented(merge)}`;
    const { listed } = await find({ ...base, "cluster/apps.yaml": flux("apps", "./base", patches) });
    expect(listed).toContain("cluster/apps.yaml:17 https://charts.example.com app 1.5.0");
  });

  it("says when a patch matches nothing", async () => {
    const { skipped } = await find(
      filesOf({ ...OVERLAYS["a patch file"], file: merge.replace("name: app", "name: ap") }),
    );
    expect(skipped).toMatchObject([
      { name: "ap", file: "prod/patch.yaml", reason: expect.stringContaining("matches nothing") },
    ]);
  });
});

describe("skips", () => {
  it("names the file of a source that cannot be read", async () => {
    const { skipped } = await find({ "a.yaml": source().replace("  url", "\turl"), "b.yaml": release("x", "1.0.0") });
    expect(skipped[0].reason).toMatch(/may be in a.yaml, but line 7 .* tab/);
  });

  const oci = (ref: string) => artifact("oci://h.example.com/x", ref);
  it.each([
    ["is a range", "x.yaml", release("x", '">=1.0.0 <2"')],
    ["is a range", "x.yaml", release("x", "1.x")],
    ["comes from a variable", "x.yaml", release("x", "${VERSION:=1.0.0}")],
    ["sets no version", "x.yaml", release("x", "")],
    ["comes from GitRepository", "x.yaml", release("./charts/x", "1.0.0").replace("HelmRepository", "GitRepository")],
    ["flux-system/gone is not in this repository", "x.yaml", release("x", "1.0.0", "x", "gone")],
    ["is a template", "x.yaml", release("x", "{{ .Values.version }}")],
    ["is a template", "x.yaml", release("x", "1.0.0", "{TENANT}-x")],
    ["is a template", "x.yaml", release("x", "1.0.0", "{TENANT}")],
    ["is a template", "x.yaml.j2", release("x", "1.0.0")],
    ["encrypted with SOPS", "x.yaml", `${release("x", "1.0.0")}sops:\n  mac: ENC[x]\n`],
    ["image automation", "x.yaml", release("x", '1.0.0 # {"$imagepolicy": "flux-system:x:tag"}')],
    ["indented with a tab", "x.yaml", release("x", "1.0.0").replace("      version", "\tversion")],
    ["not written in one piece", "x.yaml", release("x", '"1.0\\x2e0"')],
    ["is not a version", "x.yaml", oci("{ tag: latest }")],
    ["is a range", "x.yaml", oci('{ tag: 1.0.0, semver: "1.x" }')],
    ["digest alone", "x.yaml", oci("{ digest: sha256:00 }")],
    ["follows the latest", "x.yaml", nodeClass("al2023@latest")],
    ["only AL2023 and Bottlerocket", "x.yaml", nodeClass("al2@v20250101")],
    ["is a range", "x.tf", moduleCall("x", "a/b/aws", "~> 5.0")],
    ["comes from git", "x.tf", 'module "x" {\n  source = "git::https://example.com/x.git"\n}\n'],
  ])("says %j", async (reason, file, text) => {
    const { pins, skipped } = await find({ "source.yaml": source(), [file]: text });
    expect(pins).toEqual([]);
    expect(skipped).toMatchObject([{ file, reason: expect.stringContaining(reason) }]);
  });
});

describe("gitops.yaml", () => {
  const generated = { ...releases({ app: "1.0.0" }, "kubernetes/a"), ...releases({ app: "1.0.0" }, "kubernetes/b") };
  const settings = (text: string) => find({ ...generated, "gitops.yaml": `apiVersion: gitops-init/v1\n${text}` });

  it("gives a cluster's own version the source of its generated release", async () => {
    const { pins } = await settings("clusters:\n  a: { apps: { app: { version: 1.0.0 } } }\n  b: {}\n");
    expect(pins.map(({ file, cluster, generated }) => [file, cluster, generated?.file])).toEqual([
      ["gitops.yaml", "a", "kubernetes/a/app.yaml"],
      ["kubernetes/a/app.yaml", "a", undefined],
      ["kubernetes/b/app.yaml", "b", undefined],
    ]);
  });

  it.each([
    "defaults: { apps: { app: { version: 1.0.0 } } }\nclusters: { a: {}, b: {} }\n",
    "clusters:\n  a: { apps: &apps { app: { version: 1.0.0 } } }\n  b: { apps: *apps }\n",
  ])("leaves a version that clusters share", async (text) => {
    const { pins, skipped } = await settings(text);
    expect(pins.map(({ file }) => file)).toEqual(["kubernetes/a/app.yaml", "kubernetes/b/app.yaml"]);
    expect(skipped).toMatchObject([{ file: "gitops.yaml", reason: expect.stringContaining("only seeds") }]);
  });
});
