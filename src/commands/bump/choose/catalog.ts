// What each source has published, in one shape for every type of pin.
import type { ChartMetadata, ChartVersion } from "../../../remote/registry";
import { invalid, shown } from "../../../remote/http/failure";
import { oncePerKey } from "../../../base/once";
import type { PinSource } from "../../../repository/pins/pin";
import { parseVersion, type Version } from "../../../base/versions";
import { DATASOURCES } from "./datasources";
import type { Publishers } from "./publishers";

export interface Published extends Version {
  listed: ChartVersion;
}

export interface Listing {
  versions: Published[];
  /** What decides whether a version is offered. For OCI this costs requests, so ask only when it matters. */
  facts(version: Published): Promise<ChartVersion>;
  /** The same, with what only a pull request shows. */
  details(version: Published): Promise<Partial<ChartMetadata>>;
}

export type Catalog = (source: PinSource) => Promise<Listing>;

const sourceId = ({ type, repository, name, scheme, shape, kubernetes, region }: PinSource): string =>
  `${type} ${repository} ${name} ${scheme} ${shape} ${kubernetes} ${region}`;

export function createCatalog(publishers: Publishers): Catalog {
  const pending = new Map<string, Promise<Listing>>();

  const parsed = oncePerKey<Version | undefined>();

  async function listingOf(source: PinSource): Promise<Listing> {
    const datasource = DATASOURCES[source.type];
    const versions = (await datasource.listVersions(source, publishers)).flatMap((listed) => {
      const version = parsed(`${source.scheme} ${listed.version}`, () => parseVersion(listed.version, source.scheme));
      return version && version.shape === source.shape
        ? { text: version.text, order: version.order, short: version.short, listed }
        : [];
    });
    if (versions.length === 0) throw invalid(`${shown(source.repository)} lists no version of ${source.name}`);
    const details: Listing["details"] = async ({ text }) =>
      (await datasource.readDetails?.(source, text, publishers)) ?? {};
    return {
      versions,
      details,
      facts: async ({ text, listed }) =>
        (datasource.listsOnlyNames?.(source) ? await datasource.readDetails?.(source, text, publishers) : undefined) ??
        listed,
    };
  }

  // Every pin asks at the start, so a listing is shared only while it is pending, and freed when its pins are decided.
  return (source) => {
    const id = sourceId(source);
    const listing = pending.get(id) ?? listingOf(source).finally(() => pending.delete(id));
    pending.set(id, listing);
    return listing;
  };
}
