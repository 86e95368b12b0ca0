import { posix } from "node:path";
import type { Located, Position } from "../../base/located";
import type { KeyPath } from "../../base/data";
import { moduleCalls } from "./calls";
import { evaluate, newBudget, type Scope } from "./evaluate";
import type { Folder } from "./folders";
import { referenceOf, type Attribute, type Block, type Expression, type QuotedText } from "./syntax";
import {
  isMap,
  isSet,
  isUnknown,
  mapOf,
  numberOf,
  textOf,
  UNKNOWN,
  valueAt,
  type Value,
  formulaOf,
  unknownAs,
} from "./value";
import { asDeclared } from "./variables";
import { createOriginTracer, listExpressions, type Origins } from "./origins";
import { knownOutputs } from "./outputs";
import { listPieces, type Piece } from "./pieces";
import { memoize } from "../../base/once";
import { createQuoteTracer } from "./quoted";
import { unique } from "../../base/data";

/** One instance of a module call or a resource, ready to be asked for its arguments. */
export interface Instance {
  /** The block's name, which is its last label. */
  name: string;
  /** As Terraform writes it, such as `module.eks` or `aws_iam_role.pod["a"]`. */
  address: string;
  /** The address of the local module's call that it is in. Empty in the root. */
  caller: string;
  /** The names of the arguments and nested blocks that it has. */
  argumentNames: string[];
  /** `module`, the type of the resource, or for one of `others` the kind of block. */
  type: string;
  source: string | undefined;
  /** False when `count` or `for_each` is unknown, so that there may be any number of these. */
  certain: boolean;
  /** An argument, or a value inside one. Nested blocks are lists of maps. Undefined when unset or null. */
  get: (...path: KeyPath) => Exclude<Value, null> | undefined;
  /** Where that value is written, or the nearest thing around it. */
  at: (...path: KeyPath) => Position;
  /** The quoted string that gives that value, in place or through locals and variables. */
  quoted: (...path: KeyPath) => QuotedText | undefined;
  /** The locals and variables that the value is made from. */
  origins(...path: KeyPath): Origins;
  /** The texts and unknowns that an argument, or the nested blocks of that name, are put together from. */
  pieces(name: string): Piece[];
}

/** A folder that no other calls as a module, with the local modules that it calls. */
export interface RootModule {
  folder: string;
  /** That folder, and those of the local modules that it calls. */
  folders: string[];
  instances: Instance[];
  /** The blocks that create nothing: data sources, providers, outputs, `moved` and the `terraform` settings. */
  others: Instance[];
  problems: Located[];
}

const MAX_INSTANCES = 5000;

function localFolder(from: string, source: string | undefined): string | undefined {
  return source && /^\.\.?\//.test(source) ? posix.join(from, source, ".") : undefined;
}

/** The local modules that a folder calls. */
export function calledFolders(folder: Folder): string[] {
  return moduleCalls(folder).flatMap((call) => localFolder(call.folder, call.source?.value) ?? []);
}

export function evaluateRoot(folder: Folder, folderAt: (path: string) => Folder | undefined): RootModule {
  const root: RootModule = { folder: folder.path, folders: [], instances: [], others: [], problems: [] };
  const budget = newBudget();
  const visit = (here: Folder, caller: Instance | undefined, above: Folder[]): void => {
    root.problems.push(...here.problems.filter((problem) => !root.problems.includes(problem)));
    if (!root.folders.includes(here.path)) root.folders.push(here.path);
    const { created, others } = instancesOf(here, caller, budget);
    root.others.push(...others);
    for (const own of created) {
      const instance = { ...own, certain: own.certain && (caller?.certain ?? true) };
      if (root.instances.push(instance) > MAX_INSTANCES) return;
      const child = folderAt(localFolder(here.path, instance.source) ?? "");
      if (child && !above.includes(child)) visit(child, instance, [...above, child]);
    }
  };
  visit(folder, undefined, [folder]);
  return root;
}

