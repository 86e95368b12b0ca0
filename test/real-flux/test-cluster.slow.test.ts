import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { manifestsIn } from "../manifests/samples";
import { KUBE_TOOLS, startKube } from "../support/kube";
import { folderAt, tempDir } from "../support/repo";
import { must } from "../support/run";
import { lacks } from "../support/tools";
import { refuseClusterInUse, refuseDefaultKubeconfig } from "./test-cluster";

test("the Flux suite refuses the default kubeconfig, under any name", () => {
  const home = tempDir("home");
  folderAt(home).write({ ".kube/config": "", own: "" });
  symlinkSync(join(home, ".kube/config"), join(home, "link"));
  const naming = (path: string) => () => refuseDefaultKubeconfig(join(home, path), home);
  expect(naming(".kube/config")).toThrow("default kubeconfig");
  expect(naming("link")).toThrow("default kubeconfig");
  expect(naming("absent")).toThrow("does not exist");
  expect(naming("own")).not.toThrow();
});

test.skipIf(lacks("flux", ...KUBE_TOOLS))("the Flux suite refuses a cluster without Flux, or one in use", async () => {
  const kube = await startKube();
  onTestFinished(kube.stop);
  await expect(refuseClusterInUse(kube)).rejects.toThrow("Run flux install");

  const flux = manifestsIn(await must("flux", ["install", "--export"]));
  await kube.applyCrds(flux.filter(({ kind }) => kind === "CustomResourceDefinition"));
  await expect(refuseClusterInUse(kube)).resolves.toBeUndefined();

  const [metadata, spec] = [{ name: "theirs" }, { url: "https://charts.invalid" }];
  await kube.apply([{ apiVersion: "source.toolkit.fluxcd.io/v1", kind: "HelmRepository", metadata, spec }]);
  await expect(refuseClusterInUse(kube)).rejects.toThrow(/in use.*theirs/);
});
