// Each function measures some rows of the table.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { fleetConfig, fluxRepository, PINNED, serveCharts, writeFiles } from "./fixtures.mjs";
import { measure, medians } from "./measure.mjs";
import { installRenovate, renovateLookup } from "./renovate.mjs";
import { growth, mebibytes, seconds, timesLess, within } from "./table.mjs";

async function ownLookup({ tool, scratch, coldEnv, charts }, cwd, env = coldEnv()) {
  charts.requests.length = 0;
  const cost = await measure([...tool, "bump", "--json"], { cwd, env, scratch });
  const paths = charts.requests.map(({ path }) => path);
  assert.equal(new Set(paths).size, paths.length, "an index was fetched twice");
  const found = JSON.parse(cost.stdout).updates.flatMap(({ pins }) => pins.map(({ name, to }) => `${name} ${to}`));
  return { ...cost, found: found.sort() };
}

export async function* lookup(bench) {
  const { scratch, coldEnv, charts, folder, runs } = bench;
  const renovate = installRenovate();
  for (const [size, least] of [
    [5, 20],
    [100, 15],
    [1000, 12],
  ]) {
    const cwd = fluxRepository(folder(), size, charts, coldEnv());
    const [ours, peer] = await medians(runs, [
      () => ownLookup(bench, cwd),
      () => renovateLookup(renovate, { cwd, env: coldEnv(), scratch }),
    ]);
    assert.equal(ours.found.length, 2 * size);
    const counts = `we found ${ours.found.length} updates and Renovate ${peer.found.length}`;
    const hint = "On a busy machine Renovate drops lookups that wait two minutes for the big index.";
    assert.ok(isDeepStrictEqual(ours.found, peer.found), `The two tools disagree: ${counts}. ${hint}`);

    const env = coldEnv();
    await ownLookup(bench, cwd, env);
    assert.deepEqual((await ownLookup(bench, cwd, env)).found, ours.found);
    assert.deepEqual(
      new Set(charts.requests.map(({ status }) => status)),
      new Set([304]),
      "an index was not revalidated",
    );

    const work = `Lookup, ${size.toLocaleString("en")} releases`;
    yield timesLess(`${work}: CPU`, seconds, ours.cpu, peer.cpu, least);
    yield timesLess(`${work}: memory`, mebibytes, ours.memory, peer.memory, 5);
  }
}

export async function scale(bench) {
  const { charts, coldEnv, folder, runs } = bench;
  const repositories = [1000, 10_000].map((size) => fluxRepository(folder(), size, charts, coldEnv()));
  const costs = await medians(
    Math.min(runs, 3),
    repositories.map((cwd) => () => ownLookup(bench, cwd)),
  );
  assert.equal(costs[1].found.length, 20_000);
  return growth("Lookup, 10,000 releases", "1,000", costs, bench);
}

export function install({ modules }) {
  const sizeOf = (path) => parseInt(execFileSync("du", ["-sk", path], { encoding: "utf8" })) / 1024;
  const [ours, { modules: theirs, version }] = [sizeOf(modules), installRenovate()];
  const peer = sizeOf(theirs);
  const ratio = `${(peer / ours).toFixed(0)} times less`;
  return [["Install", mebibytes(ours), `Renovate ${version}: ${mebibytes(peer)}`, ratio, "under 15 MiB", ours < 15]];
}

const bareNode = ({ scratch, coldEnv }) => measure([process.execPath, "-e", "0"], { env: coldEnv(), scratch });

export async function generate(bench) {
  const { tool, scratch, coldEnv, folder, runs } = bench;
  const generating = (clusters) => async () => {
    const cwd = writeFiles(folder(), { "gitops.yaml": fleetConfig(clusters) });
    const cost = await measure([...tool, "generate"], { cwd, env: coldEnv(), scratch });
    assert.ok(existsSync(join(cwd, `terraform/cluster-${clusters - 1}`)), "a cluster was not generated");
    return cost;
  };
  const fleets = await medians(Math.min(runs, 3), [generating(10), generating(100)]);
  return growth("`generate`, 100 clusters", "10", fleets, bench);
}

export async function diff(bench) {
  const { tool, scratch, coldEnv, folder, runs, clock } = bench;
  const [chart, versions, packed] = ["small-0-chart-0", [PINNED, "1.4.1"], folder()];
  const helm = (...args) => execFileSync("helm", args, { cwd: packed, env: coldEnv() });
  helm("create", chart);
  for (const version of versions) helm("package", chart, "--version", version, "--app-version", version);
  const files = versions.map((version) => `${chart}-${version}.tgz`);
  const charts = await serveCharts(new Map(files.map((file) => [file, readFileSync(join(packed, file))])));
  try {
    const env = coldEnv();
    const cwd = fluxRepository(folder(), 100, charts, env);
    const path = `cluster/apps/${chart}.yaml`;
    writeFiles(cwd, { [path]: readFileSync(join(cwd, path), "utf8").replace(...versions) });
    const diffing = () => measure([...tool, "diff", "--json"], { cwd, env, scratch });
    const { releases } = JSON.parse((await diffing()).stdout);
    const changes = releases.map(({ from, to, objects }) => [from, to, objects.changed.length > 0]);
    assert.deepEqual(changes, [[...versions, true]]);
    const templating = (file) => () => measure(["helm", "template", chart, file], { cwd: packed, env, scratch });
    const [ours, ...parts] = await medians(3 * runs, [diffing, ...files.map(templating), () => bareNode(bench)]);
    const floor = parts.reduce((sum, part) => sum + part[clock], 0);
    const against = ["two `helm template` and `node -e 0`", floor];
    return [within("`diff`, one release changed among 100", seconds, ours[clock], against, 3)];
  } finally {
    charts.close();
  }
}
