import { afterAll, beforeAll } from "vitest";
import { bump, planBump, type BumpOptions, type PlanOptions } from "../../src/commands/bump";
import { versionsOf, type TestChart } from "../support/chart-archive";
import { startChartServer, type ChartServer } from "../support/chart-server";
import { reply } from "../support/http-server";
import type { Repo } from "../support/repo";
import { startRun, type RunOptions } from "../../src/model/run";

export const source = (name = "charts", url = "https://charts.example.com", namespace = "flux-system") =>
  `apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: ${name}
  namespace: ${namespace}
spec:
  url: ${url}
`;

export const release = (chart: string, version: string, name = chart, from = "charts") =>
  `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: ${name}
  namespace: apps
spec:
  chart:
    spec:
      chart: ${chart}
      version: ${version}
      sourceRef:
        kind: HelmRepository
        name: ${from}
        namespace: flux-system
`;

export const artifact = (url: string, ref: string, name = "artifact") =>
  `apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata:
  name: ${name}
  namespace: apps
spec:
  url: ${url}
  ref: ${ref}
`;

export const nodeClass = (alias: string, name = "general") => `apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: ${name}
spec:
  amiSelectorTerms:
    - alias: ${alias}
`;

export const moduleCall = (name: string, address: string, version: string, rest = "") =>
  `module "${name}" {\n  source  = "${address}"\n  version = "${version}"\n${rest}}\n`;

/** A source and one file for each release, given as `chart: version`. */
export const releases = (pins: Record<string, string>, folder = "apps") => ({
  [`${folder}/source.yaml`]: source(),
  ...Object.fromEntries(Object.entries(pins).map(([chart, pin]) => [`${folder}/${chart}.yaml`, release(chart, pin)])),
});

/** A gitops.yaml, written as JSON. */
export const config = (settings: object) => ({
  "gitops.yaml": JSON.stringify({ apiVersion: "gitops-init/v1", ...settings }, null, 2),
});

export const daysAgo = (days: number) => new Date(Date.now() - days * 86_400_000).toISOString();

/** One loopback server for a test file, in place of every host that these fixtures name. */
export function usePublisher() {
  let server: ChartServer;
  beforeAll(async () => void (server = await startChartServer()));
  afterAll(() => server.close());
  const hosts = ["charts.example.com", "other.example.com", "registry.terraform.io", "api.github.com"];
  const mirrors = () => Object.fromEntries(hosts.map((host) => [host, `${server.url}/${host}`]));
  return {
    server: () => server,
    mirrors,
    publish(name: string, versions: string[], rest: Partial<TestChart> = {}) {
      for (const chart of versionsOf(name, versions, rest)) server.publish(chart);
    },
    /** Answers for a path of GitHub's API, such as `flux2/releases`. */
    publishOnGitHub: (path: string, items: object[]) =>
      server.override(new RegExp(path), reply(200, items, { "content-type": "application/json" })),
    plan: ({ dir }: Repo, options: Partial<PlanOptions> = {}) =>
      planBump(startRun({ root: dir, mirrors: mirrors(), ...options }), options),
    bump: ({ dir }: Repo, options: Partial<BumpOptions & RunOptions> = {}) =>
      bump(startRun({ root: dir, mirrors: mirrors(), ...options }), options),
  };
}

/** Every offer as `name from to`. */
export const offers = ({ updates }: { updates: { pins: { name: string; from: string; to: string }[] }[] }) =>
  updates.flatMap(({ pins }) => pins.map(({ name, from, to }) => `${name} ${from} ${to}`));

export const holds = ({ held }: { held: { name: string; version: string; reason: string }[] }) =>
  held.map(({ name, version, reason }) => `${name} ${version}: ${reason}`);
