import { afterEach, describe, expect, it } from "vitest";
import { BODY_LIMIT } from "../../src/remote/github/settings";
import { startGitHub, type FakeGitHub } from "../support/github";
import { lacksRealCharts, realChartFlags } from "../support/real-charts";
import { tempRepo } from "../support/repo";
import { lacks } from "../support/tools";

const config = (apps: string, rules: string) => `apiVersion: gitops-init/v1
clusters:
  research:
    region: us-west-2
    apps: ${apps}
updates:
  rules: ${rules}
`;

describe.skipIf(lacksRealCharts() || lacks("helm", "kustomize"))("pull requests for the real charts", () => {
  let github: FakeGitHub;
  afterEach(() => github.close());

  async function generated(text: string) {
    github = await startGitHub();
    const repo = tempRepo({ "gitops.yaml": text });
    expect((await repo.cli(["generate"])).code).toBe(0);
    github.adopt(repo);
    const flags = [...realChartFlags(), "--mirror", `api.github.com=${github.url}`];
    return async (name: string) => {
      const { code, stderr, stdout } = await repo.cli(["bump", "--pr", "--only", name, ...flags], { env: github.env });
      expect(code, stdout + stderr).toBe(0);
    };
  }

  it("describes node-feature-discovery 0.15.4 to 0.17.1", async () => {
    const name = "node-feature-discovery";
    const bump = await generated(
      config(`{ ${name}: { version: 0.15.4 } }`, `[{ match: ${name}, allowedVersions: "<=0.17.1" }]`),
    );
    const tags = ["v0.17.2", "v0.17.1", "v0.16.0", "v0.17.0", "v0.15.4"];
    github.releases.set(
      `kubernetes-sigs/${name}`,
      tags.map((tag) => ({ tag_name: tag, body: `Notes of ${tag}` })),
    );
    await bump(name);
    const branch = `gitops-init/research/${name}-0.x`;
    expect(github.pulls).toMatchObject([{ branch, title: `feat(helm): update chart ${name} to 0.17.1`, draft: false }]);
    const { body } = github.pulls[0]!;
    expect(body.length).toBeLessThanOrEqual(BODY_LIMIT);
    expect(body).toMatch(
      /New privileges[^]*nodefeaturegroups[^]*Changed CRDs[^]*### Versions[^]*Default values[^]*Objects: 4 added/,
    );
    expect(body.match(/(?<=Notes of )\S+/g)).toEqual(["v0.17.1", "v0.17.0", "v0.16.0"]);
    expect((await github.clone(branch).cli(["generate", "--check"])).code).toBe(0);

    github.takeWrites();
    await bump(name);
    expect(github.takeWrites()).toEqual([]);
  });
});
