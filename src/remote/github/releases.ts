import type { Octokit } from "@octokit/rest";
import { asking, refusedWith } from "./errors";
import type { RepositoryName } from "./settings";

export interface PublishedRelease {
  tag: string;
  /** Markdown by other people. */
  notes: string;
}

/** Anonymous callers get 60 requests an hour, and a repository of many charts has thousands of releases. */
const MOST_PAGES = 5;

/** Reads a project's releases, newest first, until `enough` says so. No page is asked for twice. */
export type ReadReleases = (
  project: RepositoryName,
  enough: (releases: PublishedRelease[]) => boolean,
) => Promise<PublishedRelease[]>;

export function releaseReader(api: Octokit): ReadReleases {
  const pages = new Map<string, Promise<{ releases: PublishedRelease[]; last: boolean }>>();

  async function readPage(
    project: RepositoryName,
    page: number,
  ): Promise<{ releases: PublishedRelease[]; last: boolean }> {
    try {
      const { data, headers } = await asking(
        `read the releases of ${project.owner}/${project.repo}`,
        "contents: read",
        () => api.rest.repos.listReleases({ ...project, per_page: 100, page }),
      );
      const releases = data
        .filter(({ draft }) => !draft)
        .map(({ tag_name, body }) => ({ tag: tag_name, notes: body ?? "" }));
      return { releases, last: !headers.link?.includes('rel="next"') };
    } catch (error) {
      if (refusedWith(error, 404)) return { releases: [], last: true };
      throw error;
    }
  }

  return async (project, enough) => {
    const found: PublishedRelease[] = [];
    for (let page = 1; page <= MOST_PAGES && !enough(found); page++) {
      const key = `${project.owner}/${project.repo}/${page}`.toLowerCase();
      const reading = pages.get(key) ?? readPage(project, page);
      pages.set(key, reading);
      const { releases, last } = await reading;
      found.push(...releases);
      if (last) break;
    }
    return found;
  };
}
