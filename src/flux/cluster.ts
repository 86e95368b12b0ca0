import { unique } from "../text/data";
import { apiVersionsIn } from "./api-versions";
import { isYaml } from "./artifact";
import type { FluxCluster } from "./model";
import { isFlux } from "./object";
import { releaseOf } from "./release";
import type { Root } from "./roots";
import type { Walk } from "./walk";

export function clusterOf(root: Root, walk: Walk, kubernetesVersion: string | undefined): FluxCluster {
  const { known, kustomizations } = walk;
  const read = known.objects
    .filter((object) => isFlux(object, "HelmRelease"))
    .map((object) => releaseOf(known, root.name, object));
  const files = unique(kustomizations.flatMap((kustomization) => kustomization.files)).filter(isYaml);
  return {
    name: root.name,
    root: root.path,
    kubernetesVersion,
    apiVersions: apiVersionsIn(files.map((file) => known.repository.text(file))),
    kustomizations,
    objects: known.objects,
    releases: read.map(({ release }) => release),
    problems: [...walk.problems, ...read.flatMap(({ problems }) => problems)],
    secrets: unique([...walk.secrets, ...read.flatMap(({ secrets }) => secrets)]),
  };
}
