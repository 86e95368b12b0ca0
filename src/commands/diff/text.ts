import { count, printable, type Paint } from "../../base/terminal";
import { isEmpty, tally } from "./document";
import { defaultsLines, objectLines, SIGNS, versionsOf } from "../../repository/change/lines";
import type { ObjectChange, RepositoryDiff } from "../../repository/change/model";
import { verbOf } from "../../repository/change/objects";

const COLOURS: Record<string, Parameters<Paint>[0]> = {
  "+": "green",
  "-": "red",
  "~": "yellow",
  "!": "yellow",
  "@": "cyan",
};

export function diffText(diff: RepositoryDiff, paint: Paint): string {
  function signed(indent: string, line: string): string {
    const colour = COLOURS[line.charAt(0)];
    return (indent + (colour ? paint(colour, printable(line)) : printable(line))).trimEnd();
  }
  const heading = (text: string): string => paint("bold", printable(text));
  const listed = (changes: ObjectChange[]): string[] =>
    changes.flatMap((change) => [
      signed("    ", `${SIGNS[verbOf(change)]} ${change.id}`),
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
      const { cluster, namespace, name, objects, crds, defaults } = release;
      const values = defaultsLines(defaults).flatMap((lines) => lines.map((line) => signed("    ", line)));
      return [
        heading(`${cluster}: release ${namespace}/${name} (${versionsOf(release)})`),
        ...(objects.length > 0 ? part("Objects", objects, listed(objects)) : ["  No object changes."]),
        ...part("CRDs", crds, listed(crds)),
        ...part("Default values", defaults, values),
      ];
    }),
  ];
  if (diff.skipped.length > 0) {
    sections.push([
      heading("Not compared"),
      ...diff.skipped.map(({ name, reason }) => printable(`  ${name}\n    ${reason}`)),
    ]);
  }
  const outside = diff.clusters.flatMap(({ objects }) => objects).length;
  const total = `Changed: ${count(diff.releases.length, "release")}, and ${count(outside, "object")} outside charts.`;
  const nothing = diff.skipped.length > 0 ? "No changes in what could be compared." : "No changes.";
  return [...sections, [isEmpty(diff) ? nothing : total]].map((lines) => lines.join("\n")).join("\n\n");
}
