// Installs the project as a user would, from a copy of its files, and uses it outside the checkout.
import { cpSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { folderAt, tempDir, tempRepo, type Repo } from "../support/repo";
import { cli, must, PROJECT } from "../support/run";

const INIT = ["init", "demo", "--name", "research", "--region", "us-west-2"];
const NPM_FLAGS = ["--prefer-offline", "--no-audit", "--no-fund"];

async function install(spec: string) {
  const user = folderAt(tempDir("user"));
  user.write({ "package.json": "{}" });
  await must("npm", ["install", spec, ...NPM_FLAGS], { cwd: user.dir });
  return user;
}

describe("installed outside the checkout", () => {
  const contents = (folder: Repo) =>
    folder
      .paths()
      .filter((path) => path.startsWith("demo/"))
      .map((path) => [path, folder.read(path)]);
  const users: Record<string, Repo> = {};
  let expected;

  beforeAll(async () => {
    const source = tempRepo();
    const paths = folderAt(PROJECT).git("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
    for (const path of paths)
      if (path && existsSync(join(PROJECT, path))) cpSync(join(PROJECT, path), join(source.dir, path));
    source.commit();
    users["a git+file:// URL"] = await install(`git+file://${source.dir}`);
    const global = (users["git, with --global"] = folderAt(tempDir("global")));
    await must("npm", ["install", "--global", "--prefix", global.dir, `git+file://${source.dir}`, ...NPM_FLAGS]);
    symlinkSync(join(PROJECT, "node_modules"), join(source.dir, "node_modules"));
    const archive = (await must("npm", ["pack", "--silent"], { cwd: source.dir })).trim().split("\n").at(-1)!;
    users["npm pack"] = await install(join(source.dir, archive));

    const reference = folderAt(tempDir("reference"));
    await cli(INIT, { cwd: reference.dir });
    expected = contents(reference);
  }, 900_000);

  test.each([
    ["npm pack", "node_modules/.bin"],
    ["a git+file:// URL", "node_modules/.bin"],
    ["git, with --global", "bin"],
  ])("from %s, init writes the whole repository", async (way, bin) => {
    const user = users[way];
    await must(join(user.dir, bin, "gitops-init"), INIT, { cwd: user.dir });
    expect(user.has("demo/terraform/research/eks.tf")).toBe(true);
    expect(contents(user)).toEqual(expected);
  });

  test("the API runs, and has its types", async () => {
    const user = users["npm pack"];
    user.write({
      "use.mts": `
        import { generate, init, InputError, type GenerateResult } from "gitops-init";
        const first: GenerateResult = await init("api", { name: "a", region: "us-west-2" });
        const second = await generate("api", { check: true });
        // @ts-expect-error: no such field
        second.nothing;
        const refused = await generate(".").catch((error: unknown) => error instanceof InputError);
        console.log(first.outcome, second.outcome, refused);`,
    });
    const flags = [
      "--strict",
      "--module",
      "nodenext",
      "--target",
      "es2022",
      "--types",
      "node",
      "--typeRoots",
      join(PROJECT, "node_modules/@types"),
    ];
    await must(process.execPath, [join(PROJECT, "node_modules/typescript/bin/tsc"), "use.mts", ...flags], {
      cwd: user.dir,
    });
    expect(await must(process.execPath, ["use.mjs"], { cwd: user.dir })).toBe("written unchanged true\n");
  });
});
