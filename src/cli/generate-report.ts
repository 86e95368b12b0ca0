// How `init` and `generate` print their result.
import type { Context, ExitCode } from "./context";
import { count, formatLocated, printable, type Paint } from "../base/terminal";
import { isState, STATE_FOLDER } from "../model/layout/paths";
import type { Action, Conflict, GenerateResult } from "../commands/generate/result";
import { groupBy } from "../base/data";

const COLOURS: Record<Action, Parameters<Paint>[0]> = {
  create: "green",
  update: "yellow",
  merge: "cyan",
  keep: "dim",
  delete: "red",
  conflict: "red",
};

const MOST_LINES = 20;
const MOST_CLASHES = 5;

function side(title: string, sign: string, lines: string[], paint: (text: string) => string): string[] {
  const shown = lines.slice(0, MOST_LINES).map((line) => paint(`    ${sign} ${printable(line)}`));
  const rest = lines.length > MOST_LINES ? [`    … and ${count(lines.length - MOST_LINES, "more line")}`] : [];
  return [`  ${title}:${lines.length === 0 ? " (no lines)" : ""}`, ...shown, ...rest];
}

function bothSides({ yours, generated }: Conflict, paint: Paint): string[] {
  if (yours.length + generated.length === 0) return [];
  return [
    ...side("yours", "-", yours, (text) => paint("red", text)),
    ...side("generated", "+", generated, (text) => paint("green", text)),
  ];
}

function conflictLines(conflicts: Conflict[], paint: Paint): string[] {
  const byFile = groupBy(conflicts, ({ file }) => file);
  return [...byFile.values()].flatMap((own) => [
    "",
    ...own
      .slice(0, MOST_CLASHES)
      .flatMap((conflict) => [
        formatLocated({ ...conflict, message: `conflict: ${conflict.message}`, fix: "" }, "error", paint),
        ...bothSides(conflict, paint),
      ]),
    ...(own.length > MOST_CLASHES ? [`  … and ${count(own.length - MOST_CLASHES, "more place")} in this file`] : []),
    `  ${own[0].fix}`,
  ]);
}

function diffLines(diff: string, paint: Paint): string[] {
  const lines = diff ? ["", ...printable(diff).replace(/\n$/, "").split("\n")] : [];
  return lines.map((line) => {
    if (/^(---|\+\+\+) (a\/|b\/|\/dev\/null)/.test(line)) return paint("bold", line);
    const colour = ({ "+": "green", "-": "red", "@": "cyan" } as const)[line.charAt(0)];
    return colour ? paint(colour, line) : line;
  });
}

function summary({ outcome, files, conflicts, unapplied }: GenerateResult): string {
  const changed = files.filter(({ path, action }) => action !== "keep" && !isState(path)).length;
  const kept = files.filter(({ action }) => action === "keep").length;
  const edits = kept > 0 ? ` Left as you have them: ${count(kept, "file")}.` : "";
  const what = changed > 0 ? count(changed, "file") : `only ${STATE_FOLDER}/`;
  const conflicted = new Set(conflicts.map(({ file }) => file)).size;
  const lost =
    unapplied.length > 0
      ? ` ${count(unapplied.length, "change")} of the config reached no file; see the warnings.`
      : "";
  const stale = files.some(({ action }) => action !== "keep");
  return {
    written: `Changed ${what}.${edits}${lost}`,
    unchanged: lost ? `No file changed.${lost}` : `Everything is up to date.${edits}`,
    planned: `Would change ${what}. Nothing was written.${lost}`,
    drift: `Out of date:${stale ? ` \`gitops-init generate\` would change ${what}.` : ""}${lost}`,
    conflict: `Nothing was written, because of conflicts in ${count(conflicted, "file")}.`,
    refused: "Nothing was written. If you mean this, or have applied nothing yet, run it again with --allow-destroy.",
  }[outcome];
}

function describe(result: GenerateResult, paint: Paint): string {
  const { outcome, files, versions, destroys, conflicts, diff = "" } = result;
  const row = (action: Action, text: string): string => `${paint(COLOURS[action], action.padEnd(8))} ${text}`;
  const stopped = outcome === "conflict" || outcome === "refused";
  const listed = files.filter(({ action }) => (stopped ? action === "conflict" : action !== "keep"));
  const state = listed.filter(({ path }) => isState(path));
  const stateAction = state.every(({ action }) => action === "create") ? "create" : "update";
  const lines = [
    ...listed.filter(({ path }) => !isState(path)).map(({ path, action }) => row(action, printable(path))),
    ...(state.length > 0 ? [row(stateAction, `${STATE_FOLDER}/ (${count(state.length, "file")})`)] : []),
    ...diffLines(diff, paint),
    ...(versions.length > 0 ? ["", "Versions that the config sets:"] : []),
    ...versions.map(({ cluster, name, from, to }) => `  ${cluster}: ${name} ${from} -> ${to}`),
    ...conflictLines(conflicts, paint),
    ...(destroys.length > 0 ? ["", paint("red", "Once applied, this change destroys:")] : []),
    ...destroys.map(({ cluster, what }) => printable(`  ${cluster}: ${what}`)),
    "",
    summary(result),
  ];
  return lines.join("\n").trimStart();
}

/** `extra` adds fields to the JSON document and text after ours. */
export function reportGeneration(
  context: Context,
  result: GenerateResult,
  extra: { document?: object; text?: string } = {},
): ExitCode {
  context.faults("warning", result.warnings);
  context.result({ ...result, ...extra.document }, () =>
    [describe(result, context.paint), ...(extra.text ? [extra.text] : [])].join("\n\n"),
  );
  return ["written", "unchanged", "planned"].includes(result.outcome) ? 0 : 1;
}
