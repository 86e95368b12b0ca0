import { stringify } from "yaml";
import { generate, type GenerateOptions } from "../../src/commands/generate";
import { tempRepo, type Repo } from "../support/repo";

const APPS = "kubernetes/c/apps";
export const KARPENTER = `${APPS}/kube-system/karpenter/app/helmrelease.yaml`;
export const KARPENTER_CRD = `${APPS}/kube-system/karpenter-crd/app/helmrelease.yaml`;
export const NFD = `${APPS}/kube-system/node-feature-discovery/app/helmrelease.yaml`;
export const POOL = `${APPS}/kube-system/karpenter/config/general.yaml`;
export const INDEX = `${APPS}/kustomization.yaml`;
export const EKS = "terraform/c/eks.tf";

export const chart = (name: string, own = {}) => ({
  repository: `https://${name}.example.com`,
  version: "1.0.0",
  ...own,
});

/** `tool` keeps the pinned build, and so the time to copy it, out of these repositories. */
export const configOf = (cluster: object, top = {}) =>
  stringify(
    { apiVersion: "gitops-init/v1", tool: "x", ...top, clusters: { c: { region: "us-west-2", ...cluster } } },
    { aliasDuplicateObjects: false },
  );

export function withGenerate(repo: Repo) {
  return {
    ...repo,
    /** Sets the keys of the cluster `c`, if given, and generates. */
    generate(cluster?: object, options: GenerateOptions = {}) {
      if (cluster) repo.write({ "gitops.yaml": configOf(cluster) });
      return generate(repo.dir, options);
    },
    /** Every file but the config. */
    snapshot: () =>
      Object.fromEntries(
        repo
          .paths()
          .filter((path) => path !== "gitops.yaml")
          .map((path) => [path, repo.read(path)]),
      ),
  };
}

/** A git repository with the cluster `c`, generated and committed. */
export async function generatedRepo(cluster: object = {}) {
  const repo = withGenerate(tempRepo());
  await repo.generate(cluster);
  repo.commit();
  return repo;
}

export const changed = ({ files }) =>
  files.filter(({ path, action }) => action !== "keep" && !path.startsWith(".gitops/"));
