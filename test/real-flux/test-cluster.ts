import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { Manifest } from "../manifests/samples";
import { kubeAt, type Kube } from "../support/kube";
import { startStandIn } from "../support/kube-stand-in";

export const KUBECONFIG_SETTING = "GITOPS_TEST_KUBECONFIG";
const FLUX_KINDS = [
  "kustomizations.kustomize",
  "helmreleases.helm",
  "helmrepositories.source",
  "gitrepositories.source",
];
const FLUX_OBJECTS = FLUX_KINDS.map((kind) => `${kind}.toolkit.fluxcd.io`);

/** The suite deletes CRDs, so it never touches the cluster that its user works with. */
export function refuseDefaultKubeconfig(kubeconfig: string, home = homedir()) {
  if (!existsSync(kubeconfig)) throw new Error(`${KUBECONFIG_SETTING} names ${kubeconfig}, which does not exist`);
  const usual = join(home, ".kube/config");
  if (existsSync(usual) && realpathSync(usual) === realpathSync(kubeconfig)) {
    throw new Error(`${KUBECONFIG_SETTING} names the default kubeconfig. Give the test cluster a file of its own.`);
  }
}

export async function refuseClusterInUse(kube: Kube) {
  const crds = await names(kube, "crd");
  const missing = FLUX_OBJECTS.filter((kind) => !crds.some((crd) => crd.endsWith(`/${kind}`)));
  if (missing.length > 0) throw new Error(`The test cluster lacks ${missing.join(", ")}. Run flux install there.`);
  const used = [
    ...crds.filter((crd) => /\.(karpenter\.sh|nfd\.k8s-sigs\.io)$/.test(crd)),
    ...(await names(kube, FLUX_OBJECTS.join(","), "-A")),
    ...(await names(kube, "secrets", "-A", "-l", "owner=helm")),
  ];
  if (used.length > 0) throw new Error(`The test cluster is in use: it holds ${used[0]}. Make a new one.`);
}

async function names(kube: Kube, ...what: string[]) {
  return (await kube.kubectl(["get", "-o", "name", ...what])).split("\n").filter(Boolean);
}

/** Takes over an empty cluster that runs Flux. `release` leaves it as it was found. */
export async function borrowCluster() {
  const kubeconfig = process.env[KUBECONFIG_SETTING]!;
  refuseDefaultKubeconfig(kubeconfig);
  const kube = kubeAt(realpathSync(kubeconfig));
  await refuseClusterInUse(kube);
  const found = await names(kube, "crd,namespaces,nodes");

  // Karpenter cannot start without AWS, so its pods must land on the stand-in's nodes.
  const open = (await kube.get("nodes")).items.filter(({ spec }: Manifest) => !spec.unschedulable);
  for (const { metadata } of open) await kube.kubectl(["cordon", metadata.name]);
  const standIn = await startStandIn(kube);

  return {
    kube,
    standIn,
    async release() {
      try {
        for (const kind of FLUX_OBJECTS) await kube.kubectl(["delete", kind, "--all", "-A", "--timeout=3m"]);
        const added = (await names(kube, "crd,namespaces,nodes")).filter((name) => !found.includes(name));
        if (added.length > 0) await kube.kubectl(["delete", ...added, "--timeout=3m"]);
      } finally {
        await standIn.stop();
        for (const { metadata } of open) await kube.kubectl(["uncordon", metadata.name]);
      }
    },
  };
}

export type TestCluster = Awaited<ReturnType<typeof borrowCluster>>;