function instancesOf(
  folder: Folder,
  caller: Instance | undefined,
  budget: Scope["budget"],
): Record<"created" | "others", Instance[]> {
  const ofType = (type: string): Block[] => folder.blocks.filter((block) => block.type === type);
  const named = (type: string, name: string): Block | undefined => ofType(type).find((one) => one.labels[0] === name);
  const locals = new Map(ofType("locals").flatMap((block) => [...block.attributes]));
  const resolved = new Map<string, Value>();
  const traceOrigins = createOriginTracer(folder, (name) => caller?.origins(name));
  const traceQuoted = createQuoteTracer(folder, caller);

  const scope: Scope = {
    budget,
    names: new Map(),
    resolve(root, name) {
      const key = `${root}.${name}`;
      if (!resolved.has(key)) {
        // Stands in while it is worked out, which ends a cycle.
        resolved.set(key, UNKNOWN);
        const value = lookUp(root, name);
        resolved.set(key, isUnknown(value) && value.failed ? UNKNOWN : value);
      }
      return resolved.get(key) ?? null;
    },
  };
  const valueOf = (expression: Expression | undefined): Value => (expression ? evaluate(expression, scope) : UNKNOWN);

  function lookUp(root: string, name: string): Value {
    if (root === "local") return valueOf(locals.get(name)?.value);
    if (root === "module") return knownOutputs(named("module", name), valueOf);
    const declared = root === "var" ? named("variable", name)?.attributes : undefined;
    if (!declared) return UNKNOWN;
    const given = caller ? caller.get(name) : undefined;
    const written = (caller ? undefined : folder.variables.get(name)) ?? declared.get("default")?.value;
    return asDeclared(given ?? valueOf(written), declared.get("type")?.value, scope);
  }

  function instantiate(block: Block): Instance[] {
    const { bindings, certain } = repetitionsOf(block, scope);
    return bindings.map((names): Instance => {
      const readArgument = memoize((name) => argumentOf(block, name, { ...scope, names }));
      return {
        name: block.labels.at(-1) ?? "",
        address: addressOf(block, names, caller),
        caller: caller?.address ?? "",
        argumentNames: namesIn(block),
        type: block.type === "resource" ? (block.labels[0] ?? "") : block.type,
        source: block.type === "module" ? block.attributes.get("source")?.quoted?.value : undefined,
        certain,
        get: (name, ...path) => valueAt(readArgument(String(name)), ...path),
        pieces: (name) => listExpressions(block, [name]).flatMap((one) => listPieces(one, { ...scope, names })),
        origins: (...path) => traceOrigins(block, path),
        quoted(name, ...path) {
          const quoted = traceQuoted(block, [String(name), ...path], textOf(valueAt(names.get("each"), "key")));
          return quoted?.value === valueAt(readArgument(String(name)), ...path) ? quoted : undefined;
        },
        at(name, ...path) {
          const attribute = block.attributes.get(String(name));
          return attribute ? (placeIn(attribute.value, path, locals, 16) ?? attribute.at) : block.at;
        },
      };
    });
  }

  const others = folder.blocks.filter(({ type }) => !["module", "resource", "locals", "variable"].includes(type));
  return {
    created: [...ofType("module"), ...ofType("resource")].flatMap(instantiate),
    others: others.flatMap(instantiate),
  };
}

function addressOf({ type, labels }: Block, names: Map<string, Value>, caller: Instance | undefined): string {
  const key = valueAt(names.get("each"), "key") ?? valueAt(names.get("count"), "index");
  const steps = [...(caller ? [caller.address] : []), ...(type === "resource" ? [] : [type]), ...labels];
  return steps.join(".") + (key === undefined ? "" : `[${formulaOf(key)}]`);
}

function namesIn({ attributes, blocks }: Block): string[] {
  return unique([
    ...attributes.keys(),
    ...blocks.map(({ type, labels }) => (type === "dynamic" ? (labels[0] ?? type) : type)),
  ]);
}

function repetitionsOf(block: Block, scope: Scope): { bindings: Map<string, Value>[]; certain: boolean } {
  const [count, each] = ["count", "for_each"].map((name) => argumentOf(block, name, scope));
  const bind = (name: string, values: Value[]): { bindings: Map<string, Value>[]; certain: boolean } => ({
    bindings: values.map((value) => new Map([[name, value]])),
    certain: true,
  });
  const copies = numberOf(count);
  if (copies !== undefined && copies <= MAX_INSTANCES) {
    return bind(
      "count",
      Array.from({ length: copies }, (_, index) => ({ index })),
    );
  }
  const items = Array.isArray(each) && isSet(each) ? mapOf(each.map((item) => [textOf(item) ?? "", item])) : each;
  if (isMap(items)) {
    return bind(
      "each",
      Object.entries(items).map(([key, value]) => ({ key, value })),
    );
  }
  return { bindings: [new Map<string, Value>()], certain: count === undefined && each === undefined };
}

function argumentOf(block: Block, name: string, scope: Scope): Value | undefined {
  const attribute = block.attributes.get(name);
  if (attribute) {
    const value = evaluate(attribute.value, scope);
    // What fails for us may work for Terraform, so its text must still tell one such value from another.
    return isUnknown(value) && value.failed ? unknownAs(attribute.written.replace(/\s+/g, " ")) : value;
  }
  const dynamic = block.blocks.filter(({ type, labels }) => type === "dynamic" && labels[0] === name);
  if (dynamic.length > 0) return unknownAs(`dynamic ${formulaOf(dynamic.map((inner) => bodyOf(inner, scope)))}`);
  const nested = block.blocks.filter(({ type }) => type === name);
  if (nested.length === 0) return undefined;
  return nested.map((inner) => bodyOf(inner, scope));
}

/** A nested block as a map. Its label, such as a backend's kind, is under the empty key. */
function bodyOf(block: Block, scope: Scope): Value {
  const entries = namesIn(block).map((name) => [name, argumentOf(block, name, scope) ?? null] as const);
  return mapOf([...block.labels.map((label) => ["", label] as const), ...entries]);
}

/** Follows a path through objects, tuples, locals and `merge` to the entry that sets it. */
function placeIn(
  expression: Expression | undefined,
  path: KeyPath,
  locals: Map<string, Attribute>,
  hops: number,
): Position | undefined {
  const [key, ...rest] = path;
  if (!expression || key === undefined || hops === 0) return undefined;
  if (expression.kind === "tuple") return placeIn(expression.items[Number(key)], rest, locals, hops);
  if (expression.kind === "object") {
    const entry = expression.entries.findLast((one) => one.key.kind === "literal" && one.key.value === key);
    return entry && (placeIn(entry.value, rest, locals, hops) ?? entry.at);
  }
  if (expression.kind === "call" && expression.name === "merge") {
    return expression.args.map((arg) => placeIn(arg, path, locals, hops >> 1)).findLast(Boolean);
  }
  const [root, name = "", ...inside] = referenceOf(expression) ?? [];
  return root === "local" ? placeIn(locals.get(name)?.value, [...inside, ...path], locals, hops - 1) : undefined;
}
