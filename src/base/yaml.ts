import { Composer, isAlias, isMap, isScalar, isSeq, Lexer, Parser } from "yaml";
import type { CST, Document, Node, Scalar, YAMLError, YAMLMap } from "yaml";
import { InputError, located, refusal, type Located, type Position } from "./located";
import { isDataMap, put, type Data, type DataMap, type KeyPath } from "./data";
import { withLineFeeds } from "./encoding";
import { countLines } from "./line-starts";
import { lazy } from "./once";
import { checkSize, MANIFEST_LIMITS, type YamlLimits } from "./yaml-limits";
import { parseLeniently } from "./yaml-mend";

/** The node that a path leads to. */
export interface Found {
  node: Node | undefined;
  key: Node | undefined;
  /** The way there passed an alias or a merge key, so the text is written somewhere else. */
  aliased: boolean;
  /** The node, or one around it, is the target of some alias: editing it changes other places too. */
  shared: boolean;
}

/** A scalar that is not null, and its range with any quotes or block header. */
export interface ScalarSource {
  /** As it was typed, so that `1.30` is never 1.3. */
  text: string;
  start: number;
  end: number;
  style: "plain" | "quoted" | "block";
}

export interface YamlDocument {
  file: string;
  /** With aliases and merge keys expanded. Keys are as typed. */
  value: Data;
  find(path: KeyPath): Found | undefined;
  /** Where the value at `path` is, or the nearest thing around it that exists. A block is found at its key. */
  at(path: KeyPath): Position;
  keyAt(path: KeyPath): Position;
  scalarAt(path: KeyPath): ScalarSource | undefined;
  /** The text of the scalar at `path`. */
  sourceAt(path: KeyPath): string | undefined;
}

/** Reads every document of a file. Throws an InputError that names each fault. */
export function parseYaml(file: string, text: string, limits: YamlLimits = MANIFEST_LIMITS): YamlDocument[] {
  checkSize(file, text.length, limits);
  const unix = withLineFeeds(text);
  const lines = lazy(() => countLines(unix));
  const source: YamlSource = {
    file,
    text: unix,
    limits,
    position(offset) {
      const { line, col } = lines().linePos(offset);
      return { file, line: Math.max(line, 1), column: Math.max(col, 1) };
    },
  };
  const parse = (one: string): Document.Parsed[] => compose({ ...source, text: one });
  const documents = limits.lenient ? parseLeniently(unix, parse) : parse(unix);
  const [error] = documents.flatMap((document) => document.errors);
  if (error) throw new InputError([syntaxFault(source, error)]);
  return documents.map((document) => wrap(source, document));
}

function compose(source: YamlSource): Document.Parsed[] {
  // The library's own test for duplicate keys is quadratic; `expand` makes it instead.
  const composer = new Composer({ uniqueKeys: false, merge: false, logLevel: "silent" });
  return [...composer.compose(shallowTokens(source))];
}

interface YamlSource {
  file: string;
  text: string;
  limits: YamlLimits;
  position(offset: number): Position;
}

function tooDeep(source: YamlSource, offset: number): InputError {
  const message = `nesting is deeper than the limit of ${source.limits.depth} levels`;
  return refusal(message, "Flatten it.", source.position(offset));
}

/** Watches the depth while parsing, since composing a very deep document would overflow the stack. */
function* shallowTokens(source: YamlSource): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(source.text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > source.limits.depth + 3) throw tooDeep(source, parser.offset);
  }
  yield* parser.end();
}

/** The parser's own messages for these quote the text, which is often a password that starts with a sign. */
const UNQUOTED: Partial<Record<YAMLError["code"], string>> = {
  BAD_DIRECTIVE: "this directive is not known",
  BAD_DQ_ESCAPE: "a backslash in double quotes starts no known escape",
  BAD_SCALAR_START: "text without quotes cannot start with this sign",
  TAG_RESOLVE_FAILED: "this tag is not known, or does not fit its value",
};

/** Its other messages quote the text only after a colon. */
function describeSyntaxError({ code, message }: YAMLError): string {
  return UNQUOTED[code] ?? message.replace(/(?:(?<=\w): |\n)[^]*/, "");
}

function syntaxFault(source: YamlSource, error: YAMLError): Located {
  const at = source.position(error.pos[0]);
  const line = source.text.split("\n", at.line)[at.line - 1] ?? "";
  if (error.code === "TAB_AS_INDENT" || /^ *\t/.test(line)) {
    return located(at, "this line is indented with a tab, which YAML forbids", "Indent with spaces.");
  }
  if (/[“”‘’]/.test(line)) return located(at, "this line has curly quotes", `Retype them as straight quotes (").`);
  if (line.includes("\u00a0")) return located(at, "this line has a no-break space", "Retype it as a plain space.");
  if (line.startsWith("```")) return located(at, "this line is a Markdown code fence", "Remove both fences.");
  const fix = "Check the indentation here and on the line above, and quote text that holds ': ' or starts with a sign.";
  return located(at, `not valid YAML: ${describeSyntaxError(error)}`, fix);
}

const isMergeKey = (key: unknown): boolean => isScalar(key) && key.value === "<<" && key.type === "PLAIN";

const typed = (scalar: Scalar): string => (typeof scalar.value === "string" ? scalar.value : (scalar.source ?? ""));

