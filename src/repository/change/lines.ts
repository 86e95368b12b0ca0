// The lines of a report, in the form of a unified diff. The terminal colours them, and Markdown fences them.
import { structuredPatch } from "diff";
import { stringify, type Pair } from "yaml";
import { byText, type Data, type DataMap } from "../../base/data";
import { summarizeCrd } from "./crds";
import type { CrdChange, DefaultChange, ObjectChange, ReleaseDiff } from "./model";
import { verbOf } from "./objects";

const FIRST = ["apiVersion", "kind", "name", "namespace", "metadata"];

function inOrder(a: Pair, b: Pair): number {
  const [left, right] = [String(a.key), String(b.key)];
  const rank = (key: string): number => (FIRST.includes(key) ? FIRST.indexOf(key) : FIRST.length);
  return rank(left) - rank(right) || byText(left, right);
}

const yamlOf = (value: DataMap): string =>
  stringify(value, { sortMapEntries: inOrder, lineWidth: 0, aliasDuplicateObjects: false });

const linesOf = (text: string): string[] => text.replace(/\n$/, "").split("\n");
const indentOf = (line: string): number => line.search(/[^ -]|$/);

/** The keys above a line, since a rendered object has no line numbers that a reader could look up. */
function pathTo(lines: string[], index: number): string {
  const keys: string[] = [];
  let depth = indentOf(lines[index] ?? "");
  for (let above = index - 1; above >= 0 && depth > 0; above--) {
    const line = lines[above] ?? "";
    if (line.trim() === "" || indentOf(line) >= depth) continue;
    depth = indentOf(line);
    keys.unshift(line.slice(depth).replace(/:(?: .*)?$/, ""));
  }
  return keys.join(".");
}

/** Finding the shortest diff is quadratic in its length. */
const LONGEST_EDIT = 4000;

function hunksOf(before: string, after: string): string[] {
  const patch = structuredPatch("", "", before, after, "", "", { context: 3, maxEditLength: LONGEST_EDIT });
  if (!patch) return [`! more than ${LONGEST_EDIT} lines differ`];
  if (patch.hunks.length === 0) return ["! only hidden data differs"];
  const [old, now] = [linesOf(before), linesOf(after)];
  return patch.hunks.flatMap(({ lines, oldStart, newStart }) => {
    const offset = lines.findIndex((line) => !line.startsWith(" "));
    const path = lines[offset]?.startsWith("-")
      ? pathTo(old, oldStart - 1 + offset)
      : pathTo(now, newStart - 1 + offset);
    return [`@@ ${path || "top level"} @@`, ...lines.map((line) => `${line.charAt(0)} ${line.slice(1)}`)];
  });
}

export const SIGNS = { added: "+", removed: "-", changed: "~" } as const;

/** What to show below an object's name. A removed object needs nothing more. */
export function objectLines(change: ObjectChange | CrdChange): string[] {
  if (change.held === undefined) return describeContent(change);
  return change.after
    ? [`! not applied yet: ${change.held}`, ...describeContent(change)]
    : [`! it stays on the cluster: ${change.held}`];
}

function describeContent(change: ObjectChange | CrdChange): string[] {
  const { kind, before, after } = change;
  if (kind === "CustomResourceDefinition") {
    const { summary, breaking } = "summary" in change ? change : summarizeCrd(before, after);
    const warning = breaking && after ? ["! existing objects may lose fields or stop being valid"] : [];
    return [...summary.map((line) => `${breaking && !after ? "!" : " "} ${line}`), ...warning];
  }
  if (!after) return kind === "NodePool" ? ["! if Flux prunes it, Karpenter terminates its nodes"] : [];
  return before ? hunksOf(yamlOf(before), yamlOf(after)) : linesOf(yamlOf(after)).map((line) => `+ ${line}`);
}

const LONGEST_VALUE = 200;

const listEntries = (value: Data | undefined): string[] =>
  Array.isArray(value) ? value.map((item) => yamlOf({ item })).sort(byText) : [];

const isReordered = (before: Data | undefined, after: Data | undefined): boolean =>
  Array.isArray(before) && Array.isArray(after) && listEntries(before).join() === listEntries(after).join();

function summarizeDefault(before: Data | undefined, after: Data | undefined): string {
  if (!Array.isArray(before) || !Array.isArray(after)) return "another value";
  const [old, now] = [listEntries(before), listEntries(after)];
  const [added, removed] = [now.filter((one) => !old.includes(one)), old.filter((one) => !now.includes(one))];
  return `${added.length} added and ${removed.length} removed, of ${after.length} entries`;
}

function defaultLines({ key, before, after, overridden }: DefaultChange): string[] {
  const mark = overridden ? "  # overridden in your values" : "";
  const [old, now] = [before, after].map((value) => (value === undefined ? "" : JSON.stringify(value)));
  if (isReordered(before, after)) return [`~ ${key}: the same entries in another order${mark}`];
  if (overridden && old && now && old.length + now.length <= LONGEST_VALUE) return [`~ ${key}: ${old} → ${now}${mark}`];
  if ((old?.length ?? 0) + (now?.length ?? 0) <= LONGEST_VALUE) {
    return [...(old ? [`- ${key}: ${old}${now ? "" : mark}`] : []), ...(now ? [`+ ${key}: ${now}${mark}`] : [])];
  }
  if (overridden && old && now) return [`~ ${key}: ${summarizeDefault(before, after)}${mark}`];
  if (overridden) return [`${now ? "+" : "-"} ${key}${mark}`];
  const writeEntry = (value: Data | undefined): string => (value === undefined ? "" : yamlOf({ [key]: value }));
  const [, ...lines] = hunksOf(writeEntry(before), writeEntry(after));
  return [`@@ ${key} @@${mark}`, ...lines];
}

/** Those that the user overrides come first, then what was removed or changed. One entry for each key. */
export function defaultsLines(changes: DefaultChange[]): string[][] {
  const rank = (change: DefaultChange): number =>
    change.overridden ? 0 : ["removed", "changed", "added"].indexOf(verbOf(change)) + 1;
  return changes.toSorted((a, b) => rank(a) - rank(b)).map(defaultLines);
}

export function versionsOf({ chart, from, to }: ReleaseDiff): string {
  if (from === null || to === null) return `${chart} ${from ?? to}, ${from === null ? "new" : "removed"}`;
  return from === to ? `${chart} ${to}` : `${chart} ${from} → ${to}`;
}
