import { posix } from "node:path";
import { readText, type Tree } from "../../base/tree";
import { located, startOf, type Located } from "../../base/located";
import { MANIFEST_LIMITS } from "../../base/yaml-limits";
import type { HclParser } from "./parse";
import type { Block, Expression, HclFile } from "./syntax";
import { groupBy } from "../../base/data";

/** The Terraform files of one folder: a module. */
export interface Folder {
  /** `.` for the top of the repository. */
  path: string;
  /** With override files applied. */
  blocks: Block[];
  /** What `.tfvars` files set. A value that depends on which file is passed to Terraform is unsupported. */
  variables: Map<string, Expression>;
  problems: Located[];
}

const isCode = (path: string): boolean => /(^|\/)[^./][^/]*\.(tf|tofu)(\.json)?$/.test(path);
export const isOverrideFile = (path: string): boolean => /(^|[/_])override\.\w+$/.test(path);
const AUTOMATIC = /^(terraform|[^/]*\.auto)\.tfvars$/;

export const isTerraformFile = (path: string): boolean => /\.(tf|tofu|tfvars)(\.json)?$/.test(path);

/** The paths of one module's files. */
export interface FolderFiles {
  code: string[];
  /** The `.tfvars` files in it or below it. */
  settings: string[];
}

export function indexFolders(paths: string[]): Map<string, FolderFiles> {
  const code = groupBy(paths.filter(isCode), (path) => posix.dirname(path));
  const settings = groupBy(
    paths.filter((path) => /\.tfvars(\.json)?$/.test(path)),
    (path) => ownerOf(path, code),
  );
  return new Map([...code].map(([folder, own]) => [folder, { code: own, settings: settings.get(folder) ?? [] }]));
}

export function readFolder(tree: Tree, parser: HclParser, path: string, { code, settings }: FolderFiles): Folder {
  const parse = (file: string): HclFile => parseFile(tree, parser, file);
  const parsed = code.map((file) => ({ ...parse(file), file }));
  const blocksOf = (overriding: boolean): Block[] =>
    parsed.flatMap(({ file, blocks }) => (isOverrideFile(file) === overriding ? blocks : []));
  const blocks = overridden(blocksOf(false), blocksOf(true));
  const problems = parsed.flatMap(({ problem }) => problem ?? []);
  return { path, blocks, problems, variables: variablesOf(path, blocks, settings, parse) };
}

export function parseFile(tree: Tree, parser: HclParser, path: string): HclFile {
  const unread = (message: string, fix: string): HclFile => ({
    attributes: new Map(),
    blocks: [],
    problem: located(startOf(path), message, fix),
  });
  if (path.endsWith(".json")) return unread("Terraform in JSON syntax is not read", "Write this part as HCL.");
  if ((tree.size(path) ?? 0) > MANIFEST_LIMITS.bytes) {
    return unread(`the file is larger than the limit of ${MANIFEST_LIMITS.bytes / 2 ** 20} MiB`, "Split it.");
  }
  return parser(path, readText(tree, path) ?? "");
}

/** The nearest module at or above a file. */
function ownerOf(file: string, modules: ReadonlyMap<string, unknown>): string {
  let folder = posix.dirname(file);
  while (folder !== "." && !modules.has(folder)) folder = posix.dirname(folder);
  return folder;
}

function overridden(blocks: Block[], overrides: Block[]): Block[] {
  const nameOf = (block: Block): string => JSON.stringify([block.type, block.labels]);
  const merged = blocks.map((block) => {
    const over = block.type === "locals" ? [] : overrides.filter((other) => nameOf(other) === nameOf(block));
    // An override's nested blocks replace all those of their type.
    const nested = over.reduce(
      (kept, { blocks: own }) => [...kept.filter(({ type }) => !own.some((one) => one.type === type)), ...own],
      block.blocks,
    );
    return { ...block, blocks: nested, attributes: new Map([block, ...over].flatMap((one) => [...one.attributes])) };
  });
  return [...merged, ...overrides.filter((block) => block.type === "locals")];
}

function variablesOf(
  folder: string,
  blocks: Block[],
  files: string[],
  parse: (path: string) => HclFile,
): Map<string, Expression> {
  const automatic = (file: string): boolean => AUTOMATIC.test(posix.relative(folder, file));
  const rank = (file: string): number => (!automatic(file) ? 2 : file.endsWith(".auto.tfvars") ? 1 : 0);
  const declared = blocks.flatMap(({ type, labels }) => (type === "variable" ? labels : []));
  const variables = new Map<string, Expression>();
  for (const file of files.toSorted((a, b) => rank(a) - rank(b))) {
    const { attributes, problem } = parse(file);
    if (problem) for (const name of declared) variables.set(name, { kind: "unsupported" });
    for (const [name, { value }] of attributes)
      variables.set(name, automatic(file) ? value : { kind: "unsupported", text: `var.${name}` });
  }
  return variables;
}
