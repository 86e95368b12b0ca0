import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { helmRelease, source } from "../flux/manifests";
import { mirrorFlags, startChartServer, type ChartServer } from "../support/chart-server";
import { reply, serve } from "../support/http-server";
import { startRegistry, type TestRegistry } from "../support/registry-server";
import { tempDir, tempRepo } from "../support/repo";
import { lacks } from "../support/tools";
import { CHARTS, checkOffline, eksModule, found, prod, release, workloadChart } from "./cluster";
import { findNewFindings } from "../../src/judge/step/findings";

const GROUPS = {
  system: { instance_types: ["m6i.large"] },
  hpc: {
    instance_types: ["c5n.18xlarge"],
    enable_efa_support: true,
    labels: { efa: "attached" },
    taints: { team: { key: "team", value: "hpc", effect: "NO_SCHEDULE" } },
  },
};
const CONFIG = "apiVersion: gitops-init/v1\ncheck:\n  ignore: ";
const broken = (name = "gone") => prod([release("a", { dependsOn: [{ name }] })]);

describe.skipIf(lacks("helm", "kustomize", "docker-registry"))("gitops-init check", () => {
  let server: ChartServer, registry: TestRegistry, flags: string[];
  beforeAll(async () => {
    [server, registry] = await Promise.all([startChartServer([workloadChart("queue", "Deployment")]), startRegistry()]);
    const placed = { nodeSelector: { efa: "attached" } };
    await registry.push(
      "hpc",
      workloadChart("efa-device-plugin", "DaemonSet", { ...placed, tolerations: [{ operator: "Exists" }] }),
    );
    await registry.push("hpc", workloadChart("efa-device-plugin", "DaemonSet", placed, "1.1.0"));
    flags = mirrorFlags({ [CHARTS]: server.url, "registry.example.com": registry.url });
  });
  afterAll(() => Promise.all([server.close(), registry.close()]));

  const repoWith = (tag: string, values = {}) =>
    tempRepo(
      prod(
        [
          release("queue", { values }),
          source(
            "OCIRepository",
            "efa",
            { url: "oci://registry.example.com/hpc/efa-device-plugin", ref: { tag } },
            "apps",
          ),
          helmRelease("efa", { chartRef: { kind: "OCIRepository", name: "efa" } }),
        ],
        // Any version that is written out would get a warning on some day.
        { "terraform/eks.tf": eksModule(GROUPS).replace('"1.35"', "data.external.version.result") },
      ),
    );

  it("prints the table for charts from a Helm repository and an OCI registry", async () => {
    const { code, stdout } = await repoWith("1.0.0").cli(["check", ...flags]);
    expect(stdout).toBe(`No findings in 1 cluster.

Placement in prod
                                group  group
                                hpc    system
  DaemonSet/apps/efa            yes    -
  Deployment/kube-system/queue  -      yes
`);
    expect(code).toBe(0);
  });

  it("catches the toleration that a new chart version dropped", async () => {
    const result = await repoWith("1.1.0").cli(["check", "--json", ...flags]);
    expect(result.code).toBe(1);
    expect(result.json().findings).toEqual([
      {
        rule: "plugin-missing",
        severity: "error",
        cluster: "prod",
        file: "clusters/prod/objects.yaml",
        line: expect.any(Number),
        column: expect.any(Number),
        message: expect.stringContaining("team=hpc:NoSchedule"),
        fix: expect.stringContaining("key: team"),
      },
    ]);
    expect(result.json().placement[0]).toEqual({ cluster: "prod", workload: "DaemonSet/apps/efa", runsOn: [] });
  });

  it("fails on a warning only with --strict", async () => {
    const repo = repoWith("1.0.0", { tolerashuns: [] });
    expect((await repo.cli(["check", ...flags])).code).toBe(0);
    expect((await repo.cli(["check", "--strict", ...flags])).code).toBe(1);
  });

  it("quotes a finding's line, unless it looks like a credential", async () => {
    const values = { tolerashuns: [], pasword: "hunter2", proxy: "http://me:hunter2@proxy.example.com" };
    const { stdout } = await repoWith("1.0.0", values).cli(["check", ...flags]);
    expect(stdout).toMatch(/\| +tolerashuns: \[\]/);
    expect(stdout).toContain("3 warnings");
    expect(stdout).not.toContain("hunter2");
  });

  it("asks no server with --offline, and says what it left out", async () => {
    const before = server.requests.length + registry.requests.length;
    const result = await repoWith("1.1.0").cli(["check", "--offline", "--json", ...flags], {
      env: { XDG_CACHE_HOME: tempDir() },
    });
    expect(result.code).toBe(0);
    expect(result.json().complete).toBe(false);
    expect(result.json().skipped).toContainEqual({
      name: "plugin-missing",
      reason: "--offline reads no chart",
      code: "offline",
    });
    expect(server.requests.length + registry.requests.length).toBe(before);
  });

  it("exits 1 when a download fails, and checks the rest", async () => {
    const refusing = await serve(reply(403));
    const mirrors = mirrorFlags({ [CHARTS]: refusing.url, "registry.example.com": registry.url });
    const result = await repoWith("1.0.0").cli(["check", "--json", ...mirrors], { env: { XDG_CACHE_HOME: tempDir() } });
    await refusing.close();
    expect(result.code).toBe(1);
    expect(result.json()).toMatchObject({
      findings: [],
      downloadFailed: true,
      placement: [{ runsOn: ["nodeGroup/hpc"] }],
    });
    expect(result.json().skipped.filter(({ name }) => name !== "resource-invalid")).toEqual([
      { name: "HelmRelease/kube-system/queue", reason: expect.stringContaining("403"), code: "download-failed" },
    ]);
  });

  it("writes annotations in Actions, where a name cannot start a command of its own", async () => {
    const repo = tempRepo(broken("x\n::stop-commands::y"));
    const { stdout } = await repo.cli(["check", "--offline"], { env: { GITHUB_ACTIONS: "true" } });
    expect(stdout.split("\n").filter((line) => /^\s*::/.test(line))).toEqual([
      expect.stringMatching(/^::error file=clusters\/prod\/objects.yaml,line=\d+,col=\d+,title=dependency-missing::/),
    ]);
  });

  it("leaves out the rules in check.ignore, and refuses an id that does not exist", async () => {
    const result = await checkOffline({ ...broken(), "gitops.yaml": `${CONFIG}[dependency-missing]` });
    expect(found(result)).toEqual([]);
    const { code, stderr } = await tempRepo({ ...broken(), "gitops.yaml": `${CONFIG}[dependency-mising]` }).cli([
      "check",
    ]);
    expect(stderr).toMatch(/^gitops.yaml:3:12 error: .*Did you mean "dependency-missing"/s);
    expect(code).toBe(2);
  });

  it("exits 2 where there is nothing for Flux", async () => {
    const { code, stderr } = await tempRepo({ "README.md": "" }).cli(["check"]);
    expect(stderr).toContain("nothing for Flux");
    expect(code).toBe(2);
  });

  it("tells a change's findings from those that only moved", async () => {
    const before = await checkOffline(broken());
    const after = await checkOffline(
      prod([release("b", { dependsOn: [{ name: "new" }] }), release("a", { dependsOn: [{ name: "gone" }] })]),
    );
    expect(findNewFindings(before.findings, after.findings).map(({ message }) => message)).toEqual([
      expect.stringContaining("/new"),
    ]);
  });
});
