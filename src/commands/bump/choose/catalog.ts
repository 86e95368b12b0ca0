// What each source has published, in one shape for charts, modules and AMIs.
import { isOci, type ChartMetadata, type ChartVersion, type Registry } from "../../../remote/registry";
import { invalid, shown } from "../../../remote/http/failure";
import { oncePerKey } from "../../../base/once";
import { schemeOf, type Source } from "../../../repository/pins/pin";
import { parseVersion, type Version } from "../../../base/versions";

export interface Published extends Version {
  listed: ChartVersion;
}

export interface Listing {
  versions: Published[];
  /** What decides whether a version is offered. For OCI this costs requests, so ask only when it matters. */
  facts(version: Published): Promise<ChartVersion>;
  /** The same, with what only a pull request shows. */
  details(version: Published): Promise<Partial<ChartMetadata>>;
  digest(version: Published): Promise<string>;
}

export interface Publishers {
  registry: Registry;
  amiReleases(): Promise<ChartVersion[]>;
}

export type Catalog = (source: Source) => Promise<Listing>;

export const sourceId = ({ type, repository, name }: Source): string => `${type} ${repository} ${name}`;

const ONE_PUBLISH = 10 * 60_000;

/** An index that is rebuilt from its archives dates every version at the last publish, which says nothing of age. */
function withoutRewrittenDates(listed: ChartVersion[]): ChartVersion[] {
  const times = listed.map(({ created }) => Date.parse(created ?? "")).filter((time) => time > 0);
  const [first, last] = [times.reduce((a, b) => Math.min(a, b), Infinity), times.reduce((a, b) => Math.max(a, b), 0)];
  return times.length > 1 && last - first < ONE_PUBLISH
    ? listed.map((one) => ({ ...one, created: undefined }))
    : listed;
}

export function createCatalog(publishers: Publishers): Catalog {
  const { registry } = publishers;
  const listings = oncePerKey<Promise<Listing>>();

  const parsed = oncePerKey<Version | undefined>();

  async function list(source: Source): Promise<ChartVersion[]> {
    if (source.type === "ami") return publishers.amiReleases();
    if (source.type === "chart") return withoutRewrittenDates(await registry.versions(source));
    return (await registry.moduleVersions(`${source.repository}/${source.name}`)).map((version) => ({ version }));
  }

  async function listingOf(source: Source): Promise<Listing> {
    const versions = (await list(source)).flatMap((listed) => {
      const version = parsed(`${source.type} ${listed.version}`, () =>
        parseVersion(listed.version, schemeOf(source.type)),
      );
      return version ? { text: version.text, order: version.order, short: version.short, listed } : [];
    });
    if (versions.length === 0) throw invalid(`${shown(source.repository)} lists no version of ${source.name}`);
    const details: Listing["details"] = async ({ text }) =>
      source.type === "chart" ? registry.metadata(source, text) : {};
    return {
      versions,
      details,
      facts: async ({ text, listed }) => (isOci(source) ? registry.metadata(source, text) : listed),
      digest: ({ text }) => registry.digest(source, text),
    };
  }

  return (source) => listings(sourceId(source), () => listingOf(source));
}
