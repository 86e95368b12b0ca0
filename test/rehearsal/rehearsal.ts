// Takes one cluster of a generated repository through its life. Each step reads only the repository and the emulator.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { eventually } from "../support/kube";
import type { Repo } from "../support/repo";
import { must } from "../support/run";
import { startEmulator } from "./aws/emulator";
import { listResources } from "./aws/read";
import { seedAccount } from "./aws/seed";
import { createLogFolder, PATIENCE_MS } from "./daemon";
import { startFluxCluster, type Defer } from "./flux-cluster";
import { openKarpenter } from "./karpenter";
import { listGroupMachines } from "./machines";
import { openRoot } from "./terraform";

/** Collects steps to run, last first, when a scenario ends. */
export function createCleanUp() {
  const steps: (() => unknown)[] = [];
  return {
    defer: (step: () => unknown) => void steps.unshift(step),
    async run() {
      for (const step of steps.splice(0)) await step();
    },
  };
}

/** Applies the Terraform, bootstraps Flux and starts Karpenter, and returns once both report everything Ready. */
export async function bringUp(title: string, repo: Repo, key: string, defer: Defer) {
  const logs = createLogFolder(title);
  const note = (step: string) => appendFileSync(join(logs, "steps.log"), `${new Date().toISOString()} ${step}\n`);
  note("begun");
  const { defaults, clusters } = parse(repo.read("gitops.yaml"));
  const config = { name: key, ...defaults, ...clusters[key] };
  const aws = await startEmulator(config.region, logs);
  defer(aws.stop);
  await seedAccount(aws, config);
  const seeded = await listResources(aws);
  const root = `terraform/${key}`;
  const terraform = repo.has(root) ? openRoot(join(repo.dir, root), aws, logs) : undefined;

  // Both must end before a failure is thrown, or the clean-up would miss what the other one starts.
  const [applying, starting] = [terraform?.apply(), startFluxCluster(logs, defer)];
  await Promise.allSettled([applying, starting]);
  await applying;
  const cluster = await starting;
  note("applied");
  for (const machine of await listGroupMachines(aws)) await cluster.kubelet.register(machine);
  const flux = await cluster.follow(repo, key);
  if (terraform && repo.has(`${root}/storage.tf`)) {
    await cluster.kube.kubectl(["apply", "-f", "-"], await terraform.readOutput("flux_config_maps"));
  }
  const karpenter = openKarpenter(cluster, aws, logs);
  defer(karpenter.stop);
  // An app that does not tolerate the system group's taint waits for a node of Karpenter's.
  const advanceFlux = () => karpenter.registerNodes().then(flux.requireReady);
  const settleFlux = () => eventually("Flux to report everything Ready", advanceFlux, PATIENCE_MS);
  const settleKarpenter = () => eventually("every class and pool to be Ready", karpenter.requireReady, PATIENCE_MS);
  await karpenter.restart();
  note("Karpenter runs");
  await settleFlux();
  await settleKarpenter();
  note("everything is Ready");

  return {
    ...cluster,
    aws,
    terraform,
    karpenter,
    /** What the account held before the apply. */
    seeded,
    /** Commits the working tree, has Flux apply it, and restarts Karpenter with the settings that it then has. */
    async push() {
      repo.commit();
      await flux.fetch();
      await settleFlux();
      await karpenter.restart();
      await settleKarpenter();
    },
    /** The runbook's steps, as far as there is something to delete. */
    async destroy() {
      await must("flux", ["suspend", "kustomization", "--all"], { env: cluster.kube.env });
      // A pod that may not be disrupted would keep its node for ever.
      await cluster.kube.kubectl(["delete", "pods", "--all", "--namespace=default"]);
      for (const kind of ["nodepool", "ec2nodeclass"])
        await cluster.kube.kubectl(["delete", kind, "--all", "--timeout=10m"]);
      await karpenter.stop();
      await terraform?.destroy();
      note("destroyed");
    },
  };
}

export type Rehearsal = Awaited<ReturnType<typeof bringUp>>;
