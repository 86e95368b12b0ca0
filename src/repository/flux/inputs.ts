import { posix } from "node:path";
import { InputError, located, startOf, type Located, type Position, orInputError } from "../../base/located";
import { dig, isDataMap, listAt, textAt, type DataMap, type KeyPath } from "../../base/data";
import { isBelow } from "../../base/tree";
import { parseYaml } from "../../base/yaml";
import { MANIFEST_LIMITS } from "../../base/yaml-limits";
import { findGap, isYaml, type Artifact, type UnreadSource } from "./artifact";
import type { ProblemKind } from "./model";

export interface InputFault extends Located {
  kind: ProblemKind;
  /** Nothing can be built. */
  fatal: boolean;
}

/** Everything that one kustomize build reads, found without running it. Paths are the artifact's. */
export interface Inputs {
  artifact: Artifact;
  folder: string;
  files: Set<string>;
  /** By folder. The top folder always has one, made up as Flux does when there is no file. */
  kustomizations: Map<string, { file: string; value: DataMap; edited?: boolean }>;
  /** In the order in which they apply. */
  patchFiles: string[];
  /** `base` is false for a remote patch or generator input. */
  remotes: { url: string; at: Position; base: boolean }[];
  faults: InputFault[];
}

const NAMES = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

export const isKustomizationFile = (path: string): boolean => NAMES.includes(posix.basename(path));

export function kustomizationIn(artifact: Artifact, folder: string): string | undefined {
  return NAMES.map((name) => (folder === "." ? name : `${folder}/${name}`)).find((path) => artifact.isFile(path));
}

export const isRemote = (entry: string): boolean =>
  /^(?:[a-z][a-z+]*:\/\/|git::|[\w.-]+@[\w.-]+[:/]|github\.com[:/])/i.test(entry);

const BASES = ["resources", "bases", "components"];
const PLUGINS = ["generators", "transformers", "validators"];

/** The places in a kustomization, or in a built-in plugin's configuration, that name a file. */
function fileFields(value: unknown): KeyPath[] {
  const each = (...path: KeyPath): KeyPath[] => listAt(value, ...path).map((_, index) => [...path, index]);
  const generatorFields = (at: KeyPath): KeyPath[] => [...each(...at, "files"), ...each(...at, "envs"), [...at, "env"]];
  return [
    ...["crds", "configurations", "patchesStrategicMerge", "paths"].flatMap((field) => each(field)),
    ...["patches", "patchesJson6902", "replacements"].flatMap((field) => each(field).map((at) => [...at, "path"])),
    ...[[], ...each("configMapGenerator"), ...each("secretGenerator")].flatMap(generatorFields),
    ["openapi", "path"],
    ["path"],
    ["targetFilePath"],
  ];
}

export const resolveEntry = (folder: string, entry: string): string =>
  posix.join(folder, entry).replace(/(.)\/$/, "$1");

