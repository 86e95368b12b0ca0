// The repositories under test, and the chart repositories that they point at.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";

/** 1.0.0 to 3.4.1: thirty versions, so that each pin has a minor and a major update. */
const VERSIONS = [3, 2, 1].flatMap((major) => [4, 3, 2, 1, 0].flatMap((n) => [`${major}.${n}.1`, `${major}.${n}.0`]));
const CHARTS_IN_BIG_INDEX = 1000;

export const PINNED = "1.2.0";
export const sha256 = (data) => createHash("sha256").update(data).digest("hex");

/** Every tenth release comes from the big index, and the others from indexes of ten charts. */
function releaseAt(number) {
  if (number % 10 === 0) return { repository: "big", chart: `big-chart-${number / 10}` };
  const place = number - Math.ceil(number / 10);
  const repository = `small-${Math.floor(place / 10)}`;
  return { repository, chart: `${repository}-chart-${place % 10}` };
}

function indexEntry(chart, version, archives) {
  const file = `${chart}-${version}.tgz`;
  const day = new Date(Date.UTC(2024, 0, 60 - VERSIONS.indexOf(version))).toISOString();
  return `  - annotations:
      category: Infrastructure
      licenses: Apache-2.0
    apiVersion: v2
    appVersion: ${version}
    created: "${day}"
    description: A chart that stands in for a real one, with a description that is long
      enough to be folded.
    digest: ${sha256(archives.get(file) ?? file)}
    home: https://example.com/${chart}
    name: ${chart}
    type: application
    urls:
    - ${file}
    version: ${version}
`;
}

function indexOf(repository, archives) {
  const length = repository === "big" ? CHARTS_IN_BIG_INDEX : 10;
  const lists = Array.from({ length }, (_, number) => {
    const chart = `${repository}-chart-${number}`;
    return `  ${chart}:\n${VERSIONS.map((version) => indexEntry(chart, version, archives)).join("")}`;
  });
  const body = Buffer.from(`apiVersion: v1\nentries:\n${lists.join("")}generated: "2024-03-01T00:00:00Z"\n`);
  return { body, etag: `"${sha256(body)}"` };
}

/** Serves every index, and `archives` by file name. As a proxy it refuses everything, so no request leaves the machine. */
export async function serveCharts(archives = new Map()) {
  const indexes = new Map();
  const indexFor = (name) => indexes.get(name) ?? indexes.set(name, indexOf(name, archives)).get(name);
  const requests = [];
  const server = createServer((request, response) => {
    const [, repository, file] = /^\/(big|small-\d+)\/([\w.-]+)$/.exec(request.url) ?? [];
    if (file === "index.yaml") {
      const { body, etag } = indexFor(repository);
      if (request.headers["if-none-match"] === etag) response.writeHead(304).end();
      else response.writeHead(200, { etag, "content-length": body.length }).end(body);
    } else response.writeHead(archives.has(file) ? 200 : 404).end(archives.get(file));
    requests.push({ path: request.url, status: response.statusCode });
  });
  // A client that is busy parsing must not find its connections closed.
  server.keepAliveTimeout = server.headersTimeout = server.requestTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, requests, indexFor, close: () => server.close() };
}

