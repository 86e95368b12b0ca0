import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { tempRepo, type Repo } from "../support/repo";
import { BIN, must, PROJECT } from "../support/run";

export type Manifest = ReturnType<typeof JSON.parse>;

const PRESETS = ["gpu", "cpu", "training"].map((preset) => `${preset} preset`);

/** Each example's file name, and each preset. */
export const SAMPLES = [...readdirSync(join(PROJECT, "examples")), ...PRESETS];

/** These have optional apps, and so a test file of their own for what needs the charts. */
export const TRAINING_SAMPLES = SAMPLES.filter((sample) => sample.startsWith("training"));

export function example(name: string) {
  return readFileSync(join(PROJECT, "examples", name), "utf8");
}

/** Runs a command that has to succeed. */
export function gitopsInit(repo: Repo, ...args: string[]) {
  return must(process.execPath, [BIN, ...args], { cwd: repo.dir });
}

export async function generateFrom(config: string) {
  const repo = tempRepo({ "gitops.yaml": config });
  await gitopsInit(repo, "generate");
  return repo;
}

export async function generateSample(sample: string) {
  if (!PRESETS.includes(sample)) return generateFrom(example(sample));
  const repo = tempRepo();
  await gitopsInit(repo, "init", "--name", "research", "--region", "us-west-2", "--preset", sample.split(" ")[0]!);
  return repo;
}

export function clustersOf(repo: Repo) {
  return readdirSync(join(repo.dir, "kubernetes")).filter((name) => repo.has(`kubernetes/${name}/flux`));
}

/** Reads as Kubernetes does, where an unquoted `on` is a boolean. */
export function manifestsIn(text: string): Manifest[] {
  return parseAllDocuments(text, { version: "1.1", uniqueKeys: false })
    .map((document) => document.toJS())
    .filter(Boolean);
}

export function idOf({ kind, metadata }: Manifest) {
  return [kind, metadata.namespace, metadata.name].filter(Boolean).join("/");
}

export async function kustomize(repo: Repo, path: string) {
  return manifestsIn(await must("kustomize", ["build", path], { cwd: repo.dir }));
}

/** Without a kustomization.yaml, Flux takes every YAML file. */
export async function buildFolder(repo: Repo, folder: string) {
  if (repo.has(`${folder}/kustomization.yaml`)) return kustomize(repo, folder);
  const files = readdirSync(join(repo.dir, folder)).filter((name) => name.endsWith(".yaml"));
  return files.flatMap((name) => manifestsIn(repo.read(`${folder}/${name}`)));
}

/** Every object that Flux would apply from this repository: the bootstrap path, and the path of each Flux Kustomization that it leads to. */
export async function buildCluster(repo: Repo, cluster: string) {
  const objects = await kustomize(repo, `kubernetes/${cluster}/flux`);
  for (const { kind, spec } of objects) {
    if (kind !== "Kustomization" || spec.sourceRef.name !== "flux-system") continue;
    objects.push(...(await buildFolder(repo, spec.path)));
  }
  return objects;
}

/** The repository, chart and version that a HelmRelease asks for. */
export function chartOf(release: Manifest, objects: Manifest[]): [string, string, string] {
  const { chart, version, sourceRef } = release.spec.chart.spec;
  const source = objects.find((object) => idOf(object) === idOf({ kind: sourceRef.kind, metadata: sourceRef }));
  if (!source) throw new Error(`${idOf(release)} names a source that is not built`);
  return [source.spec.url, chart, version];
}
