import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { answerGit } from "../support/git-server";
import { reply, serve, type Served } from "../support/http-server";
import { tempRepo, type Repo } from "../support/repo";
import { config, offers, usePublisher } from "./fixtures";

const publisher = usePublisher();
let server: Served;
const commits: Record<string, string> = {};

beforeAll(async () => {
  const upstream = tempRepo();
  for (const tag of ["v1.0.0", "v1.2.0", "v1.3.0-rc.1", "v2.0.0", "vpc/v1.0.0", "vpc/v1.9.0", "nightly"]) {
    commits[tag] = upstream.commit(tag);
    upstream.git("tag", "-a", "-m", tag, tag);
  }
  server = await serve(answerGit(upstream.dir));
  server.override(/private/, reply(403));
});
afterAll(() => server.close());

const bump = (repo: Repo, options = {}) =>
  publisher.bump(repo, { mirrors: { "git.example.com": server.url }, ...options });

const gitSource = (ref: string, name = "stream") => `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: { name: ${name}, namespace: flux-system }
spec:
  url: https://git.example.com/up/${name}
  ref: ${ref}
`;

describe("a git tag", () => {
  it("moves in sources, remote bases and modules, among the tags of its own shape", async () => {
    const files = (tag: string, vpc: string) => ({
      "a.yaml": gitSource(`{ tag: ${tag} }`, "a"),
      "b.yaml": gitSource(`{ tag: ${tag}, commit: "${commits[tag]}" }`, "b"),
      "c.yaml": gitSource(`{ name: refs/tags/${tag}, tag: v1.0.0 }`, "c"),
      "d.yaml": gitSource("{ branch: main }", "d"),
      "base/kustomization.yaml": `resources:\n  - https://git.example.com/up/stream//deploy?ref=${tag}&timeout=90\n`,
      "main.tf": `module "vpc" {\n  source = "git@git.example.com:up/stream.git//vpc?depth=1&ref=${vpc}"\n}\n`,
    });
    const repo = tempRepo(files("v1.0.0", "vpc/v1.0.0"));
    expect(await bump(repo, { write: true })).toMatchObject({ errors: [], skipped: [] });
    for (const [file, text] of Object.entries(files("v1.2.0", "vpc/v1.9.0"))) expect(repo.read(file)).toBe(text);
  });

  it("widens a range, and names what it cannot move", async () => {
    const report = await bump(
      tempRepo({
        "a.yaml": gitSource('{ semver: "1.x" }'),
        "b.yaml": gitSource("{ tag: nightly }", "b"),
        "c.yaml": gitSource("{ tag: v1.0.0 }", "private"),
      }),
    );
    expect(offers(report)).toEqual(["git.example.com/up/stream 1.x 2.x"]);
    expect(report).toMatchObject({ errors: [], skipped: [{ code: "not-a-version" }, { code: "needs-credentials" }] });
  });

  it("moves in the config and the generated source together", async () => {
    const git = { url: "https://git.example.com/up/stream", tag: "v1.0.0", path: "deploy" };
    const clusters = { a: { region: "us-west-2", apps: { tool: { git } } } };
    const repo = tempRepo(config({ github: { repository: "acme/infra" }, clusters }));
    expect(await repo.cli(["generate"])).toMatchObject({ code: 0 });
    const { updates } = await bump(repo, { only: ["stream"], write: true });
    expect(updates[0]).toMatchObject({
      written: true,
      pins: [{ file: "gitops.yaml", to: "v1.2.0" }, { to: "v1.2.0" }],
    });
    expect(await repo.cli(["generate", "--check"])).toMatchObject({ code: 0 });
  });
});