export function writeFiles(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

const sourceFile = (name, url) => `apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: ${name}
  namespace: flux-system
spec:
  interval: 1h
  url: ${url}/${name}
`;

/** Blocks of values in the styles that people write. None names an image, which only Renovate would look up. */
const VALUES = [
  (chart) => `    # Two replicas, so that draining a node never takes ${chart} down.
    replicaCount: 2
    resources: &resources
      requests: { cpu: 100m, memory: 128Mi }
      limits:
        memory: 512Mi # It was killed at 256Mi.
    sidecar:
      resources: *resources
`,
  (chart) => `    config: |
      [server]
      name = "${chart}"
      listen = "0.0.0.0:8080"

      [log]
      level = "info"
      format = "json"
    notes: >-
      The platform team owns this release. Ask in its channel
      before changing the limits.
`,
  () => `    tolerations:
      - key: nvidia.com/gpu
        operator: Exists
        effect: NoSchedule
      - { key: CriticalAddonsOnly, operator: Exists }
    nodeSelector:
      kubernetes.io/os: linux
    extraArgs: ["--leader-elect", '--metrics-bind-address=:8080']
`,
  (chart) => `    probes:
      liveness: &probe
        httpGet:
          path: /healthz
          port: 8080
        periodSeconds: 10
      readiness:
        <<: *probe
        failureThreshold: 3
    route:
      hostnames:
        - "${chart}.example.com"
`,
  (chart) => `    podAnnotations:
      prometheus.io/scrape: "true"
      prometheus.io/port: "8080"
    extraEnv:
      - name: TZ
        value: Etc/UTC
      - name: DATABASE_URL
        valueFrom:
          secretKeyRef:
            name: ${chart}-database
            key: url
`,
];

/** The bits of a release's number choose its blocks, so the files run from 25 to 80 lines. */
function releaseFile({ repository, chart }, number) {
  const blocks = VALUES.filter((_, bit) => (((number * 11) % 31) + 1) & (1 << bit));
  const header = number % 2 === 0 ? `---\n# The ${chart} release.\n` : "";
  const remediation = "  upgrade:\n    cleanupOnFail: true\n    remediation:\n      retries: 3\n";
  return `${header}apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: ${number % 3 === 0 ? "&app " : ""}${chart}
  namespace: default
spec:
  interval: 30m
  releaseName: ${number % 3 === 0 ? "*app" : chart}
  chart:
    spec:
      chart: ${chart}
      version: ${number % 4 === 0 ? `"${PINNED}" # Read the changelog first.` : PINNED}
      sourceRef:
        kind: HelmRepository
        name: ${repository}
        namespace: flux-system
${number % 5 < 3 ? remediation : ""}  values:
${blocks.map((block) => block(chart)).join("")}`;
}

const SYNC = `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata:
  name: flux-system
  namespace: flux-system
spec:
  interval: 1m
  url: https://example.com/fleet.git
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: flux-system
  namespace: flux-system
spec:
  interval: 10m
  path: ./cluster
  prune: true
  sourceRef:
    kind: GitRepository
    name: flux-system
`;

/** A committed Flux repository with one file for each release. Its indexes are built now, not while a clock runs. */
export function fluxRepository(folder, size, charts, env) {
  const files = { "cluster/flux-system/gotk-sync.yaml": SYNC };
  for (let number = 0; number < size; number++) {
    const release = releaseAt(number);
    charts.indexFor(release.repository);
    files[`cluster/sources/${release.repository}.yaml`] = sourceFile(release.repository, charts.url);
    files[`cluster/apps/${release.chart}.yaml`] = releaseFile(release, number);
  }
  writeFiles(folder, files);
  const git = (...args) => execFileSync("git", args, { cwd: folder, env });
  git("init", "-q", "-b", "main");
  git("add", "-A");
  git(
    "-c",
    "user.name=bench",
    "-c",
    "user.email=bench@example.com",
    "-c",
    "gc.auto=0",
    "commit",
    "-qm",
    "Add releases",
  );
  return folder;
}

/** A config of GPU clusters, as `init` would make them. */
export function fleetConfig(clusters) {
  const entries = Array.from({ length: clusters }, (_, number) => `  cluster-${number}: {}\n`);
  return `apiVersion: gitops-init/v1
github:
  repository: example/fleet
defaults:
  region: us-west-2
  kubernetesVersion: "1.35"
  admins: ["arn:aws:iam::111122223333:role/platform"]
  nodeGroups:
    gpu: { instanceTypes: [p5.48xlarge], efa: true, availabilityZones: [us-west-2a], maxSize: 4 }
clusters:
${entries.join("")}`;
}
