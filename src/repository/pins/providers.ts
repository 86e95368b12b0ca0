// The versions of Terraform providers, in `required_providers` and in lock files.
import { posix } from "node:path";
import { groupBy } from "../../base/data";
import type { Position } from "../../base/located";
import { readText, type Tree } from "../../base/tree";
import type { Slot } from "../declared/kustomize/typed";
import { calledFolders, listTerms, loadHclParser, moduleCalls, parseFile } from "../terraform";
import type { Block, Expression, Folder } from "../terraform";
import { isUnmovable, skipAs, type ClusterOf, type Pin, type ProviderLock, type Skip, type Unmovable } from "./pin";
import { findQuotedSlot, readExactVersion, readVersionOrRange, type SlotVersion } from "./slots";

const LOCK_FILE = ".terraform.lock.hcl";

const DEFAULT_HOST = "registry.terraform.io";

interface ProviderMention {
  /** Undefined where the program's own registry is meant. */
  host: string | undefined;
  name: string;
  at: Position;
  /** What a module calls it. */
  user: string;
  version: (SlotVersion & { lock?: ProviderLock }) | Unmovable;
  /** The constraint, as it is written. */
  written: string;
}

/** A folder that Terraform is run in, with the local modules that it calls. */
interface ProviderRoot {
  path: string;
  folders: Folder[];
}

function findSlotOf(expression: Expression | undefined): Slot | undefined {
  return expression?.kind === "literal" && expression.quoted ? findQuotedSlot(expression.quoted) : undefined;
}

function readAddress(source: string): Pick<ProviderMention, "host" | "name"> | undefined {
  const pattern = /^(?:(?:([\w-]+(?:\.[\w-]+)*(?::\d+)?)\/)?(\w[\w-]*)\/)?(\w[\w-]*)$/;
  const [, host, namespace = "hashicorp", type] = pattern.exec(source.toLowerCase()) ?? [];
  return type && host !== "terraform.io" ? { host, name: `${namespace}/${type}` } : undefined;
}

function listRequirements({ blocks }: Folder): ProviderMention[] {
  const required = blocks
    .flatMap((block) => (block.type === "terraform" ? block.blocks : []))
    .flatMap(({ type, attributes }) => (type === "required_providers" ? [...attributes] : []))
    .map(([user, { value, at }]) => {
      if (value.kind !== "object") return { user, at, source: user, slot: findSlotOf(value) };
      const findField = (name: string): Slot | undefined =>
        findSlotOf(value.entries.find(({ key }) => key.kind === "literal" && key.value === name)?.value);
      return { user, at, source: findField("source")?.text ?? user, slot: findField("version") };
    });
  // Before `required_providers`, the version stood in the provider's own block.
  const configured = blocks.flatMap(({ type, labels: [user = ""], attributes }) => {
    const slot = type === "provider" ? findSlotOf(attributes.get("version")?.value) : undefined;
    return slot ? { user, at: slot, slot, source: required.find((one) => one.user === user)?.source ?? user } : [];
  });
  return [...required, ...configured].flatMap(({ user, at, source, slot }) => {
    const address = readAddress(source);
    const version = slot
      ? readVersionOrRange(slot, "terraform")
      : skipAs("unpinned", "it sets no version, so only a lock file can hold one");
    return address ? { ...address, user, at: slot ?? at, version, written: slot?.text ?? "" } : [];
  });
}

