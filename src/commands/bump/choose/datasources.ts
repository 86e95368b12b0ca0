// One row for each type of pin: where its versions are listed, and how an update of it is treated and worded.
import { isOci, type ChartVersion } from "../../../remote/registry";
import type { Pin, PinSource, SourceType } from "../../../repository/pins/pin";
import { AMI } from "./ami";
import type { Datasource } from "./datasource";
import { FLUX } from "./flux";
import { PROVIDER } from "./provider";
import type { Publishers } from "./publishers";

const ONE_PUBLISH = 10 * 60_000;

/** An index that is rebuilt from its archives dates every version at the last publish, which says nothing of age. */
function withoutRewrittenDates(listed: ChartVersion[]): ChartVersion[] {
  const times = listed.map(({ created }) => Date.parse(created ?? "")).filter((time) => time > 0);
  const [first, last] = [times.reduce((a, b) => Math.min(a, b), Infinity), times.reduce((a, b) => Math.max(a, b), 0)];
  return times.length > 1 && last - first < ONE_PUBLISH
    ? listed.map((one) => ({ ...one, created: undefined }))
    : listed;
}

export const DATASOURCES: Record<SourceType, Datasource> = {
  chart: {
    scope: "helm",
    noun: "chart",
    listVersions: async (source, { registry }) => withoutRewrittenDates(await registry.versions(source)),
    readDetails: (source, version, { registry }) => registry.metadata(source, version),
    listsOnlyNames: isOci,
    readDigest: (source, tag, { registry }) => registry.digest(source, tag),
    shortIsRange: true,
  },
  module: {
    scope: "terraform",
    noun: "module",
    async listVersions({ repository, name }, { registry }) {
      return (await registry.moduleVersions(`${repository}/${name}`)).map((version) => ({ version }));
    },
    listLinks({ repository, name }) {
      const [owner, module, system] = name.split("/");
      // The public registry publishes only repositories that are named in this way.
      return repository === "registry.terraform.io"
        ? [`https://github.com/${owner}/terraform-${system}-${module}`]
        : [];
    },
  },
  ami: AMI,
  provider: PROVIDER,
  flux: FLUX,
  git: {
    scope: "git",
    noun: "",
    listVersions: async ({ repository }, { git }) => (await git().listTags(repository)).map((version) => ({ version })),
    readDigest: ({ repository }, tag, { git }) => git().findCommit(repository, { tag }),
    listLinks: ({ name }) => [`https://${name}`],
    shortIsRange: true,
  },
  image: {
    scope: "image",
    noun: "image",
    // Only Helm writes `_` for `+`.
    listVersions: async (source, { registry }) =>
      (await registry.versions(source)).map(({ tag = "" }) => ({ version: tag })),
    readDetails: (source, version, { registry }) => registry.metadata(source, version),
    listsOnlyNames: () => true,
    readDigest: (source, tag, { registry }) => registry.digest(source, tag),
  },
  addon: {
    scope: "eks",
    noun: "add-on",
    async listVersions({ name, kubernetes = "", region = "" }, { registry }) {
      return (await registry.addonVersions({ name, kubernetes, region })).map((version) => ({ version }));
    },
  },
};

export const findDatasource = ({ source }: { source: PinSource }): Datasource => DATASOURCES[source.type];

/** What a pin's digest must become for a tag. Some charts take it without its `sha256:`. */
export async function readDigest(pin: Pin, tag: string, publishers: Publishers): Promise<string | undefined> {
  const digest = pin.digest && (await findDatasource(pin).readDigest?.(pin.source, tag, publishers));
  return pin.type === "image" && !pin.digest?.text.includes(":") ? digest?.replace(/^\w+:/, "") : digest;
}

export const OWN_KINDS = Object.values(DATASOURCES).flatMap(({ ownKind }) => ownKind ?? []);
