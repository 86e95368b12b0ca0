import { createHash } from "node:crypto";
import { InputError, located, type Located, type Position } from "../../base/located";
import { dig, isDataMap, listAt, textAt, type Data, type DataMap } from "../../base/data";
import { decode } from "../../base/encoding";
import { isYaml, type ParsedFiles } from "./artifact";
import { isRemote, type InputFault, type Inputs } from "./inputs";
import { kustomize, splitDocuments } from "./kustomize";
import type { KubeObject } from "./model";
import { keepKnownFields } from "./top-fields";
import type { ProgramResult } from "../../base/program";
import type { Run } from "../../model/run";

/** What reads of several trees can share. */
export interface Reader {
  run: Pick<Run, "root" | "remotes" | "env" | "variables">;
  parsed: ParsedFiles;
  /** kustomize's answers, by a hash of all that it read. */
  outputs: Map<string, Promise<ProgramResult>>;
  /** Built objects, by their text. */
  objects: Map<string, KubeObject | undefined>;
}

export function createReader(run: Reader["run"]): Reader {
  return { run, parsed: new Map(), outputs: new Map(), objects: new Map() };
}

export interface Build {
  /** Undefined when the build failed. Each is marked with its origin, and not yet substituted. */
  documents: string[] | undefined;
  faults: InputFault[];
}

const list = (value: unknown, field: string): Data[] => listAt(value, field) as Data[];

function mergedImages(own: Data[], added: Data[]): Data[] {
  const images = [...own];
  for (const image of added.filter(isDataMap)) {
    const index = images.findIndex((other) => dig(other, "name") === image.name);
    const old = images[index];
    if (!isDataMap(old)) images.push(image);
    else {
      const { newTag, digest, ...rest } = old;
      images[index] = { ...(image.newTag || image.digest ? rest : old), ...image };
    }
  }
  return images;
}

/** A kustomization.yaml as kustomize-controller edits it for a Flux Kustomization's `spec`. */
export function withFluxSpec(written: DataMap, spec: unknown, components: string[] = []): DataMap {
  const kustomization = keepKnownFields(written);
  const edited = { ...kustomization };
  const append = (field: string, items: Data[]): void => {
    if (items.length > 0) edited[field] = [...list(kustomization, field), ...items];
  };
  const renames = { targetNamespace: "namespace", namePrefix: "namePrefix", nameSuffix: "nameSuffix" };
  for (const [from, to] of Object.entries(renames)) {
    const value = textAt(spec, from);
    if (value) edited[to] = value;
  }
  append("patches", list(spec, "patches").filter(isDataMap).map(inlinePatch));
  append("components", components);
  append(
    "patchesStrategicMerge",
    list(spec, "patchesStrategicMerge")
      .filter(isDataMap)
      .map((patch) => JSON.stringify(patch)),
  );
  append("patchesJson6902", list(spec, "patchesJson6902").filter(isDataMap).map(inlinePatch));
  if (list(spec, "images").length > 0)
    edited.images = mergedImages(list(kustomization, "images"), list(spec, "images"));
  return edited;
}

/** Flux knows only these two fields; a `path` would make kustomize read a file. */
function inlinePatch({ patch = "", target }: DataMap): DataMap {
  return { patch: typeof patch === "string" ? patch : JSON.stringify(patch), ...(target ? { target } : {}) };
}

function mirrorRemoteBase(url: string, mirrors: Record<string, string>): string {
  const [, host = "", rest = ""] =
    /^(?:git::)?(?:[a-z+]+:\/\/)?(?:[^@/]+@)?([^/:]+(?::\d+)?)[:/](.*)$/is.exec(url) ?? [];
  const mirror = Object.hasOwn(mirrors, host) ? mirrors[host] : undefined;
  return mirror ? `${mirror.replace(/\/$/, "")}/${rest}` : url;
}

const withoutPassword = (text: string): string => text.replace(/(:\/\/)[^\s/@]+@/g, "$1");

