// The API is a bundle of its own, and an ES module, so a library may work in the CLI and fail in it.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { useWorlds, WEB, type World } from "../bot/world";
import { mirrorFlags } from "../support/chart-server";
import { folderAt, tempDir, tempRepo } from "../support/repo";
import { must, PROJECT } from "../support/run";
import { lacks } from "../support/tools";
import { useUpgrades, generated } from "../upgrade/world";

const API = pathToFileURL(join(PROJECT, "dist/index.mjs")).href;

/** From a file, since `node -e` supplies globals that a user's module lacks; and with nothing downloaded yet. */
async function callApi(name: string, root: string, options: object, env: object = {}) {
  const user = folderAt(tempDir("user"));
  const call = `api.${name}(...${JSON.stringify([root, options])})`;
  user.write({
    "use.mjs": `import * as api from ${JSON.stringify(API)};\nconsole.log(JSON.stringify(await ${call}));`,
  });
  const coldEnv = { ...env, XDG_CACHE_HOME: tempDir("cache") };
  return JSON.parse(await must(process.execPath, ["use.mjs"], { cwd: user.dir, env: coldEnv }));
}

describe.skipIf(lacks("helm", "kustomize", "docker-registry"))("the built API returns the command's document", () => {
  const startWorld = useWorlds();
  const { publisher } = useUpgrades();

  async function askBoth({ repo, mirrors, env }: World, name: string, command: string[], options: object = {}) {
    const returned = await callApi(name, repo.dir, { mirrors, ...options }, env);
    const printed = await repo.cli([...command, "--json", ...mirrorFlags(mirrors)], { env });
    expect(returned).toEqual(printed.json());
    return returned;
  }

  test("for check, build, diff and bump, with charts from an index and from a registry", async () => {
    const world = await startWorld({ agent: true });
    for (const version of ["1.0.1", "1.1.0"]) world.publish(version);
    world.repo.edit(WEB, "version: 1.0.0", "version: 1.0.1");
    expect(await askBoth(world, "check", ["check"])).toMatchObject({ complete: true });
    expect(await askBoth(world, "build", ["build"])).toMatchObject({ complete: true });
    expect(await askBoth(world, "diff", ["diff"])).toMatchObject({ releases: [{ from: "1.0.0", to: "1.0.1" }] });
    expect(await askBoth(world, "bump", ["bump"])).toMatchObject({ updates: [{ name: "web" }], errors: [] });
  });

  test("for the bot", async () => {
    const world = await startWorld();
    world.publish("1.0.1");
    const report = await askBoth(world, "keepPullRequests", ["bump", "--pr", "--dry-run"], { dryRun: true });
    expect(report).toMatchObject({ updates: [{ name: "web" }], errors: [] });
  });

  test("for upgrade", async () => {
    const [repo, mirrors] = [await generated(), publisher.mirrors()];
    const report = await callApi("upgrade", repo.dir, { mirrors });
    expect(report).toEqual((await repo.cli(["upgrade", "--json", ...mirrorFlags(mirrors)])).json());
    expect(report.steps).toContainEqual(expect.objectContaining({ name: "karpenter", to: "1.9.0" }));
  });

  test("for init", async () => {
    const report = await callApi("init", tempRepo().dir, { name: "a", region: "us-west-2" });
    expect(report).toEqual((await tempRepo().cli(["init", "--name", "a", "--region", "us-west-2", "--json"])).json());
    expect(report.outcome).toBe("written");
  });
});
