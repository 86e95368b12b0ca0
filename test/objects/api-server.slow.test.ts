import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parseAllDocuments } from "yaml";
import { dig, isRecord, type KeyPath } from "../../src/base/data";
import { judgeKubernetesApi } from "../../src/judge/objects/apis";
import { loadBuiltInJudge, type BuiltInJudge } from "../../src/judge/objects/built-in";
import { findBreaches } from "../../src/judge/objects/pod-security";
import { listKubernetesApis } from "../../src/model/facts/served-apis";
import { kubeObject } from "../../src/repository/flux/object";
import { KUBE_TOOLS } from "../support/kube";
import { openApi, type Api } from "../support/kube-api";
import { joinSharedKube } from "../support/kube-shared";
import { lacks } from "../support/tools";
import { object, podSpec, RESTRICTED_CONTEXT } from "./objects";

const TIMES = Number(process.env.GITOPS_TEST_FUZZ ?? 1);
const seed = Number(process.env.GITOPS_TEST_SEED ?? 1);
const pick = <T>(items: T[], count: number): T[] => {
  const length = Math.min(count * TIMES, items.length);
  return fc.sample(fc.shuffledSubarray(items, { minLength: length, maxLength: length }), { seed, numRuns: 1 })[0];
};

const SOUND = parseAllDocuments(readFileSync(join(import.meta.dirname, "sound.yaml"), "utf8")).map((one) => one.toJS());

const listPaths = (value: unknown, path: KeyPath = []): KeyPath[] =>
  Object.entries(typeof value === "object" ? value : {}).flatMap(([name, inner]) => {
    const here = [...path, Array.isArray(value) ? Number(name) : name];
    return [here, ...listPaths(inner, here)];
  });

/** Each changes the entry at a key. The request's address holds the API, the kind and the name, so those stay. */
type Fault = [title: string, change: (holder, key) => unknown];
const setTo = (value: unknown): Fault => [`= ${JSON.stringify(value)}`, (holder, key) => (holder[key] = value)];
const isAddress = (path: KeyPath) => /^(apiVersion|kind|metadata(\.name)?)$/.test(path.join("."));

const SCHEMA_FAULTS: Fault[] = [
  ["removed", (holder, key) => (Array.isArray(holder) ? holder.splice(key, 1) : delete holder[key])],
  [
    "with a stray field",
    (holder, key) => (isRecord(holder[key]) ? (holder[key].stray = [1]) : (holder[key] = { stray: [1] })),
  ],
  ["in a list", (holder, key) => (holder[key] = [holder[key]])],
  setTo(true),
  setTo(1.5),
];
const ODD_VALUES = [null, "", "x", "No Good!", "7", 0, -1, 70000, [], {}].map(setTo);

const listMutants = (faults: Fault[]) =>
  SOUND.flatMap((sound) =>
    listPaths(sound)
      .filter((path) => !isAddress(path))
      .flatMap((path) => faults.map((fault) => ({ sound, path, fault }))),
  );

