import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { Header, type HeaderData } from "tar";
import { stringify } from "yaml";

export interface TestChart {
  name: string;
  version: string;
  /** More fields of Chart.yaml, such as `kubeVersion`, `deprecated`, `sources` or `annotations`. */
  metadata?: Record<string, unknown>;
  /** The publish date that the index or the manifest gives. */
  created?: string;
  /** By path inside the chart, such as `values.yaml` or `crds/widget.yaml`. Without any, it renders one ConfigMap. */
  files?: Record<string, string | Buffer>;
}

const ONE_CONFIG_MAP = {
  "values.yaml": "greeting: hello\n",
  "templates/configmap.yaml": `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  greeting: {{ .Values.greeting | quote }}
  release: {{ .Chart.Version | quote }}
`,
};

export const sha256 = (bytes: Buffer | string) => createHash("sha256").update(bytes).digest("hex");

export const chartYaml = ({ name, version, metadata }: TestChart) => ({ apiVersion: "v2", name, version, ...metadata });

/** A tar archive of exactly these entries, however unwise their paths and types. */
export function tarOf(entries: (HeaderData & { content?: string | Buffer })[]) {
  const blocks = entries.flatMap(({ content = "", ...fields }) => {
    const body = Buffer.from(content);
    const header = Buffer.alloc(512);
    new Header({ type: "File", mode: 0o644, mtime: new Date(0), size: body.length, ...fields }).encode(header);
    return [header, body, Buffer.alloc(-body.length & 511)];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

/** What `helm package` makes, with the same bytes each time. */
export function packChart(chart: TestChart) {
  const files = { "Chart.yaml": stringify(chartYaml(chart)), ...(chart.files ?? ONE_CONFIG_MAP) };
  return gzipSync(tarOf(Object.entries(files).map(([path, content]) => ({ path: `${chart.name}/${path}`, content }))));
}

/** One chart at several versions. */
export const versionsOf = (name: string, versions: string[], rest: Partial<TestChart> = {}): TestChart[] =>
  versions.map((version) => ({ name, version, ...rest }));
