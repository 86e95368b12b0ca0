import { count, formatLocated, printable, type Paint } from "../../base/terminal";
import { groupBy, unique } from "../../base/data";
import { mergeFindings } from "../../judge/step/findings";
import type { CheckResult, Finding, PlacementRow } from "../../judge/findings/findings";

/** Clusters are named in the message if there are several. */
export function mergedFindings({ findings, clusters }: CheckResult): Finding[] {
  return mergeFindings(findings).map((finding) => {
    const { cluster, message } = finding;
    return { ...finding, message: clusters.length > 1 && cluster ? `${cluster}: ${message}` : message };
  });
}

function table(result: CheckResult, { cluster, names }: CheckResult["nodeSets"][number], paint: Paint): string[] {
  const rows = result.placement.filter((row) => row.cluster === cluster);
  if (rows.length === 0 || names.length === 0) return [];
  const columns = names.map((id) => {
    const [kind, ...name] = printable(id).split("/");
    const heading = [kind === "nodePool" ? "pool" : "group", name.join("/")];
    return { id, heading, width: Math.max(...heading.map((text) => text.length)) };
  });
  const first = Math.max(...rows.map(({ workload }) => workload.length));
  const line = (label: string, cells: string[]): string => `  ${[label.padEnd(first), ...cells].join("  ")}`.trimEnd();
  const heading = (row: number): string[] => columns.map((column) => (column.heading[row] ?? "").padEnd(column.width));
  const marks = ({ runsOn, partly, undecided }: PlacementRow): string[] =>
    columns.map(({ id, width }) => {
      const mark = partly?.includes(id) ? "some" : runsOn.includes(id) ? "yes" : undecided?.includes(id) ? "?" : "-";
      return paint(runsOn.includes(id) ? "green" : "dim", mark) + " ".repeat(width - mark.length);
    });
  const lines = [
    paint("bold", `Placement in ${printable(cluster)}`),
    paint("dim", line("", heading(0))),
    line("", heading(1)),
    ...rows.map((row) => line(printable(row.workload), marks(row))),
  ];
  return [lines.join("\n")];
}

function notChecked({ skipped }: CheckResult, paint: Paint): string[] {
  if (skipped.length === 0) return [];
  const countCode = (wanted: string): number => skipped.filter(({ code }) => code === wanted).length;
  const [offline, cel] = [countCode("offline"), countCode("crd-rule")];
  const specific = skipped.filter(({ code }) => code !== "offline" && code !== "crd-rule");
  const lines = [
    ...[...groupBy(specific, ({ reason }) => reason)].map(([reason, same]) => {
      const names = unique(same.map(({ name }) => name));
      return `  ${printable(`${names.join(", ")}: ${reason}`).replaceAll("\n", "\n    ")}`;
    }),
    ...(offline > 0 ? [`  ${count(offline, "rule")}: --offline reads no chart (--json lists them)`] : []),
    ...(cel > 0 ? ["  some CEL rules and patterns of CRDs, which are left to the API server (--json lists them)"] : []),
  ];
  return [[paint("bold", "Not checked"), ...lines].join("\n")];
}

function summary(result: CheckResult, findings: Finding[], paint: Paint): string {
  const errors = findings.filter(({ severity }) => severity === "error").length;
  const found = `${count(errors, "error")} and ${count(findings.length - errors, "warning")}`;
  const line = `${findings.length > 0 ? found : "No findings"} in ${count(result.clusters.length, "cluster")}.`;
  const caveat = result.downloadFailed ? " A download failed, so some charts were not checked." : "";
  return paint(errors > 0 || caveat ? "red" : findings.length > 0 ? "yellow" : "green", line + caveat);
}

/** `sourceOf` gives a file's text, for the excerpt under a finding. */
export function checkText(result: CheckResult, paint: Paint, sourceOf: (file: string) => string | undefined): string {
  const findings = mergedFindings(result);
  const shown = findings.map((finding) => {
    const message = finding.message.replace(/\n|$/, (end) => ` [${finding.rule}]${end}`).replaceAll("\n", "\n  ");
    return formatLocated({ ...finding, message }, finding.severity, paint, sourceOf(finding.file));
  });
  const tables = result.nodeSets.flatMap((columns) => table(result, columns, paint));
  return [summary(result, findings, paint), ...shown, ...notChecked(result, paint), ...tables].join("\n\n");
}