describe.skipIf(lacks(...KUBE_TOOLS))("Kubernetes' own kinds and the real API server", () => {
  let api: Api, judge: BuiltInJudge, minor: string;
  const resources = new Map<string, { name: string; kind: string; namespaced: boolean }[]>();
  const rootOf = (apiVersion: string) => `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}`;

  beforeAll(async () => {
    [api, judge] = await Promise.all([joinSharedKube().then(openApi), loadBuiltInJudge()]);
    minor = `1.${parseInt((await api.get("/version")).minor)}`;
    for (const apiVersion of new Set(listKubernetesApis().map((life) => life.apiVersion)))
      resources.set(apiVersion, (await api.get(rootOf(apiVersion)))?.resources ?? []);
  });
  afterAll(() => api?.close());

  /** Gives the server's reason, or undefined when it takes the object. */
  function askServer(one, namespace = "default") {
    const { name, namespaced } = resources.get(one.apiVersion).find(({ kind }) => kind === one.kind);
    return api.dryRun(
      `${rootOf(one.apiVersion)}/${namespaced ? `namespaces/${namespace}/` : ""}${name}/${one.metadata.name}`,
      one,
    );
  }

  async function compare(mutants: ReturnType<typeof listMutants>) {
    const verdicts = [];
    for (const { sound, path, fault } of mutants) {
      const mutant = structuredClone(sound);
      fault[1](dig(mutant, ...path.slice(0, -1)), path.at(-1));
      const ours = judge.validate(kubeObject(mutant))[0]?.problem;
      verdicts.push({ change: `${sound.kind} ${path.join(".")} ${fault[0]}`, ours, theirs: await askServer(mutant) });
    }
    expect(verdicts.filter(({ theirs }) => theirs).length).toBeGreaterThan(mutants.length / 4);
    expect(verdicts.filter(({ theirs }) => !theirs).length).toBeGreaterThan(mutants.length / 20);
    return verdicts;
  }

  it("agree on the sound objects", async () => {
    for (const sound of SOUND)
      expect([judge.validate(kubeObject(sound)), await askServer(sound)]).toEqual([[], undefined]);
  });

  it("agree on which API serves which kind", () => {
    const kinds = new Set(listKubernetesApis().map(({ kind }) => kind));
    const disagreements = [...resources].flatMap(([apiVersion, served]) =>
      [...kinds].flatMap((kind) => {
        const isServed = served.some((one) => one.kind === kind && !one.name.includes("/"));
        return isServed === !judgeKubernetesApi({ apiVersion, kind }, minor) ? [] : [`${apiVersion} ${kind}`];
      }),
    );
    expect(disagreements).toEqual([]);
  });

  it("agree on seeded faults of schema", async () => {
    const verdicts = await compare(pick(listMutants(SCHEMA_FAULTS), 300));
    expect(verdicts.filter(({ ours, theirs }) => !ours !== !theirs)).toEqual([]);
  });

  it("refuses no odd value that the server takes, and nine in ten of those that it refuses", async () => {
    const verdicts = await compare(pick(listMutants(ODD_VALUES), 300));
    expect(verdicts.filter(({ ours, theirs }) => ours && !theirs)).toEqual([]);
    const refused = verdicts.filter(({ theirs }) => theirs);
    expect(refused.filter(({ ours }) => ours).length / refused.length).toBeGreaterThan(0.9);
  });

  it.each(["baseline", "restricted"] as const)("agree on the %s level of Pod Security", async (level) => {
    const contexts = [
      {},
      { privileged: true, allowPrivilegeEscalation: true },
      { allowPrivilegeEscalation: undefined },
      { runAsNonRoot: false },
      { runAsNonRoot: undefined },
      { runAsUser: 0 },
      { capabilities: {} },
      ...["IPC_LOCK", "CHOWN", "NET_BIND_SERVICE"].map((name) => ({ capabilities: { drop: ["ALL"], add: [name] } })),
      { seccompProfile: undefined },
      { seccompProfile: { type: "Unconfined" } },
      { appArmorProfile: { type: "Unconfined" } },
      ...[{ type: "spc_t" }, { type: "container_t" }, { user: "root" }].map((seLinuxOptions) => ({ seLinuxOptions })),
    ];
    const pods = [
      { hostNetwork: true },
      { hostIPC: true },
      { hostPID: false },
      ...[{ hostPath: { path: "/a" } }, { nfs: { server: "a", path: "/" } }, { emptyDir: {} }].map((source) => ({
        volumes: [{ name: "a", ...source }],
      })),
      ...["net.core.somaxconn", "net.ipv4.tcp_syncookies"].map((name) => ({
        securityContext: { sysctls: [{ name, value: "1" }] },
      })),
    ];
    const containers = [
      { ports: [{ containerPort: 1, hostPort: 1 }] },
      { livenessProbe: { tcpSocket: { host: "a", port: 1 } } },
    ];
    const inherited = { securityContext: { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } } };
    const specs = [
      ...contexts.flatMap((more) =>
        [{}, inherited].map((pod) => podSpec(pod, { securityContext: { ...RESTRICTED_CONTEXT, ...more } })),
      ),
      ...pods.map((pod) => podSpec(pod, { securityContext: RESTRICTED_CONTEXT })),
      ...containers.map((more) => podSpec({}, { securityContext: RESTRICTED_CONTEXT, ...more })),
    ];
    const labels = { "pod-security.kubernetes.io/enforce": level };
    await (await joinSharedKube()).apply([{ apiVersion: "v1", kind: "Namespace", metadata: { name: level, labels } }]);
    for (const spec of specs) {
      const pod = JSON.parse(JSON.stringify(object("v1", "Pod", "a", { spec })));
      const theirs = (await askServer(pod, level)) ?? "taken";
      expect(theirs, JSON.stringify(spec)).toMatch(
        findBreaches(pod, level, minor).length > 0 ? /violates PodSecurity/ : /^taken$/,
      );
    }
  });
});
