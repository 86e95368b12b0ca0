import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, describe, expect, it } from "vitest";
import { editsFor } from "../../src/commands/bump";
import { workTree } from "../../src/base/tree";
import { versionsOf } from "../support/chart-archive";
import { mirrorFlags } from "../support/chart-server";
import { startRegistry } from "../support/registry-server";
import { tempRepo, type Repo } from "../support/repo";
import { AWKWARD_FOLDER, SAVED_FORMS } from "../support/saved-forms";
import { lacks } from "../support/tools";
import { artifact, config, holds, moduleCall, offers, release, releases, source, usePublisher } from "./fixtures";

const publisher = usePublisher();
const cli = (repo: Repo, ...args: string[]) => repo.cli(["bump", ...args, ...mirrorFlags(publisher.mirrors())]);
const bytesOf = (repo: Repo, file: string) => readFileSync(join(repo.dir, file));

beforeAll(() => {
  publisher.publish("app", ["1.0.0", "1.10.0", "2.0.0"]);
  publisher.publish("tool", ["1.0.0", "1.10.0", "1.11.0"]);
});

describe("saved forms", () => {
  const manifest = (version: string) => `${source()}---\n${release("app", version)}  values:\n    tag: 1.0.0\n`;

  it.each(Object.entries(SAVED_FORMS))("changes only the version in a manifest with %s", async (_name, save) => {
    const repo = tempRepo({ "my apps/é.yml": save(manifest("1.0.0")) }, AWKWARD_FOLDER);
    const { code, json } = await cli(repo, "--write", "--json");
    expect([code, json().updates[0].written]).toEqual([0, true]);
    expect(bytesOf(repo, "my apps/é.yml")).toEqual(Buffer.from(save(manifest("1.10.0"))));
  });

  it("keeps every other byte, however the version is written", async () => {
    const comment = fc.string({ unit: fc.constantFrom("1.0.0", " ", "é", "😀", "#", "version: ", '"') });
    const style = fc.constantFrom(
      "V",
      '"V"',
      "'V'",
      "&pin V",
      "!!str V",
      '"=V"',
      "\n        V",
      ">-\n        V",
      "|- # 1.0.0\n        V",
    );
    const form = fc.constantFrom("a byte-order mark", "UTF-16 BE", "CRLF", "UTF-16 with CRLF", "no final newline");
    const repo = tempRepo();
    await fc.assert(
      fc.asyncProperty(comment, style, form, async (note, written, name) => {
        const save = (version: string) => {
          const scalar = written.replace("V", version) + (/[|>]/.test(written) ? "" : `   # ${note}`);
          return Buffer.from(SAVED_FORMS[name](`# ${note}\n${source()}--- # ${note}\n${release("app", scalar)}`));
        };
        repo.write({ "a.yaml": save("1.0.0") });
        await publisher.bump(repo, { write: true });
        expect(bytesOf(repo, "a.yaml")).toEqual(save("1.10.0"));
      }),
    );
  });
});

describe("edits", () => {
  it("moves charts that share an anchor to a version that both have", async () => {
    const item = (text: string) => `  - ${text.trimEnd().replaceAll("\n", "\n    ")}\n`;
    const list = `apiVersion: v1\nkind: List\nitems:\n${[source(), release("app", "&v 1.0.0"), release("tool", "*v")].map(item).join("")}`;
    const repo = tempRepo({ "a.yaml": list });
    await publisher.bump(repo, { write: true, major: true });
    expect(repo.read("a.yaml")).toBe(list.replace("1.0.0", "1.10.0"));
  });

  it("edits Terraform after text that is not ASCII", async () => {
    publisher.server().publishModule("a/b/aws", ["1.0.0", "1.2.0"]);
    const text = (version: string) => `# 😀 é 1.0.0\r\n${moduleCall("m", "a/b/aws", `= ${version}`)}`;
    const repo = tempRepo({ "main.tf": text("1.0.0") });
    await publisher.bump(repo, { write: true });
    expect(repo.read("main.tf")).toBe(text("1.2.0"));
  });

  it("moves a version in gitops.yaml with its generated release", async () => {
    const files = (version: string) => ({
      ...releases({ app: version }, "kubernetes/a"),
      ...config({ clusters: { a: { apps: { app: { version } } } } }),
    });
    const repo = tempRepo(files("1.0.0"));
    await publisher.bump(repo, { write: true });
    for (const [file, text] of Object.entries(files("1.10.0"))) expect(repo.read(file)).toBe(text);
  });

  it("keeps a file's mode and a symlink to it", async () => {
    const repo = tempRepo(releases({ app: "1.0.0" }));
    chmodSync(join(repo.dir, "apps/app.yaml"), 0o600);
    symlinkSync("app.yaml", join(repo.dir, "apps/link.yaml"));
    await publisher.bump(repo, { write: true });
    expect(repo.read("apps/link.yaml")).toBe(release("app", "1.10.0"));
    expect(lstatSync(join(repo.dir, "apps/link.yaml")).isSymbolicLink()).toBe(true);
    expect(statSync(join(repo.dir, "apps/app.yaml")).mode & 0o777).toBe(0o600);
  });

  it("leaves a file that is not UTF-8 alone, and goes on with the others", async () => {
    const latin1 = Buffer.from(`# café\n${release("app", "1.0.0")}`, "latin1");
    const repo = tempRepo({ ...releases({ tool: "1.0.0" }), "apps/z.yaml": latin1 });
    const { skipped } = await publisher.bump(repo, { write: true });
    expect(skipped).toMatchObject([{ file: "apps/z.yaml", reason: expect.stringContaining("UTF-8") }]);
    expect([bytesOf(repo, "apps/z.yaml"), repo.read("apps/tool.yaml")]).toEqual([latin1, release("tool", "1.11.0")]);
  });

  it("refuses a file that changed during the lookup", async () => {
    const repo = tempRepo(releases({ app: "1.0.0" }));
    const { updates } = await publisher.plan(repo);
    repo.edit("apps/app.yaml", /^/, "# new\n");
    expect(() => editsFor(workTree(repo.dir), updates[0])).toThrow("the file changed");
  });
});

