import { unique } from "../../base/data";
import { lazy } from "../../base/once";
import { apiVersionsIn } from "./api-versions";
import { isYaml } from "./artifact";
import {
  listInstances,
  readInstallation,
  readInstance,
  refusesUnsetVariables,
  syncsFolder,
  type Instance,
} from "./installation";
import type { FluxCluster, Problem } from "./model";
import { isFlux } from "./object";
import { releaseOf } from "./release";
import type { Root } from "./roots";
import type { Walk } from "./walk";

function findInstallation({ known, kustomizations: [top], inputs }: Walk): ReturnType<typeof readInstallation> {
  const own = top && inputs.get(top);
  const texts = new Map([...(own?.files ?? [])].filter(isYaml).map((file) => [file, own?.artifact.text(file) ?? ""]));
  const applied = known.objects.flatMap((object) => readInstance(object) ?? [])[0];
  const inFiles = (): Instance | undefined =>
    top?.object ? undefined : listInstances(known.repository).find((one) => syncsFolder(one, top?.path ?? "."));
  return readInstallation(texts, applied ?? inFiles());
}

/** What an unset variable does depends on the cluster's Flux, which is known only once the walk has ended. */
function explainUnset(problem: Problem, isRefused: boolean | undefined): Problem {
  if (problem.kind !== "unset-variable") return problem;
  if (isRefused)
    return { ...problem, kind: "refused-variable", message: `${problem.message}, so Flux fails the Kustomization` };
  const later = isRefused === undefined ? ", or from 2.9 fails the Kustomization" : "";
  return { ...problem, message: `${problem.message}, so Flux replaces it with nothing${later}` };
}

export function assembleCluster(root: Root, walk: Walk, kubernetesVersion: string | undefined): FluxCluster {
  const { known, kustomizations } = walk;
  const read = known.objects
    .filter((object) => isFlux(object, "HelmRelease"))
    .map((object) => releaseOf(known, root.name, object));
  const texts = [...walk.inputs.values()].flatMap(({ artifact, files }) =>
    [...files].filter(isYaml).map((file) => artifact.text(file)),
  );
  const apiVersions = lazy(() => apiVersionsIn(unique(texts)));
  const installation = findInstallation(walk);
  const isRefused = refusesUnsetVariables(installation);
  const problems = [
    ...walk.problems.map((problem) => explainUnset(problem, isRefused)),
    ...read.flatMap(({ problems }) => problems),
  ];
  return {
    name: root.name,
    root: root.path,
    kubernetesVersion,
    ...installation,
    // Only rendering asks for these, and finding them means searching every file.
    get apiVersions() {
      return apiVersions();
    },
    kustomizations,
    objects: known.objects,
    releases: read.map(({ release }) => release),
    problems: [...new Map(problems.map((one) => [`${one.name} ${one.file} ${one.message}`, one])).values()],
    secrets: unique([...walk.secrets, ...read.flatMap(({ secrets }) => secrets)]),
  };
}
