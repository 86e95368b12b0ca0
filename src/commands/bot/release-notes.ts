import type { Change, OfferedRelease } from "../bump/plan";
import type { PublishedRelease, ReadReleases } from "../../remote/github/releases";
import type { RepositoryName } from "../../remote/github/settings";
import { InputError } from "../../base/located";
import { textAt } from "../../base/data";
import { parseYaml } from "../../base/yaml";

export interface VersionNotes {
  version: string;
  url?: string;
  /** Other people's Markdown; empty when there is none. */
  markdown: string;
}

export interface ChangeNotes {
  name: string;
  /** Newest first. */
  versions: VersionNotes[];
  /** Where to read on. */
  more?: { label: string; url: string };
  /** Why GitHub's releases could not be read. */
  failure?: string;
}

interface Project extends RepositoryName {
  folder?: string;
}

/** Projects that hold many charts and write no notes for any, with the folder that the charts are in. */
const CHART_FOLDERS = new Map([["aws/eks-charts", "stable"]]);

const MOST_PROJECTS = 2;

function findProjects({ name, links, repository }: Change): Project[] {
  const pages = repository.replace(/^https:\/\/([\w-]+)\.github\.io\//, "https://github.com/$1/");
  const projects = new Map<string, Project>();
  for (const url of [...links, pages]) {
    const [, owner, repo, path] =
      /^https?:\/\/(?:www\.)?github\.com\/([\w-]+)\/(\w[\w.-]*?)(?:\.git)?(?:\/tree\/[^/]+\/([\w./-]+))?(?:[/#?].*)?$/.exec(
        url,
      ) ?? [];
    const key = `${owner}/${repo}`.toLowerCase();
    if (!owner || !repo || projects.has(key)) continue;
    const charts = CHART_FOLDERS.get(key);
    projects.set(key, { owner, repo, folder: charts ? `${charts}/${name}` : path });
  }
  return [...projects.values()].slice(0, MOST_PROJECTS);
}

const dropPrefix = (version: string): string => version.replace(/^v/, "");

function findRelease(
  name: string,
  release: OfferedRelease,
  published: PublishedRelease[],
): PublishedRelease | undefined {
  const version = dropPrefix(release.version);
  // A plain tag is the application's. Where the chart counts by itself, the same number is another release.
  const plain = release.appVersion === undefined || dropPrefix(release.appVersion) === version;
  const prefixes = [
    `${name}-`,
    `${name}-chart-`,
    `${name}-helm-chart-`,
    "helm-chart-",
    "chart-",
    ...(plain ? [""] : []),
  ];
  return prefixes
    .map((prefix) => published.find(({ tag }) => tag === prefix + version || tag === `${prefix}v${version}`))
    .find(Boolean);
}

/** Artifact Hub's annotation: a YAML list of sentences, or of maps with a kind and a description. */
function readAnnotatedChanges({ annotations }: OfferedRelease): string {
  const source = annotations?.["artifacthub.io/changes"];
  if (!source) return "";
  let entries: unknown;
  try {
    entries = parseYaml("Chart.yaml", source)[0]?.value;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
  }
  if (!Array.isArray(entries)) return source;
  return entries
    .map((entry) => (typeof entry === "string" ? [entry] : [textAt(entry, "kind"), textAt(entry, "description")]))
    .map((words) => `- ${words.filter(Boolean).join(": ")}`)
    .join("\n");
}

const formatProjectUrl = ({ owner, repo }: Project): string => `https://github.com/${owner}/${repo}`;

async function readChangeNotes(change: Change, read: ReadReleases): Promise<ChangeNotes> {
  const { name, releases } = change;
  const projects = findProjects(change);
  let source: { project: Project; published: PublishedRelease[] } | undefined;
  let failure: string | undefined;
  for (const project of projects.filter(({ owner, repo }) => !CHART_FOLDERS.has(`${owner}/${repo}`))) {
    try {
      const { owner, repo } = project;
      const published = await read({ owner, repo }, (found) =>
        releases.every((each) => findRelease(name, each, found)),
      );
      if (releases.some((each) => findRelease(name, each, published))) source = { project, published };
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      failure = error.message;
    }
    if (source) break;
  }
  const versions = releases.toReversed().map((release): VersionNotes => {
    const found = source && findRelease(name, release, source.published);
    const url = source && found && `${formatProjectUrl(source.project)}/releases/tag/${encodeURIComponent(found.tag)}`;
    return {
      version: release.version,
      url,
      markdown: [readAnnotatedChanges(release), found?.notes].filter(Boolean).join("\n\n"),
    };
  });
  const project = source?.project ?? projects[0];
  const more =
    project &&
    (project.folder && !source
      ? {
          label: "the commits to the chart's folder",
          url: `${formatProjectUrl(project)}/commits/HEAD/${project.folder}`,
        }
      : { label: `the releases of ${project.owner}/${project.repo}`, url: `${formatProjectUrl(project)}/releases` });
  return { name, versions, more, failure: source ? undefined : failure };
}

/** The notes of every version that an update crosses. Charts that are released together get them once. */
export async function readReleaseNotes(changes: Change[], read: ReadReleases): Promise<ChangeNotes[]> {
  const byContent = new Map<string, ChangeNotes>();
  for (const change of changes.filter(({ type }) => type !== "kubernetes")) {
    const notes = await readChangeNotes(change, read);
    // Two charts may know one project by its old and its new name.
    const texts = notes.versions.map(({ version, markdown }) => [version, markdown]);
    const key = JSON.stringify([texts, notes.versions.some(({ markdown }) => markdown) || notes.more]);
    const names = new Set([...(byContent.get(key)?.name.split(", ") ?? []), notes.name]);
    byContent.set(key, { ...(byContent.get(key) ?? notes), name: [...names].join(", ") });
  }
  return [...byContent.values()];
}