describe.skipIf(lacks("docker-registry"))("OCI", () => {
  it("writes a tag with its digest, spells + for each field, and reads each manifest's facts", async () => {
    const registry = await startRegistry({ pageSize: 2, tokens: true });
    const digests = [];
    for (const chart of versionsOf("app", ["1.0.0", "1.1.0+b2", "20221116", "v0-1a2b3c4"]))
      digests.push(await registry.push("team", chart));
    await registry.push("team", {
      name: "app",
      version: "1.2.0",
      metadata: { kubeVersion: ">=1.36.0-0", deprecated: true },
    });
    const files = (tag: string, version: string, digest: string) => ({
      "kubernetes/a/tag.yaml": artifact("oci://oci.example.com/team/app", `{ tag: ${tag}, digest: "${digest}" }`),
      "kubernetes/a/release.yaml": `${source("charts", "oci://oci.example.com/team")}---\n${release("app", version)}`,
    });
    const repo = tempRepo({
      ...files("1.0.0", "1.0.0", digests[0]),
      ...config({ clusters: { a: { kubernetesVersion: "1.35" } } }),
    });
    const report = await publisher.bump(repo, { write: true, mirrors: { "oci.example.com": registry.url } });
    await registry.close();
    for (const [file, text] of Object.entries(files("1.1.0_b2", "1.1.0+b2", digests[1])))
      expect(repo.read(file)).toBe(text);
    expect(holds(report)[0]).toContain("1.2.0: it needs Kubernetes");
    expect(report.warnings[0].message).toContain("deprecated");
  });
});

describe("the command", () => {
  const pinned = () => tempRepo(releases({ app: "1.0.0", tool: "1.0.0" }));

  it.each([
    [[], "1.0.0", "1.0.0"],
    [["--write", "--dry-run"], "1.0.0", "1.0.0"],
    [["--write"], "1.10.0", "1.11.0"],
    [["--write", "--major"], "2.0.0", "1.11.0"],
    [["--write", "--only", "tool"], "1.0.0", "1.11.0"],
  ])("with %j leaves app at %s and tool at %s", async (flags, app, tool) => {
    const repo = pinned();
    const { code, stdout, stderr } = await cli(repo, ...flags);
    expect([code, stderr]).toEqual([0, ""]);
    expect(stdout).toContain("1.0.0 → 1.11.0  apps/tool.yaml:10");
    expect([repo.read("apps/app.yaml"), repo.read("apps/tool.yaml")]).toEqual([
      release("app", app),
      release("tool", tool),
    ]);
  });

  it("exits 1 when a lookup fails, having written the rest, and prints no password", async () => {
    const secret = source("private", "https://user:hunter2@other.example.com");
    const repo = tempRepo({
      ...releases({ tool: "1.0.0" }),
      "b.yaml": `${secret}---\n${release("gone", "1.0.0", "gone", "private")}`,
    });
    const { code, stdout, stderr, json } = await cli(repo, "--write", "--json");
    expect([code, offers(json()), json().errors[0].name]).toEqual([1, ["tool 1.0.0 1.11.0"], "gone"]);
    expect(repo.read("apps/tool.yaml")).toContain("1.11.0");
    expect(stdout + stderr).not.toContain("hunter2");
  });

  it.each([
    [["--only", "tol"], 'Did you mean "tool"?'],
    [["--write", "--pr"], "do not go together"],
  ])("exits 2 for %j", async (flags, message) => {
    expect(await cli(pinned(), ...flags)).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  });

  it("needs no program but Node.js", async () => {
    const { code, json } = await pinned().cli(["bump", "--json", ...mirrorFlags(publisher.mirrors())], {
      env: { PATH: "" },
    });
    expect([code, json().updates.length]).toEqual([0, 3]);
  });
});
