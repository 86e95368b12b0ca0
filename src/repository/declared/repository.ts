// The repository at its declared depth: what the files say, read without any outside program.
import type { Sourced } from "../../base/located";
import { lazy, oncePerKey } from "../../base/once";
import type { ClusterConfig } from "../../model/config/load";
import { clusterFolderOf, fluxRootOf } from "../../model/layout/paths";
import type { Run } from "../../model/run";
import { repositoryArtifact, type Artifact, type ParsedFiles } from "../flux/artifact";
import { rootsOf, type Root } from "../flux/roots";
import { openTerraform, type TerraformFiles } from "../terraform";
import { findClusterTerraform, type TerraformSearch } from "./cluster-terraform";
import { openManifestFiles, type ManifestFiles } from "./kustomize/files";
import { kubernetesInConfig, kubernetesInFiles } from "./kubernetes-version";

/** One cluster of a repository. Its parts are read when they are first asked for. */
export interface DeclaredCluster {
  /** The config's key for a generated cluster; else the name of the root's folder. */
  name: string;
  root: Root;
  /** Its entry in the config, when it is generated. */
  config: ClusterConfig | undefined;
  terraform: () => Promise<TerraformSearch>;
  /** The Kubernetes minor that its Terraform or manifests hold, such as "1.35". */
  runningKubernetes: () => Promise<Sourced<string> | undefined>;
  /** That minor, or else the one that the config asks for. */
  kubernetes: () => Promise<Sourced<string> | undefined>;
}

export interface Repository {
  run: Run;
  /** The files as Flux's source-controller would pack them. */
  files: () => Artifact;
  manifestFiles: ManifestFiles;
  terraform: TerraformFiles;
  /** One for each Flux root. Empty when the tree holds nothing for Flux. */
  clusters: () => DeclaredCluster[];
  /** The cluster that starts at a root, even one that this tree does not declare. */
  clusterAt: (root: Root) => DeclaredCluster;
  /** The cluster with this key in the config, whether or not its files are written yet. */
  clusterWithKey: (key: string) => DeclaredCluster;
  /** The key of the generated cluster whose folders hold a file. */
  ownerOf: (path: string) => string | undefined;
}

/** Two repositories that get the same `parsed` share the work for the files that they have in common. */
export function openRepository(run: Run, parsed?: ParsedFiles): Repository {
  const configs = new Map(run.config?.clusters.map((cluster) => [cluster.key, cluster]));
  const files = lazy(() => repositoryArtifact(run.tree, parsed));
  const roots = lazy(() => rootsOf(files(), run.paths));
  const terraform = openTerraform(run.tree);
  const known = oncePerKey<DeclaredCluster>();

  function ownerOf(path: string): string | undefined {
    return configs.get(clusterFolderOf(path) ?? "")?.key;
  }

  function openCluster(root: Root): DeclaredCluster {
    const config = configs.get(root.name);
    const isAlone = (): boolean => roots().length === 1;
    const search = lazy(() => findClusterTerraform({ terraform, ownerOf, isAlone }, root, config));
    const runningKubernetes = lazy(async () => kubernetesInFiles(run.tree, root, config, await search()));
    const kubernetes = lazy(async () => {
      const stated = (await runningKubernetes()) ?? kubernetesInConfig(run.config, config);
      return stated && { ...stated, value: run.assumedKubernetes ?? stated.value };
    });
    return { name: root.name, root, config, terraform: search, runningKubernetes, kubernetes };
  }

  const clusterAt = (root: Root): DeclaredCluster => known(`${root.name} ${root.path}`, () => openCluster(root));
  return {
    run,
    files,
    manifestFiles: openManifestFiles(),
    terraform,
    clusters: lazy(() => roots().map(clusterAt)),
    clusterAt,
    clusterWithKey: (key) => clusterAt({ name: key, path: fluxRootOf(key), top: ".", guessed: false }),
    ownerOf,
  };
}