/** Replaces each remote entry of a kustomization, or drops it when `change` gives nothing. */
function withRemotes(value: DataMap, change: (url: string) => string | undefined): DataMap {
  const edited = { ...value };
  for (const field of ["resources", "bases", "components"]) {
    if (!Array.isArray(value[field])) continue;
    edited[field] = value[field].flatMap((entry) =>
      typeof entry === "string" && isRemote(entry) ? (change(entry) ?? []) : [entry],
    );
  }
  return edited;
}

function stagedFiles(
  inputs: Inputs,
  top: DataMap,
  remote: (url: string) => string | undefined,
): Map<string, Buffer | string> {
  const files = new Map<string, Buffer | string>();
  for (const path of inputs.files) {
    const bytes = inputs.artifact.read(path);
    const saved = isYaml(path) || path.endsWith(".json") ? decode(bytes) : undefined;
    files.set(path, saved && (saved.bom || saved.encoding !== "utf8") ? saved.text : bytes);
  }
  for (const [folder, { file, value, edited }] of inputs.kustomizations) {
    const isTop = folder === inputs.folder;
    if (isTop || edited || inputs.remotes.length > 0)
      files.set(file, JSON.stringify(withRemotes(isTop ? top : value, remote)));
  }
  return files;
}

export function hashOf(parts: Iterable<Buffer | string>): string {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(`${part.length}:`).update(part);
  return hash.digest("hex");
}

/** kustomize seldom says where a file is malformed; our reader does. */
function syntaxFaults({ artifact, files }: Inputs, message: string): Located[] {
  return [...files]
    .filter((path) => isYaml(path) && message.includes(path.slice(path.lastIndexOf("/") + 1)))
    .map((path) => artifact.documents(path))
    .flatMap((result) => (result instanceof InputError ? result.errors : []));
}

/** Builds what a Flux Kustomization points at. `top` is its folder's kustomization, as Flux edits it. */
export async function build(reader: Reader, inputs: Inputs, top: DataMap, at: () => Position): Promise<Build> {
  const faults = [...inputs.faults];
  if (faults.some((fault) => fault.fatal)) return { documents: undefined, faults };
  const { env, remotes } = reader.run;
  const { offline, mirrors } = remotes;
  const marked = { ...top, buildMetadata: ["originAnnotations"] };

  function run(remote: (url: string) => string | undefined): Promise<ProgramResult> {
    const files = stagedFiles(inputs, marked, remote);
    const key = hashOf([inputs.folder, ...[...files].flat()]);
    const output = reader.outputs.get(key) ?? kustomize(files, inputs.folder, env);
    reader.outputs.set(key, output);
    return output;
  }

  const fetches = inputs.remotes.length > 0 && !offline;
  const fetched = fetches ? await run((url) => mirrorRemoteBase(url, mirrors)) : undefined;
  if (fetched?.ok) return { documents: splitDocuments(fetched.stdout), faults };
  for (const { url, at } of inputs.remotes) {
    const why = fetched ? `could not be built: ${fetched.stderr}` : "is not fetched offline";
    const fix = fetched ? "Check the URL, or copy the files into the repository." : "Run without --offline to read it.";
    faults.push({
      ...located(at, withoutPassword(`the remote base ${url} ${why}`), fix),
      kind: "remote-base",
      fatal: false,
    });
  }
  // Only bases can be left out; kustomize would fetch a remote patch or generator input.
  if (inputs.remotes.some((remote) => !remote.base)) return { documents: undefined, faults };
  const { ok, stdout, stderr } = await run(() => undefined);
  if (ok) return { documents: splitDocuments(stdout), faults };
  const syntax = syntaxFaults(inputs, stderr);
  faults.push(...syntax.map((fault) => ({ ...fault, kind: "invalid-file" as const, fatal: true })));
  // Without its remote base, a patch may fail through no fault of the repository.
  if (syntax.length === 0 && inputs.remotes.length === 0) {
    const fix = `Run \`kustomize build --load-restrictor LoadRestrictionsNone ${inputs.folder}\`, and check the Flux Kustomization's patches.`;
    faults.push({
      ...located(at(), `kustomize cannot build ${inputs.folder}: ${stderr}`, fix),
      kind: "build-failed",
      fatal: true,
    });
  }
  return { documents: undefined, faults };
}
