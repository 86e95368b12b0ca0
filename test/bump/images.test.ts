import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parseVersion, successors } from "../../src/base/versions";
import { bumpText } from "../../src/commands/bump/text";
import { sha256 } from "../support/chart-archive";
import { reply, serve, type Served } from "../support/http-server";
import { tempRepo, type Files, type Repo } from "../support/repo";
import { config, holds, offers, release, source, usePublisher } from "./fixtures";

const publisher = usePublisher();
const TAGS = ["1.0.0", "1.2.0", "1.3.0-rc.1", "2.0.0", "1.0.0-alpine", "1.1.0-alpine", "1.9", "1.10", "latest"];
const manifest = (tag: string) => JSON.stringify({ schemaVersion: 2, annotations: { tag } });
const digestOf = (tag: string) => `sha256:${sha256(manifest(tag))}`;
const STALE = `sha256:${"0".repeat(64)}`;
const APP = "images.example.com/team/app";

let registry: Served;
beforeAll(async () => {
  registry = await serve((request, response) => {
    const tag = /manifests\/(.+)/.exec(request.url!)?.[1];
    reply(200, tag ? manifest(tag) : { tags: TAGS })(request, response);
  });
});
afterAll(() => registry.close());

const asks = (more = {}) => config({ updates: { types: ["image"] }, ...more });
const bump = (repo: Repo, options = {}) =>
  publisher.bump(repo, { mirrors: { "images.example.com": registry.url, "docker.io": registry.url }, ...options });

const workload = (...images: string[]) => `apiVersion: apps/v1
kind: Deployment
metadata: { name: web }
spec:
  template:
    spec:
      containers:
${images.map((image, index) => `        - { name: c${index}, image: "${image}" }\n`).join("")}`;
const withValues = (values: string) => `${source()}---\n${release("web", "1.0.0")}  values:\n${values}`;

async function expectWritten(before: Files, after: Files, options = {}) {
  const repo = tempRepo({ ...before, ...asks() });
  const report = await bump(repo, { write: true, ...options });
  expect(report.errors).toEqual([]);
  for (const [file, text] of Object.entries(after)) expect(repo.read(file)).toBe(text);
  return report;
}

describe("an image's tag", () => {
  it.each([
    ["3.12-alpine", ["3.13-alpine", "3.14", "3.14.1-alpine", "3.15-slim"], ["3.13-alpine"]],
    ["29", ["30", "20221116", "8604145", "30.1"], ["30"]],
    ["2.6.1.5509", ["2.6.1.10001", "2.6.2"], ["2.6.1.10001"]],
    ["1.42.2.10156-f737b826c", ["1.43.0.10001-0a1b2c3d4"], ["1.43.0.10001-0a1b2c3d4"]],
    ["4.0.1-ls99", ["4.0.1-ls100", "4.0.2"], ["4.0.1-ls100"]],
    ["v1.0.0-rc.1", ["v1.0.0", "v1.1.0-rc.1"], ["v1.0.0"]],
    ["12.4.1-base-ubuntu22.04", ["12.6.0-base-ubuntu22.04", "12.8.0-base-ubuntu24.04"], ["12.6.0-base-ubuntu22.04"]],
  ])("%s is followed only by its like", (tag, published, expected) => {
    const current = parseVersion(tag, "tag")!;
    const alike = published
      .flatMap((one) => parseVersion(one, "tag") ?? [])
      .filter(({ shape }) => shape === current.shape);
    expect(successors(current, alike).map(({ text }) => text)).toEqual(expected);
  });
});

