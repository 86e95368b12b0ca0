// One row for each type of pin: where its versions are listed, and how an update of it is treated and worded.
import { isOci, type ChartMetadata, type ChartVersion, type Registry } from "../../../remote/registry";
import type { PinType, PinSource } from "../../../repository/pins/pin";
import { isTerraformFile } from "../../../repository/terraform";
import type { Run } from "../../../model/run";

export type UpdateKind = "patch" | "minor" | "major" | "ami";

export type Publishers = Pick<Run["remotes"], "publicGitHub"> & { registry: Registry };

export interface Datasource {
  /** The scope of a commit's title, and what the title calls the pin. */
  scope: string;
  noun: string;
  listVersions(source: PinSource, publishers: Publishers): Promise<ChartVersion[]>;
  /** What is published about one version, beyond its entry in the list. */
  readDetails?(source: PinSource, version: string, publishers: Publishers): Promise<ChartMetadata>;
  /** The list holds only names, so each version's details cost requests. */
  listsOnlyNames?(source: PinSource): boolean;
  listLinks?(source: PinSource): string[];
  /** What merging any update of it does, or fails to do. */
  effect?: { level: "risk" | "info"; text: string };
  /**
   * Set where versions have no majors and minors. Every update is then of this kind, has a pull request of its own
   * even in a group, and never merges itself.
   */
  ownKind?: UpdateKind;
  /** A version such as `1.2` is a range, unless the source lists exactly that. */
  shortIsRange?: boolean;
  /** A file of this name that cannot be read may hold a pin of this type under any name. */
  mayHideIn?(file: string): boolean;
}

const ONE_PUBLISH = 10 * 60_000;

/** An index that is rebuilt from its archives dates every version at the last publish, which says nothing of age. */
function withoutRewrittenDates(listed: ChartVersion[]): ChartVersion[] {
  const times = listed.map(({ created }) => Date.parse(created ?? "")).filter((time) => time > 0);
  const [first, last] = [times.reduce((a, b) => Math.min(a, b), Infinity), times.reduce((a, b) => Math.max(a, b), 0)];
  return times.length > 1 && last - first < ONE_PUBLISH
    ? listed.map((one) => ({ ...one, created: undefined }))
    : listed;
}

export const DATASOURCES: Record<PinType, Datasource> = {
  chart: {
    scope: "helm",
    noun: "chart",
    listVersions: async (source, { registry }) => withoutRewrittenDates(await registry.versions(source)),
    readDetails: (source, version, { registry }) => registry.metadata(source, version),
    listsOnlyNames: isOci,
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
    effect: { level: "info", text: "Merging changes nothing in AWS until you plan and apply the Terraform." },
    mayHideIn: isTerraformFile,
  },
  ami: {
    scope: "ami",
    noun: "AMI",
    listVersions: async (_source, { publicGitHub }) =>
      (await import("../../../remote/github/ami")).amiReleases(publicGitHub),
    listLinks: ({ repository }) => [repository],
    effect: {
      level: "risk",
      text: "This replaces nodes: Karpenter marks every node of these classes as drifted, and rolls them as fast as each pool's disruption budgets allow.",
    },
    ownKind: "ami",
  },
};

export const findDatasource = ({ source }: { source: PinSource }): Datasource => DATASOURCES[source.type];

export const OWN_KINDS = Object.values(DATASOURCES).flatMap(({ ownKind }) => ownKind ?? []);
