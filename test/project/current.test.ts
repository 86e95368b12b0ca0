// What the project generates for itself. When one of these fails, run `npm run regenerate`.
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { folderAt } from "../support/repo";
import { must, PROJECT } from "../support/run";

const project = folderAt(PROJECT);

test("kubernetes/, terraform/ and the workflows are what gitops.yaml generates", async () => {
  const { code, json } = await project.cli(["generate", "--check", "--json"]);
  expect(json().files.filter(({ path }) => path !== "README.md")).toEqual([]);
  expect(code).toBe(0);
});

test.each(["config-reference", "rules"])("docs/%s.md is what its script prints", async (page) => {
  const script = join(PROJECT, "scripts", page === "rules" ? "rules-reference.mjs" : "config-reference.mjs");
  expect(project.read(`docs/${page}.md`)).toBe(await must(process.execPath, [script]));
});

test("every link between the README and the docs leads to a file", () => {
  const pages = project.paths().filter((path) => /^(README|docs\/.*)\.md$/.test(path));
  const links = pages.flatMap((page) =>
    [...project.read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => join(dirname(page), target)),
  );
  expect(links.filter((path) => !project.has(path))).toEqual([]);
  expect(pages.filter((page) => page !== "README.md" && !links.includes(page))).toEqual([]);
});

test("docs/commands.md names every flag", async () => {
  for (const command of ["init", "generate", "check", "diff", "build", "bump", "upgrade"]) {
    const flags = (await project.cli([command, "--help"])).stdout.match(/(?<=^ {2})--[\w-]+/gm)!;
    expect(flags.filter((flag) => !project.read("docs/commands.md").includes(`\`${flag}`))).toEqual([]);
  }
});
