import { afterAll, afterEach, beforeAll } from "vitest";
import { stringify } from "yaml";
import { keepPullRequests, type BotOptions, type BotReport } from "../../src/commands/bot";
import type { TestChart } from "../support/chart-archive";
import { startChartServer } from "../support/chart-server";
import { startGitHub, type FakeOptions } from "../support/github";
import { startRegistry, type TestRegistry } from "../support/registry-server";
import { tempDir, tempRepo, type Files, type Repo } from "../support/repo";

export const WEB = "clusters/prod/web.yaml";
export const AGENT = "clusters/prod/agent.yaml";
export const WEB_BRANCH = "gitops-init/web-1.x";

export function releaseFile(name: string, version: string, source: object, values: object = {}) {
  const metadata = () => ({ name, namespace: "flux-system" });
  const chart = { spec: { chart: name, version, sourceRef: { kind: "HelmRepository", name } } };
  return [
    {
      apiVersion: "source.toolkit.fluxcd.io/v1",
      kind: "HelmRepository",
      metadata: metadata(),
      spec: { interval: "1h", ...source },
    },
    {
      apiVersion: "helm.toolkit.fluxcd.io/v2",
      kind: "HelmRelease",
      metadata: metadata(),
      spec: { interval: "1h", chart, values },
    },
  ]
    .map((object) => stringify(object))
    .join("---\n");
}

export const webFile = (values?: object) => releaseFile("web", "1.0.0", { url: "https://charts.example.com" }, values);

export const BROKEN = { files: { "templates/fail.yaml": '{{ fail "a license key is required" }}' } };

export const actionsOf = ({ updates, obsolete }: BotReport) =>
  [...updates, ...obsolete].map(
    ({ branch, pullRequest }) => `${branch.replace("gitops-init/", "")} ${pullRequest.action}`,
  );

export interface WorldOptions extends FakeOptions {
  /** The `updates` of gitops.yaml. */
  updates?: object;
  /** Adds the chart `agent`, in a real OCI registry that pages its tags and demands tokens. */
  agent?: boolean;
  files?: Files;
}

/** Each world is a Flux repository on a fake GitHub, with the chart `web` at 1.0.0 from an HTTP repository. */
export function useWorlds() {
  let registry: TestRegistry;
  const servers: { close(): Promise<void> }[] = [];
  let serial = 0;
  beforeAll(async () => void (registry = await startRegistry({ pageSize: 1, tokens: true })));
  afterAll(() => registry.close());
  afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));

  return async function startWorld({ updates, agent, files, ...settings }: WorldOptions = {}) {
    const folder = `world${++serial}`;
    const [github, charts] = [await startGitHub(settings), await startChartServer()];
    servers.push(github, charts);
    const publish = (version: string, more: Partial<TestChart> = {}) =>
      charts.publish({ name: "web", version, ...more });
    const publishAgent = (version: string) => registry.push(folder, { name: "agent", version });
    publish("1.0.0");
    if (agent) await publishAgent("2.0.0");
    const repo = tempRepo({
      [WEB]: webFile(),
      ...(agent && { [AGENT]: releaseFile("agent", "2.0.0", { type: "oci", url: `oci://oci.example.com/${folder}` }) }),
      ...(updates && { "gitops.yaml": stringify({ updates }) }),
      ...files,
    });
    github.adopt(repo);
    const mirrors = { "charts.example.com": charts.url, "oci.example.com": registry.url, "api.github.com": github.url };
    const env = { ...process.env, ...github.env, XDG_CACHE_HOME: tempDir("cache") };
    const run = (options: Partial<BotOptions> = {}) =>
      keepPullRequests({ root: repo.dir, env, mirrors, ...options }, { second: 1, ...options });
    return {
      ...{ github, charts, registry, repo, mirrors, env, publish, publishAgent, run },
      actions: async (options?: Partial<BotOptions>) => actionsOf(await run(options)),
      /** A file as GitHub has it. */
      show: (branch: string, path: string) => github.git(["show", `${branch}:${path}`]),
      /** Someone pushes from another clone, so the bot's checkout is stale from here on. */
      push(change: (clone: Repo) => void, branch = "main") {
        const clone = github.clone(branch);
        change(clone);
        const commit = clone.commit();
        clone.git("push", "-q", "--force", "origin", "HEAD");
        return commit;
      },
    };
  };
}

export type World = Awaited<ReturnType<ReturnType<typeof useWorlds>>>;

/** Starts a world whose rule lets patches merge themselves, and publishes one. */
export async function offerPatch(startWorld: ReturnType<typeof useWorlds>, options: WorldOptions = {}) {
  const world = await startWorld({ updates: { rules: [{ match: "*", automerge: "patch" }] }, ...options });
  world.publish("1.0.1");
  return world;
}
