import { beforeAll, describe, expect, it } from "vitest";
import { tempDir, tempRepo, type Files } from "../support/repo";
import { must } from "../support/run";
import { lacks } from "../support/tools";
import { config, holds, offers, release, usePublisher } from "./fixtures";

const publisher = usePublisher();
const publish = (...tags: string[]) =>
  publisher.publishOnGitHub(
    "flux2/releases",
    tags.map((tag_name) => ({ tag_name })),
  );

const COMPONENTS = "clusters/prod/flux-system/gotk-components.yaml";
const SYNC = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: { name: flux-system, namespace: flux-system }
spec:
  path: ./clusters/prod
  sourceRef: { kind: GitRepository, name: flux-system }
`;

describe.skipIf(lacks("flux"))("gotk-components.yaml", () => {
  let installed: string;
  let stock: string;
  const exportFlux = (...flags: string[]) => must("flux", ["install", "--export", ...flags]);
  const age = (text: string) => text.replaceAll(installed, "v2.6.0").replace(/(-controller):v[\d.]+/g, "$1:v1.0.0");
  const bootstrapped = (text: string, more: Files = {}) =>
    tempRepo({ [COMPONENTS]: text, "clusters/prod/flux-system/gotk-sync.yaml": SYNC, ...more });

  beforeAll(async () => {
    stock = await exportFlux("--components=source-controller");
    installed = /Flux Version: (\S+)/.exec(stock)![1];
    publish("v2.6.0", installed, "v2.99.0");
  });

  it("becomes what flux exports for the new version, with the same components and settings", async () => {
    const wanted = await exportFlux(
      "--components=source-controller,notification-controller",
      "--components-extra=image-reflector-controller",
      "--namespace=gitops",
      "--registry=registry.example.com:5000/flux",
      "--image-pull-secret=pull",
      "--watch-all-namespaces=false",
      "--network-policy=false",
      "--log-level=debug",
      "--cluster-domain=corp.example",
      "--toleration-keys=example.com/system,CriticalAddonsOnly",
    );
    const repo = bootstrapped(age(wanted));
    const report = await publisher.bump(repo, { write: true });
    expect(repo.read(COMPONENTS)).toBe(wanted);
    expect(report.updates).toMatchObject([
      { title: `feat(flux): update flux to ${installed}`, pins: [{ type: "flux", line: 3, from: "v2.6.0" }] },
    ]);
    expect(report.updates[0].notes[0]).toMatchObject({ level: "step", text: expect.stringContaining("flux migrate") });
    expect(holds(report)).toEqual([`flux v2.99.0: writing it needs flux v2.99.0, and ${installed} is installed`]);
  });

  it("keeps its line ends", async () => {
    const repo = bootstrapped(age(stock).replaceAll("\n", "\r\n"));
    await publisher.bump(repo, { write: true });
    expect(repo.read(COMPONENTS)).toBe(stock.replaceAll("\n", "\r\n"));
  });

  it("is a named skip without flux, and when an export would drop an object", async () => {
    const withoutFlux = await publisher.bump(bootstrapped(age(stock)), { write: true, env: { PATH: tempDir() } });
    expect(withoutFlux).toMatchObject({ updates: [], errors: [], skipped: [{ type: "flux", code: "needs-program" }] });
    const extended = await publisher.bump(bootstrapped(`${age(stock)}---\napiVersion: v1\nkind: Secret\n`));
    expect(extended).toMatchObject({ updates: [], skipped: [{ code: "not-editable" }] });
  });

  it("is held while the cluster uses an API that the new version removes", async () => {
    const old = { "clusters/prod/app.yaml": release("app", "1.0.0").replace("/v2\n", "/v2beta1\n") };
    const report = await publisher.bump(bootstrapped(age(stock), old), { only: ["flux"] });
    expect(report.updates).toEqual([]);
    expect(report.held[0].reason).toMatch(/^Flux 2.7 no longer serves .*v2beta1.* at clusters\/prod\/app.yaml:1 /);
  });
});

describe("the Flux Operator", () => {
  const instance = (version: string) => `apiVersion: fluxcd.controlplane.io/v1
kind: FluxInstance
metadata: { name: flux, namespace: flux-system }
spec:
  distribution:
    version: ${version} # pinned
`;
  const chart = (version: string) =>
    `${release("flux-instance", "0.1.0")}  values:\n    instance:\n      distribution:\n        version: ${version}\n`;
  beforeAll(() => void publish("v2.7.0", "v2.7.5", "v2.8.8"));

  it.each([
    [instance, "2.7.0", "2.8.8"],
    [instance, '"v2.7.0"', '"v2.8.8"'],
    [instance, "2.7.x", "2.8.x"],
    [instance, "2.x", "2.x"],
    [chart, "2.7.0", "2.8.8"],
  ])("moves the version in case %#", async (write, from, to) => {
    const repo = tempRepo({ "flux/instance.yaml": write(from) });
    await publisher.bump(repo, { write: true, major: true, only: ["flux"] });
    expect(repo.read("flux/instance.yaml")).toBe(write(to));
  });

  it("stays on a minor that supports the cluster's Kubernetes", async () => {
    const settings = config({ clusters: { a: { kubernetesVersion: "1.32" } } });
    const plan = await publisher.plan(tempRepo({ "kubernetes/a/flux.yaml": instance("2.7.0"), ...settings }));
    expect(offers(plan)).toEqual(["flux 2.7.0 2.7.5"]);
    expect(holds(plan)).toEqual(["flux v2.8.8: Flux 2.8 no longer supports Kubernetes 1.32"]);
  });

  it("is listed and not looked up when updates.types leaves it out", async () => {
    const repo = tempRepo({ "flux.yaml": instance("2.7.0"), ...config({ updates: { types: ["chart"] } }) });
    const before = publisher.server().requests.length;
    expect(await publisher.plan(repo)).toMatchObject({ updates: [], skipped: [{ type: "flux", code: "type-off" }] });
    expect(publisher.server().requests).toHaveLength(before);
  });
});