/** Builds plain data in one pass, bounding depth and alias expansion, and notes what each alias points at. */
function expand(source: YamlSource, root: unknown, targets: Map<Node, Node>): Data {
  const anchors = new Map<string, Node>();
  const faults: Located[] = [];
  const offsetOf = (node: Node): number => node.range?.[0] ?? 0;
  const at = (node: Node): Position => source.position(offsetOf(node));
  let budget = source.limits.aliased;

  function visit(node: unknown, depth: number, via: Node | undefined): Data {
    if (via && --budget < 0) {
      const message = `aliases expand to more than the limit of ${source.limits.aliased} values`;
      throw refusal(message, "Use fewer nested aliases.", at(via));
    }
    if (isAlias(node)) {
      const target = via ? targets.get(node) : anchors.get(node.source);
      if (!target)
        throw refusal(
          "no anchor comes before this alias",
          "Define it first, or quote text that starts with *.",
          at(node),
        );
      targets.set(node, target);
      return visit(target, depth, via ?? node);
    }
    if (!isScalar(node) && !isSeq(node) && !isMap(node)) return null;
    if (node.anchor && !via) anchors.set(node.anchor, node);
    if (isScalar(node)) {
      const { value } = node;
      return value === null || typeof value === "boolean" || typeof value === "number" ? value : typed(node);
    }
    if (depth >= source.limits.depth) throw tooDeep(source, offsetOf(via ?? node));
    return isSeq(node) ? node.items.map((item) => visit(item, depth + 1, via)) : visitMap(node, depth + 1, via);
  }

  function visitMap(node: YAMLMap, depth: number, via: Node | undefined): DataMap {
    const map: DataMap = {};
    const own = new Map<string, Node>();
    for (const { key, value } of node.items) {
      if (isMergeKey(key)) {
        for (const other of [visit(value, depth, via)].flat()) {
          if (!isDataMap(other)) throw refusal("<< must merge a map", "Point it at a map's anchor.", at(key as Node));
          for (const [name, item] of Object.entries(other)) if (!Object.hasOwn(map, name)) put(map, name, item);
        }
        continue;
      }
      visit(key, depth, via);
      const scalar = isAlias(key) ? targets.get(key) : key;
      if (!isScalar(scalar)) {
        throw refusal("a key must be plain text", "Quote the value if it is meant to start with { or [.", at(node));
      }
      const name = typed(scalar);
      const first = own.get(name);
      if (first && !via && faults.length < 100) {
        const message = `duplicate key "${name}", first set on line ${at(first).line}`;
        faults.push(located(at(key as Node), message, "Keep one of the two."));
      }
      own.set(name, first ?? (key as Node));
      put(map, name, visit(value, depth, via));
    }
    return map;
  }

  const value = visit(root, 0, undefined);
  if (faults.length > 0) throw new InputError(faults);
  return value;
}

function wrap(source: YamlSource, document: Document.Parsed): YamlDocument {
  const targets = new Map<Node, Node>();
  const value = expand(source, document.contents, targets);
  const anchored = new Set(targets.values());

  function enter(from: Found, key: unknown, raw: unknown): Found {
    const node = isAlias(raw) ? targets.get(raw) : ((raw ?? undefined) as Node | undefined);
    const shared = from.shared || (node !== undefined && anchored.has(node));
    return { node, key: key as Node | undefined, aliased: from.aliased || isAlias(raw), shared };
  }

  function child(from: Found, name: string | number): Found | undefined {
    const { node } = from;
    if (isSeq(node))
      return typeof name === "number" && name in node.items ? enter(from, undefined, node.items[name]) : undefined;
    if (!isMap(node)) return undefined;
    const merged: Found[] = [];
    for (const pair of node.items) {
      const key = isAlias(pair.key) ? targets.get(pair.key) : pair.key;
      if (isMergeKey(key)) merged.push(enter(from, undefined, pair.value));
      else if (isScalar(key) && typed(key) === String(name)) return enter(from, pair.key, pair.value);
    }
    const maps = merged.flatMap((one) => (isSeq(one.node) ? one.node.items.map((n) => enter(one, undefined, n)) : one));
    for (const map of maps) {
      const found = child(map, name);
      if (found) return found;
    }
    return undefined;
  }

  function walk(path: KeyPath): { found: Found; whole: boolean } {
    let found: Found = { node: document.contents ?? undefined, key: undefined, aliased: false, shared: false };
    for (const name of path) {
      const next = child(found, name);
      if (!next) return { found, whole: false };
      found = next;
    }
    return { found, whole: true };
  }

  const start = (node: Node | undefined): Position => source.position(node?.range?.[0] ?? document.range[0]);
  const find = (path: KeyPath): Found | undefined => {
    const { found, whole } = walk(path);
    return whole ? found : undefined;
  };
  const scalarAt = (path: KeyPath): ScalarSource | undefined => {
    const node = find(path)?.node;
    if (!isScalar(node) || node.value === null || !node.range) return undefined;
    const style = node.type === "PLAIN" ? "plain" : node.type?.startsWith("BLOCK") ? "block" : "quoted";
    return { text: typed(node), start: node.range[0], end: node.range[1], style };
  };
  return {
    file: source.file,
    value,
    find,
    at(path) {
      const { found, whole } = walk(path);
      const inline = isScalar(found.node)
        ? found.node.range?.[0] !== found.node.range?.[1]
        : isSeq(found.node) && found.node.flow;
      return start(whole && inline ? found.node : (found.key ?? found.node));
    },
    keyAt(path) {
      const { found } = walk(path);
      return start(found.key ?? found.node);
    },
    scalarAt,
    sourceAt: (path) => scalarAt(path)?.text,
  };
}
