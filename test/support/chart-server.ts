import { stringify } from "yaml";
import { chartYaml, packChart, sha256, type TestChart } from "./chart-archive";
import { reply, serve } from "./http-server";

/**
 * A Helm repository on loopback. It answers under any path, so one server can mirror several repositories. It also
 * stands in for the Terraform registry, for the modules that `publishModule` names.
 */
export async function startChartServer(charts: TestChart[] = []) {
  const published = new Map<string, { chart: TestChart; archive: Buffer }>();
  const modules = new Map<string, string[]>();
  let index: string | undefined;

  function writeIndex() {
    const entries: Record<string, object[]> = {};
    for (const [file, { chart, archive }] of published) {
      const entry = { ...chartYaml(chart), created: chart.created, digest: sha256(archive), urls: [file] };
      (entries[chart.name] ??= []).unshift(entry);
    }
    return stringify({ apiVersion: "v1", entries }, { indentSeq: false, aliasDuplicateObjects: false });
  }

  function answer(path: string, knownTag: string | undefined) {
    const file = decodeURIComponent(path.slice(path.lastIndexOf("/") + 1));
    if (file === "index.yaml") {
      const etag = `"${sha256((index ??= writeIndex()))}"`;
      return knownTag === etag ? reply(304) : reply(200, index, { etag });
    }
    if (path.endsWith("/.well-known/terraform.json")) return reply(200, { "modules.v1": "/v1/modules/" });
    const versions = modules.get(/\/v1\/modules\/(.+)\/versions$/.exec(path)?.[1] ?? "");
    if (versions) return reply(200, { modules: [{ versions: versions.map((version) => ({ version })) }] });
    const archive = published.get(file)?.archive;
    return archive ? reply(200, archive) : reply(404);
  }

  const served = await serve((request, response) =>
    answer(request.url!.split("?")[0]!, request.headers["if-none-match"])(request, response),
  );

  /** Adds or replaces a version. `archive` takes the place of the packed chart, with a digest that matches. */
  function publish(chart: TestChart, archive: Buffer = packChart(chart)) {
    published.set(`${chart.name}-${chart.version}.tgz`, { chart, archive });
    index = undefined;
  }
  for (const chart of charts) publish(chart);

  return {
    ...served,
    publish,
    unpublish(name: string, version: string) {
      published.delete(`${name}-${version}.tgz`);
      index = undefined;
    },
    /** `publishModule("terraform-aws-modules/eks/aws", ["21.19.0"])`; mirror `registry.terraform.io` to this server. */
    publishModule: (source: string, versions: string[]) => void modules.set(source, versions),
  };
}

export type ChartServer = Awaited<ReturnType<typeof startChartServer>>;

/** `--mirror` flags for the CLI. */
export const mirrorFlags = (mirrors: Record<string, string>) =>
  Object.entries(mirrors).flatMap(([host, url]) => ["--mirror", `${host}=${url}`]);
