// The versions that the node images' projects and Flux publish on GitHub. `mirrors` may include the config's.
import { unique } from "../../base/data";
import { connectPublic, everyItem, type ClientOptions } from "./client";
import { asking } from "./errors";
import type { RepositoryName } from "./settings";

const AL2023 = { owner: "awslabs", repo: "amazon-eks-ami" };
const BOTTLEROCKET = { owner: "bottlerocket-os", repo: "bottlerocket" };
const FLUX = { owner: "fluxcd", repo: "flux2" };

export interface ProjectRelease {
  version: string;
  created?: string;
}

function listAmiTags(
  options: ClientOptions,
  project: RepositoryName,
): Promise<{ name: string; commit?: { sha: string } }[]> {
  const api = connectPublic(options);
  return asking("list the AMI releases", "contents: read", () =>
    everyItem(api.paginate.iterator(api.rest.repos.listTags, { ...project, per_page: 100 })),
  );
}

/** The newest hundred, which reach back about two years in these projects. */
async function listRecentReleases(
  options: ClientOptions,
  project: RepositoryName,
): Promise<(ProjectRelease & { notes: string })[]> {
  const { data } = await asking(`list the releases of ${project.owner}/${project.repo}`, "contents: read", () =>
    connectPublic(options).rest.repos.listReleases({ ...project, per_page: 100 }),
  );
  return data
    .filter(({ draft, prerelease }) => !draft && !prerelease)
    .map(({ tag_name, published_at, body }) => ({
      version: tag_name,
      created: published_at ?? undefined,
      notes: body ?? "",
    }));
}

/** A release such as `v20260724` is named by its build date. */
function readBuildDate(name: string): string | undefined {
  const created = name.replace(/^v(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3T00:00:00Z");
  return created === name || Number.isNaN(Date.parse(created)) ? undefined : created;
}

export async function listAl2023Releases(options: ClientOptions): Promise<ProjectRelease[]> {
  const tags = await listAmiTags(options, AL2023);
  return tags.map(({ name }) => ({ version: name, created: readBuildDate(name) })).filter(({ created }) => created);
}

/** Such as `1.35.6-20260714`, for every Kubernetes minor. Only a release's notes tell its kubelets' versions. */
export async function listAl2023GroupReleases(options: ClientOptions): Promise<ProjectRelease[]> {
  return (await listRecentReleases(options, AL2023)).flatMap(({ version: tag, notes }) =>
    unique(notes.match(/(?<=>\s*)1\.\d+\.\d+-\d{8}(?=\s*<)/g) ?? [])
      .filter((version) => version.endsWith(`-${tag.slice(1)}`))
      .map((version) => ({ version, created: readBuildDate(tag) })),
  );
}

/** A node group names a release with the start of the commit that it was built from. */
export async function listBottlerocketReleases(
  options: ClientOptions,
): Promise<Record<"pool" | "group", ProjectRelease[]>> {
  const tags = (await listAmiTags(options, BOTTLEROCKET)).filter(({ name }) => /^v\d+\.\d+\.\d+$/.test(name));
  return {
    pool: tags.map(({ name }) => ({ version: name })),
    group: tags.flatMap(({ name, commit }) =>
      commit ? { version: `${name.slice(1)}-${commit.sha.slice(0, 8)}` } : [],
    ),
  };
}

export async function listFluxReleases(options: ClientOptions): Promise<ProjectRelease[]> {
  return (await listRecentReleases(options, FLUX)).map(({ version, created }) => ({ version, created }));
}
