// Everything outside the repository that one run asks about versions. Each list is fetched once.
import { lazy } from "../../../base/once";
import type { Run } from "../../../model/run";
import type * as Projects from "../../../remote/github/projects";
import type { Registry } from "../../../remote/registry";
import { openFluxProgram, type FluxProgram } from "./flux-program";

export interface Publishers {
  registry: Registry;
  git: Run["remotes"]["git"];
  projects: { [Name in keyof typeof Projects]: () => ReturnType<(typeof Projects)[Name]> };
  flux: FluxProgram;
}

/** Octokit is large, and a repository of charts alone never needs it. */
const loadProjects = (): Promise<typeof Projects> => import("../../../remote/github/projects");

export function openPublishers(run: Run): Publishers {
  const { registry, git, publicGitHub } = run.remotes;
  return {
    registry: registry(),
    git,
    projects: {
      listAl2023Releases: lazy(async () => (await loadProjects()).listAl2023Releases(publicGitHub)),
      listAl2023GroupReleases: lazy(async () => (await loadProjects()).listAl2023GroupReleases(publicGitHub)),
      listBottlerocketReleases: lazy(async () => (await loadProjects()).listBottlerocketReleases(publicGitHub)),
      listFluxReleases: lazy(async () => (await loadProjects()).listFluxReleases(publicGitHub)),
    },
    flux: openFluxProgram(run),
  };
}
