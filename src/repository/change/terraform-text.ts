// The edits to Terraform that no block's arguments show: locals, variables, lock files and the files that it reads.
import { posix } from "node:path";
import { groupBy, unique } from "../../base/data";
import { startOf, type Position } from "../../base/located";
import { isBelow, readText, type Tree } from "../../base/tree";
import { isCredential } from "../flux/credentials";
import { createOriginTracer, fingerprintExpression, nameOrigin } from "../terraform";
import type { Attribute, Block, Body, Folder, Origins } from "../terraform";
import { pairsOf, type Pair } from "./pairs";

/** A value as it is written. */
export interface WrittenValue {
  address: string;
  attribute: Attribute;
  /** The local or variable that it sets, as `nameOrigin` gives it. */
  origin?: string;
  isSecret: boolean;
}

export interface TextChange {
  address: string;
  at: Position;
  from: string | undefined;
  to: string | undefined;
  isSecret: boolean;
  /** Set where the change shows in every argument that is made from it. */
  origin?: string | undefined;
}

/** A value is secret when Terraform says so, or when a local or variable that it is made from is named as one. */
export function hasSecretOrigin({ isSensitive, keys }: Origins): boolean {
  return isSensitive || [...keys].some((key) => isCredential("value", [key]));
}

/** Every attribute of a body and of the blocks in it. */
export function flattenBody({ attributes, blocks }: Body, above: string[] = []): WrittenValue[] {
  const own = [...attributes].map(([name, attribute]) => ({
    address: [...above, name].join("."),
    attribute,
    isSecret: isCredential("value", [...above, name]),
  }));
  const nested = [...groupBy(blocks, ({ type, labels }) => [type, ...labels].join("."))].flatMap(([name, same]) =>
    same.flatMap((block, index) => flattenBody(block, [...above, index > 0 ? `${name}[${index}]` : name])),
  );
  return [...own, ...nested];
}

function isSecretVariable(folder: Folder | undefined, name: string): boolean {
  const declared = folder?.blocks.find(({ type, labels }) => type === "variable" && labels[0] === name);
  // Of a variable that no module here declares, nothing says that it may be shown.
  if (!folder || !declared) return true;
  return isCredential("value", [name]) || createOriginTracer(folder, () => undefined)(declared, []).isSensitive;
}

/** The locals of a module, and the settings of its variables. */
export function listDeclarations(folder: Folder): WrittenValue[] {
  const trace = createOriginTracer(folder, () => undefined);
  const listLocals = (block: Block): WrittenValue[] =>
    flattenBody(block, ["local"]).map((value) => ({
      ...value,
      origin: nameOrigin(folder.path, value.address),
      isSecret: value.isSecret || hasSecretOrigin(trace(block, [value.address.slice("local.".length)])),
    }));
  const listSettings = (block: Block, name: string): WrittenValue[] =>
    flattenBody(block, ["var", name]).map((value) =>
      value.address === `var.${name}.default`
        ? { ...value, origin: nameOrigin(folder.path, `var.${name}`), isSecret: isSecretVariable(folder, name) }
        : { ...value, isSecret: false },
    );
  return folder.blocks.flatMap((block) => {
    if (block.type === "variable") return listSettings(block, block.labels[0] ?? "");
    return block.type === "locals" ? listLocals(block) : [];
  });
}

/** What a `.tfvars` file sets for the module in `folder`. */
export function listAssignments({ attributes }: Body, folder: Folder | undefined): WrittenValue[] {
  return [...attributes].map(([name, attribute]) => ({
    address: `var.${name}`,
    attribute,
    origin: folder && nameOrigin(folder.path, `var.${name}`),
    isSecret: isSecretVariable(folder, name),
  }));
}

export function compareWritten([before = [], after = []]: Pair<WrittenValue[]>): TextChange[] {
  const fingerprint = (one: WrittenValue | undefined): unknown => one && fingerprintExpression(one.attribute.value);
  const show = (one: WrittenValue | undefined): string | undefined =>
    one && (one.attribute.quoted?.value ?? one.attribute.written);
  return pairsOf(before, after, ({ address }) => address).flatMap(([old, now]) => {
    const value = now ?? old;
    if (!value || fingerprint(old) === fingerprint(now)) return [];
    const { address, attribute, origin } = value;
    const isSecret = [old, now].some((one) => one?.isSecret);
    return [{ address, at: attribute.at, from: show(old), to: show(now), isSecret, origin }];
  });
}

const FILE_CALL =
  /\b(templatefile|file(?:base64)?(?:md5|sha\d+)?|fileexists|fileset)\(\s*(?:"((?:\$\{[^}]*\}|[^"])*)")?/g;
const NEVER_AN_INPUT = /\.(tf|tofu|tfvars|hcl|md|tfstate|backup)$/;

/** Tells the files that a call's path may stand for. A path that is not written in place may be any in the module. */
function matchPath(folder: string, call: string, written: string | undefined): (path: string) => boolean {
  const relative = written?.replace(/^\$\{path\.(?:module|root|cwd)\}\/?/, "");
  if (relative === undefined || relative.startsWith("${"))
    return (path) => isBelow(path, folder) && !NEVER_AN_INPUT.test(path) && !/(^|\/)\./.test(path);
  const parts = posix.join(folder, relative).split(/\$\{[^}]*\}/);
  const pattern = parts.map((part) => part.replace(/[^\w/]/g, "\\$&")).join(".*");
  const wanted = new RegExp(`^${pattern}${call === "fileset" ? "" : "$"}`);
  return (path) => wanted.test(path);
}

/** The changed files that a module reads with `file`, `templatefile` and the like. */
export function compareReadFiles(folder: Folder, trees: Tree[], isChanged: (path: string) => boolean): TextChange[] {
  const countLines = (tree: Tree | undefined, path: string): string | undefined => {
    const text = tree && readText(tree, path);
    return text === undefined ? undefined : `(${text.trimEnd().split("\n").length} lines)`;
  };
  return flattenBody({ attributes: new Map(), blocks: folder.blocks }).flatMap(({ address, attribute }) =>
    [...attribute.written.matchAll(FILE_CALL)].flatMap(([, call = "", written]) =>
      unique(trees.flatMap((tree) => tree.paths()))
        .filter(matchPath(folder.path, call, written))
        .filter(isChanged)
        .map((path) => {
          const [from, to] = [countLines(trees[0], path), countLines(trees[1], path)];
          return {
            address: address.replace(/^resource\./, "").replace(/^locals(\[\d+\])?\./, "local."),
            at: startOf(path),
            from: from && `${path} ${from}`,
            to: to && `${path} ${from ? to.replace(")", ", edited)") : to}`,
            isSecret: false,
          };
        }),
    ),
  );
}