function readHashes({ attributes }: Block, text: string): ProviderLock["hashes"] {
  const list = attributes.get("hashes")?.value;
  const items = list?.kind === "tuple" ? list.items.flatMap((item) => findSlotOf(item) ?? []) : [];
  const [first, last] = [items[0], items.at(-1)];
  if (first?.offset === undefined || last?.offset === undefined) return undefined;
  const indentation = /\r?\n[ \t]*(?="$)/.exec(text.slice(0, first.offset).slice(-80))?.[0] ?? " ";
  const slot = { ...first, text: text.slice(first.offset, last.offset + last.text.length) };
  return { slot, separator: `",${indentation}"` };
}

function readLockEntry(block: Block, text: string, root: ProviderRoot, required: ProviderMention[]): ProviderMention[] {
  const address = readAddress(block.labels[0] ?? "");
  const [slot, constraints] = ["version", "constraints"].map((name) => findSlotOf(block.attributes.get(name)?.value));
  if (block.type !== "provider" || !address || !slot) return [];
  const own = required.filter(({ name }) => name === address.name);
  const listOwnTerms = (movable: boolean): string[] =>
    own.flatMap(({ version, written }) => (isUnmovable(version) === movable ? [] : listTerms(written)));
  const callsRemote = root.folders.flatMap(moduleCalls).length > root.folders.flatMap(calledFolders).length;
  // The lock is the only record of what the modules from elsewhere ask for.
  const remote = listTerms(callsRemote ? (constraints?.text ?? "") : "").filter(
    (term) => !listOwnTerms(true).includes(term),
  );
  const lock = {
    constraints,
    fixedTerms: [...listOwnTerms(false), ...remote],
    hashes: readHashes(block, text),
    callsRemote,
  };
  const exact = readExactVersion(slot);
  const user = own[0]?.user ?? posix.basename(address.name);
  return [{ ...address, user, at: slot, written: slot.text, version: isUnmovable(exact) ? exact : { ...exact, lock } }];
}

function listRoots(folders: Folder[], locks: Set<string>): ProviderRoot[] {
  const byPath = new Map(folders.map((folder) => [folder.path, folder]));
  const called = new Set(folders.flatMap(calledFolders));
  return folders
    .filter(({ path }) => !called.has(path) || locks.has(posix.join(path, LOCK_FILE)))
    .map((top) => {
      const reached = new Set([top]);
      for (const folder of reached)
        for (const inner of calledFolders(folder).flatMap((path) => byPath.get(path) ?? [])) reached.add(inner);
      return { path: top.path, folders: [...reached] };
    });
}

async function listMentions(tree: Tree, root: ProviderRoot, locks: Set<string>): Promise<ProviderMention[]> {
  const required = root.folders.flatMap(listRequirements);
  const file = posix.join(root.path, LOCK_FILE);
  const { blocks, problem } = locks.has(file)
    ? parseFile(tree, await loadHclParser(), file)
    : { blocks: [], problem: undefined };
  const locked = blocks.flatMap((block) => readLockEntry(block, readText(tree, file) ?? "", root, required));
  const fault = problem ?? root.folders.flatMap(({ problems }) => problems)[0];
  // A provider moved alone would break the lock, or a constraint that could not be read.
  const unread = fault && skipAs("unreadable", `${fault.file} may pin it too, and cannot be read: ${fault.message}`);
  return [...required, ...locked].map((mention) => ({
    ...mention,
    // The lock tells whether Terraform's registry or OpenTofu's is in use.
    host: mention.host ?? locked.find(({ name }) => name === mention.name)?.host,
    version: unread ?? mention.version,
  }));
}

export async function findProviderPins(
  tree: Tree,
  paths: string[],
  folders: Folder[],
  clusterOf: ClusterOf,
): Promise<(Pin | Skip)[]> {
  const locks = new Set(paths.filter((path) => posix.basename(path) === LOCK_FILE));
  const mentions = await Promise.all(
    listRoots(folders, locks).map(async (root) =>
      (await listMentions(tree, root, locks)).map((mention) => ({ ...mention, root: root.path })),
    ),
  );
  const byPlace = groupBy(mentions.flat(), ({ at }) => `${at.file}:${at.line}:${at.column}`);
  return [...byPlace.values()].map((same) => {
    const { name, at, user, version } = same.find((one) => isUnmovable(one.version)) ?? same[0];
    const { file, line } = at;
    const roots = same.map(({ root }) => root);
    const place = { type: "provider" as const, name, cluster: clusterOf(file), file, line, users: [user], roots };
    if (isUnmovable(version)) return { ...place, ...version, isTemporary: version.code === "unreadable" };
    const repository = same.find(({ host }) => host)?.host ?? DEFAULT_HOST;
    return { ...place, ...version, source: { type: "provider", repository, name }, clusters: [] };
  });
}
