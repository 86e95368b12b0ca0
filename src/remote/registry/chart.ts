import { dig, mapAt, textAt, textsAt } from "../../base/data";

/** A chart in an HTTP repository or an OCI registry. */
export interface Chart {
  /** As in a HelmRepository: `https://…`, `http://…` or `oci://…`. */
  repository: string;
  name: string;
  /** Flux's `spec.insecure`: reach an OCI registry over plain HTTP. */
  insecure?: boolean;
}

/** One published version. An OCI tag list gives only `version` and `tag`; `metadata` has the rest. */
export interface ChartVersion {
  /** As published, so not always a semantic version. The `_` of an OCI tag is read as `+`. */
  version: string;
  /** The exact OCI tag. */
  tag?: string;
  /** RFC 3339. Some repositories rewrite every date at each publish. */
  created?: string;
  kubeVersion?: string;
  deprecated?: boolean;
}

export interface ChartMetadata extends ChartVersion {
  appVersion?: string;
  home?: string;
  sources: string[];
  /** The chart's own, over those of its OCI manifest. */
  annotations: Record<string, string>;
}

export interface ChartArchive {
  /** A checked `.tgz` in the cache. Read it; never change or remove it. */
  path: string;
  /** `sha256:…` of the file. */
  digest: string;
  /** It is set when the index lists another digest. The chart installs, but a person should look before it merges. */
  warning?: string;
}

export const isOci = (chart: Chart): boolean => /^oci:\/\//i.test(chart.repository);

/** The chart that an OCIRepository's `url` names. */
export function ociChart(url: string, insecure?: boolean): Chart {
  const trimmed = url.replace(/\/+$/, "");
  const slash = trimmed.lastIndexOf("/");
  return { repository: trimmed.slice(0, slash), name: trimmed.slice(slash + 1), insecure };
}

export function annotationsOf(value: unknown): Record<string, string> {
  const entries = Object.entries(mapAt(value, "annotations"));
  return Object.fromEntries(entries.filter((entry): entry is [string, string] => typeof entry[1] === "string"));
}

/** From an index entry or a Chart.yaml, which share their fields. */
export function versionOf(version: string, fields: unknown): ChartVersion {
  return {
    version,
    created: textAt(fields, "created"),
    kubeVersion: textAt(fields, "kubeVersion"),
    deprecated: dig(fields, "deprecated") === true,
  };
}

export function metadataOf(version: string, fields: unknown): ChartMetadata {
  return {
    ...versionOf(version, fields),
    appVersion: textAt(fields, "appVersion"),
    home: textAt(fields, "home"),
    sources: textsAt(fields, "sources"),
    annotations: annotationsOf(fields),
  };
}

/** Each method rejects with a DownloadError. `version` is exact, never a range; for OCI it may be a `sha256:` digest. */
export interface ChartSource {
  /** Every published version, in no particular order. Never a partial list. */
  versions(chart: Chart): Promise<ChartVersion[]>;
  /** Costs no request for an HTTP repository, and two for OCI. */
  metadata(chart: Chart, version: string): Promise<ChartMetadata>;
  /** Downloads the chart, or finds it in the cache. Its digest, size and paths are checked. */
  archive(chart: Chart, version: string): Promise<ChartArchive>;
}