describe("images", () => {
  it("are listed, and not looked up, until updates.types asks", async () => {
    const report = await bump(tempRepo({ "web.yaml": workload(`${APP}:1.0.0`) }));
    expect(report).toMatchObject({ updates: [], skipped: [{ type: "image", name: APP, code: "type-off", line: 8 }] });
    expect(registry.requests).toEqual([]);
    expect(bumpText(report, false, (_style, text) => text)).toContain("Skipped 1 image pin: updates.types does not");
  });

  it("move in workloads, Helm values and kustomize's images, with their digests", async () => {
    const files = (tag: string, alpine: string, short: string) => ({
      "a/web.yaml": workload(`${APP}:${tag}`, `nginx:${alpine}@${digestOf(alpine)}`),
      "b/release.yaml": withValues(`    image: { repository: ${APP}, tag: ${tag}@${digestOf(tag)} }
    worker:
      image: { registry: images.example.com, repository: team/app, tag: ${short} }
    exporter:
      image: { repository: ${APP}, tag: "${tag}", sha: "${digestOf(tag).slice(7)}" }
    sidecarImage: ${APP}:${tag} # 1.0.0
    pod.yaml: |
      containers:
        - image: ${APP}:${tag}
    logo: { image: "https://example.com/logo:1.0.0" }
`),
      "c/kustomization.yaml": `images:\n  - { name: app, newName: ${APP}, newTag: ${tag}, digest: "${digestOf(tag)}" }\n`,
      "chart/values.yaml": `image:\n  repository: ${APP}\n  tag: ${tag}\n`,
    });
    await expectWritten(files("1.0.0", "1.0.0-alpine", "1.9"), files("1.2.0", "1.1.0-alpine", '"1.10"'));
  });

  it("move where an overlay sets them, and not in the base that it replaces", async () => {
    const files = (tag: string) => ({
      "base/kustomization.yaml": "resources: [web.yaml, release.yaml]\n",
      "base/web.yaml": workload(`${APP}:1.0.0`),
      "base/release.yaml": withValues(`    image: { repository: ${APP}, tag: 1.0.0 }\n`),
      "prod/kustomization.yaml": `resources: [../base]
images: [{ name: ${APP}, newTag: ${tag} }]
patches:
  - target: { kind: HelmRelease }
    patch: |
      - { op: replace, path: /spec/values/image/tag, value: ${tag} }
`,
    });
    const { skipped } = await expectWritten(files("1.0.0"), files("1.2.0"));
    expect(skipped.filter(({ type }) => type === "image").map(({ code }) => code)).toEqual([
      "not-applied",
      "not-applied",
    ]);
  });

  it("follow a tag that was pushed again, unless a major takes its place", async () => {
    const before = { "web.yaml": workload(`${APP}:latest@${STALE}`, `${APP}:1.2.0@${STALE}`) };
    const after = (tag: string) => ({
      "web.yaml": workload(`${APP}:latest@${digestOf("latest")}`, `${APP}:${tag}@${digestOf(tag)}`),
    });
    const { updates } = await expectWritten(before, after("1.2.0"));
    expect(updates.map(({ branch }) => branch.replace(/.*app-/, ""))).toEqual(["2.x", "digest"]);
    await expectWritten(before, after("2.0.0"), { major: true });
  });

  it("get a new digest only after the predecessor", async () => {
    const latest = (digest: string) => workload(`${APP}:latest@${digest}`);
    const clusters = { dev: {}, prod: { promote: { from: "dev" } } };
    const repo = tempRepo({
      "kubernetes/dev/web.yaml": latest(STALE),
      "kubernetes/prod/web.yaml": latest(STALE),
      ...asks({ clusters }),
    });
    repo.commit();
    expect(holds(await bump(repo, { write: true }))).toEqual([expect.stringContaining("promoted from dev")]);
    repo.commit();
    expect(offers(await bump(repo, { write: true }))).toHaveLength(1);
    expect(repo.read("kubernetes/prod/web.yaml")).toBe(latest(digestOf("latest")));
  });

  it.each([
    ["unpinned", workload("busybox")],
    ["not-a-version", workload(`${APP}:latest`)],
    ["not-a-version", workload(`${APP}@${STALE}`)],
    ["variable", workload(`${APP}:\${TAG}`)],
    ["no-source", withValues("    image: { tag: 1.0.0 }\n")],
    ["not-editable", withValues(`    image: ${APP}:1.0.0 # {"$imagepolicy": "flux-system:app"}\n`)],
  ])("are skipped as %s", async (code, text) => {
    const { skipped, updates } = await bump(tempRepo({ "web.yaml": text, ...asks() }));
    expect([updates, skipped.filter(({ type }) => type === "image")]).toMatchObject([[], [{ code }]]);
  });
});
