import { groupBy } from "../../base/data";
import { formatLocated, printable, type Paint } from "../../base/terminal";
import type { ChangeReview } from "../../judge/review";
import { mergeFindings } from "../../judge/step/findings";
import { tally } from "./document";
import { describeTotals, groupImages, listAlarms, shortenSides } from "./summary";
import { defaultsLines, objectLines, SIGNS, versionsOf } from "../../repository/change/lines";
import type { ObjectChange } from "../../repository/change/model";
import { verbOf } from "../../repository/change/objects";

const COLOURS: Record<string, Parameters<Paint>[0]> = {
  "+": "green",
  "-": "red",
  "~": "yellow",
  "!": "yellow",
  "@": "cyan",
};

function listVerdict(diff: ChangeReview, paint: Paint): string[][] {
  const putUnder = (title: string, lines: string[]): string[][] =>
    lines.length > 0 ? [[paint("bold", printable(title)), ...lines.map((line) => line.replace(/^/gm, "  "))]] : [];
  const alarms = listAlarms(diff).map(({ level, text }) => paint(level === "error" ? "red" : "yellow", text));
  const risks = mergeFindings(diff.risks).map((risk) => {
    const message = `${risk.cluster && `${risk.cluster}: `}${risk.message} [${risk.rule}]`;
    return formatLocated({ ...risk, message }, risk.severity, paint);
  });
  const terraform = diff.terraform.flatMap((row) => [
    printable(`${row.effect}: ${row.address}: ${shortenSides(row).join(" → ")}`),
    paint("dim", printable(`  ${row.file}:${row.line}${row.loss ? ` ${row.loss}` : ""}`)),
  ]);
  const images = groupImages(diff.images).map(({ move, users }) => printable(`${move}\n  ${users.join(", ")}`));
  const gaps = [...groupBy(diff.skipped, ({ reason }) => reason)].map(([reason, same]) =>
    printable(`${same.map(({ name }) => name).join("\n")}\n  ${reason}`),
  );
  return [
    [...alarms, describeTotals(diff)],
    ...putUnder("Risks", risks),
    ...putUnder("Terraform", terraform),
    ...putUnder("Images", images),
    ...putUnder("Not compared", gaps),
  ];
}

export function diffText(diff: ChangeReview, paint: Paint): string {
  function signed(indent: string, line: string): string {
    const colour = COLOURS[line.charAt(0)];
    return (indent + (colour ? paint(colour, printable(line)) : printable(line))).trimEnd();
  }
  const heading = (text: string): string => paint("bold", printable(text));
  const listed = (changes: ObjectChange[]): string[] =>
    changes.flatMap((change) => [
      signed("    ", `${change.held && !change.after ? "=" : SIGNS[verbOf(change)]} ${change.id}`),
      ...objectLines(change).map((line) => signed("        ", line)),
    ]);
  const part = (title: string, changes: Parameters<typeof tally>[0], lines: string[]): string[] =>
    changes.length > 0 ? [`  ${title}: ${tally(changes)}`, ...lines] : [];

  const sections = [
    ...diff.clusters.map(({ cluster, objects }) => [
      heading(`${cluster}: objects that Flux applies`),
      ...part("Objects", objects, listed(objects)),
    ]),
    ...diff.releases.map((release) => {
      const { cluster, namespace, name, objects, crds, defaults, held } = release;
      const values = defaultsLines(defaults).flatMap((lines) => lines.map((line) => signed("    ", line)));
      return [
        heading(`${cluster}: release ${namespace}/${name} (${versionsOf(release)})`),
        ...(held ? [signed("  ", `! not applied yet: ${held}`)] : []),
        ...(objects.length > 0 ? part("Objects", objects, listed(objects)) : ["  No object changes."]),
        ...part("CRDs", crds, listed(crds)),
        ...part("Default values", defaults, values),
      ];
    }),
  ];
  return [...listVerdict(diff, paint), ...sections].map((lines) => lines.join("\n")).join("\n\n");
}
