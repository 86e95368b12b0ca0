import { readdirSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "./repo";
import { must } from "./run";
import { setting } from "./tools";

const SETTING = "GITOPS_TEST_CHARTS";

/** An example's own chart is here, and so on no mirror. */
export const PRIVATE_REGISTRY = "111122223333.dkr.ecr.us-east-2.amazonaws.com";

/** `describe.skipIf(lacksRealCharts())`. The setting is `public`, or `HOST=URL` mirrors separated by spaces. */
export function lacksRealCharts() {
  return setting(SETTING, "the real upstream charts") === undefined;
}

function mirrors() {
  const value = process.env[SETTING]?.trim();
  if (!value) throw new Error(`${SETTING} is not set`);
  if (value === "public") return [];
  return value.split(/\s+/).map((word) => {
    const [, host, url] = /^([^=/]+)=(https?:\/\/.+)$/.exec(word) ?? [];
    if (!host || !url) throw new Error(`${SETTING} must be "public" or HOST=URL pairs, but holds "${word}"`);
    return { host, url: url.replace(/\/$/, "") };
  });
}

/** `repo.cli(["check", ...realChartFlags()])`. */
export function realChartFlags() {
  return mirrors().flatMap(({ host, url }) => ["--mirror", `${host}=${url}`]);
}

/** Where helm and Flux, which have no `--mirror`, find a chart repository. Mirrors never fall back to a public host. */
export function realRepository(repository: string) {
  const all = mirrors();
  if (all.length === 0) return { url: repository, plainHttp: false };
  const { protocol, host, pathname } = new URL(repository);
  const mirror = all.find((candidate) => candidate.host === host);
  if (!mirror) throw new Error(`${SETTING} has no mirror for ${host}`);
  const url = mirror.url + pathname;
  if (protocol !== "oci:") return { url, plainHttp: false };
  return { url: url.replace(/^https?:/, "oci:"), plainHttp: url.startsWith("http:") };
}

const pulled = new Map<string, Promise<string>>();

/** The path of a real chart's archive, pulled by helm once for each test file. */
export function realChart(repository: string, chart: string, version: string) {
  const key = [repository, chart, version].join(" ");
  const archive = pulled.get(key) ?? pull(repository, chart, version);
  pulled.set(key, archive);
  return archive;
}

/** A mirror need not hold every chart. Says so when it lacks this one; a public registry has to have it. */
export async function mirrorLacks(repository: string, chart: string, version: string) {
  try {
    await realChart(repository, chart, version);
    return false;
  } catch (error) {
    if (mirrors().length === 0 || !/not found/.test(String(error))) throw error;
    console.warn(`Skipping ${chart} ${version}: the mirror in ${SETTING} lacks it`);
    return true;
  }
}

async function pull(repository: string, chart: string, version: string) {
  const { url, plainHttp } = realRepository(repository);
  const dir = tempDir("chart");
  const source = url.startsWith("oci:") ? [`${url}/${chart}`] : [chart, "--repo", url];
  await must("helm", ["pull", ...source, "--version", version, "-d", dir, ...(plainHttp ? ["--plain-http"] : [])]);
  return join(dir, readdirSync(dir)[0]!);
}