export const isInline = (entry: string): boolean => entry.includes("\n") || entry.startsWith("{");
const isBlank = (text: string): boolean => !/^[ \t]*(?!---|\.\.\.)[^\s#]/m.test(text);
export const looksLikeManifest = (text: string): boolean =>
  /\bapiVersion["']?\s*:/.test(text) && /\bkind["']?\s*:/.test(text);

const UNPACKED = "Flux sees no symlink, nor what .sourceignore or the source's `ignore` lists.";

function explainAbsence({ submodules = [] }: Artifact, path: string): string {
  const submodule = submodules.find((one) => isBelow(path, one.path));
  return submodule ? `${submodule.path} is a submodule, so set \`recurseSubmodules\` on the source.` : UNPACKED;
}

export interface InputsRequest {
  folder: string;
  /** From the Flux Kustomization, relative to the folder. */
  components?: string[];
  /** Where the Flux Kustomization names the folder. */
  at?: () => Position;
  /** The folder is only our guess at a root, so other YAML in it is nobody's fault. */
  guessed?: boolean;
  /** One file of the folder, to be read in place of all of it. */
  only?: string;
}

export function inputsOf(artifact: Artifact, request: InputsRequest): Inputs {
  const { folder: top, components = [], at, guessed, only } = request;
  const inputs: Inputs = {
    artifact,
    folder: top,
    files: new Set(),
    kustomizations: new Map(),
    patchFiles: [],
    remotes: [],
    faults: [],
  };
  const scanned = new Set<string>();
  const fail = (kind: ProblemKind, fault: Located, fatal = true): void =>
    void inputs.faults.push({ ...fault, kind, fatal });
  const failUnread = ({ kind, message, fix }: UnreadSource, where: Position, fatal = true): void =>
    fail(kind, located(where, message, fix), fatal);

  function documentsOf(file: string): unknown[] {
    const documents = artifact.documents(file);
    if (!(documents instanceof InputError)) return documents.map((document) => document.value);
    for (const fault of documents.errors) fail("invalid-file", fault);
    return [];
  }

  function addFile(path: string): void {
    inputs.files.add(path);
    if (isYaml(path) && artifact.read(path).length > MANIFEST_LIMITS.bytes) documentsOf(path);
  }

  /** Returns the path when it is a file or folder of the artifact. */
  function follow(folder: string, entry: string, where: () => Position, base = false): string | undefined {
    if (isRemote(entry)) return void inputs.remotes.push({ url: entry, at: where(), base });
    const path = resolveEntry(folder, entry);
    if (posix.isAbsolute(entry) || /^\.\.(\/|$)/.test(path)) {
      const message = `${entry} is outside the repository, where Flux cannot read`;
      return void fail("missing-path", located(where(), message, "Use a relative path that stays inside it."));
    }
    const gap = findGap(artifact, path);
    if (gap) return void failUnread(gap, where());
    if (artifact.isFile(path)) addFile(path);
    else if (artifact.entries(path)) addFolder(path, where);
    else {
      const fix = `Correct the path or remove the line. ${explainAbsence(artifact, path)}`;
      return void fail("missing-path", located(where(), `${path} does not exist`, fix));
    }
    return path;
  }

  function followFields(folder: string, value: unknown, where: (field: KeyPath) => Position): void {
    for (const field of fileFields(value)) {
      const entry = textAt(value, ...field);
      if (!entry || isInline(entry)) continue;
      const name = field.includes("files") ? entry.slice(entry.indexOf("=") + 1) : entry;
      const path = follow(folder, name, () => where(field));
      if (path && String(field[0]).startsWith("patches")) inputs.patchFiles.push(path);
    }
  }

  function followPlugin(folder: string, entry: string, where: () => Position): void {
    let configurations: unknown[];
    if (isInline(entry)) {
      const documents = orInputError(() => parseYaml(where().file, entry));
      configurations = documents instanceof InputError ? [] : documents.map((document) => document.value);
    } else {
      const path = follow(folder, entry, where);
      const files = [...inputs.files].filter((file) => path && (file === path || file.startsWith(`${path}/`)));
      configurations = files.filter(isYaml).flatMap(documentsOf);
    }
    for (const value of configurations) if (dig(value, "apiVersion") === "builtin") followFields(folder, value, where);
  }

  function addFolder(folder: string, named: () => Position): void {
    if (scanned.has(folder)) return;
    scanned.add(folder);
    const file = kustomizationIn(artifact, folder);
    if (!file) {
      const fix = "Add one there, or list the folder's files instead.";
      return fail("missing-path", located(named(), `${folder} has no kustomization.yaml`, fix));
    }
    inputs.files.add(file);
    const values = documentsOf(file) as DataMap[string][];
    const value = values.find(isDataMap) ?? {};
    inputs.kustomizations.set(folder, { file, value });
    const where = (field: KeyPath): Position => {
      const documents = artifact.documents(file);
      const document = documents instanceof InputError ? undefined : documents.find((one) => one.value === value);
      return document?.at(field) ?? startOf(artifact.origin(file));
    };
    for (const field of [...BASES, ...PLUGINS]) {
      for (const [index, entry] of listAt(value, field).entries()) {
        if (typeof entry !== "string") continue;
        const place = (): Position => where([field, index]);
        if (BASES.includes(field)) follow(folder, entry, place, true);
        else followPlugin(folder, entry, place);
      }
    }
    followFields(folder, value, where);
  }

  /** Without a kustomization.yaml, Flux takes every manifest below the folder. */
  function scan(folder: string): string[] {
    return (artifact.entries(folder) ?? []).flatMap((path) => {
      if (!artifact.isFile(path)) {
        if (guessed && (artifact.isFile(`${path}/Chart.yaml`) || posix.basename(path).startsWith("."))) return [];
        if (!kustomizationIn(artifact, path)) return scan(path);
        addFolder(path, named);
        return path;
      }
      if (!isYaml(path)) return [];
      const text = artifact.text(path);
      if (looksLikeManifest(text) || isBlank(text)) {
        addFile(path);
        return path;
      }
      if (guessed) return [];
      inputs.files.add(path);
      const message = `this is not a Kubernetes manifest, but Flux reads every YAML file below ${top}`;
      const fix = `Move it, list it in .sourceignore, or give ${top} a kustomization.yaml.`;
      fail("invalid-file", located(startOf(artifact.origin(path)), message, fix), false);
      return [];
    });
  }

  const named = at ?? (() => startOf(top));
  const gaps = artifact.gaps?.filter(({ folder }) => isBelow(folder, top)) ?? [];
  if (!only && kustomizationIn(artifact, top)) addFolder(top, named);
  else if (artifact.entries(top) || gaps.length > 0) {
    for (const gap of gaps) failUnread(gap, named(), false);
    if (only) addFile(only);
    // `./` keeps a file named like a URL from being fetched.
    const resources = (only ? [only] : scan(top)).map((path) => `./${top === "." ? path : path.slice(top.length + 1)}`);
    inputs.kustomizations.set(top, { file: posix.join(top, "kustomization.yaml"), value: { resources } });
  } else {
    const fix = `Correct \`path\`, which starts at the top of the repository. ${explainAbsence(artifact, top)}`;
    fail("missing-path", located(named(), `the folder ${top} does not exist`, fix));
  }
  for (const component of components) follow(top, component, named, true);
  return inputs;
}
