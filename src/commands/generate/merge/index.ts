import { unlessRefused } from "../../../base/located";
import { parseYaml } from "../../../base/yaml";
import { aligned, withoutAlignment } from "../text/hcl-text";
import { linesOf, joinLines } from "../text/saved-text";
import { differences, mergeLines, type Clash, type LineOptions } from "./lines";
import { carriesBoth } from "./meaning";
import { restyleYaml } from "./restyle";

export type Merge = { text: string } | { reason: string; clashes: Clash[] };

interface Format extends Pick<LineOptions, "key"> {
  /** The data in a file, or undefined when it is not valid. Absent for prose. */
  read?: (text: string) => unknown;
  /** Lays a text out as `model` is. */
  restyle?: (text: string, model: string) => string;
  tidy?: (lines: string[], sides: string[]) => string[];
}

function yamlData(path: string, text: string): unknown {
  return unlessRefused(() => parseYaml(path, text).flatMap(({ value }) => (value === null ? [] : [value])));
}

async function formatOf(path: string): Promise<Format> {
  if (/\.ya?ml$/.test(path)) return { read: (text) => yamlData(path, text), restyle: restyleYaml };
  // A formatter pads the cells of a Markdown table.
  if (!path.endsWith(".tf"))
    return { key: (line) => (line.startsWith("|") ? line.replace(/ +/g, " ").replace(/-{3,}/g, "-") : line) };
  const { loadHclReader } = await import("./hcl");
  // Only a run of assignments that the merge put together is lined up anew.
  const tidy: Format["tidy"] = (lines, sides) =>
    aligned(lines, (run) => sides.some((side) => side.includes(`\n${run.join("\n")}\n`)));
  return { read: await loadHclReader(path), key: withoutAlignment, tidy };
}

/** Carries the change from `base` to `generated` into `yours`. All three have LF line ends. */
export async function mergeText(path: string, base: string, yours: string, generated: string): Promise<Merge> {
  if (generated === base || generated === yours) return { text: yours };
  if (yours === base) return { text: generated };
  const format = await formatOf(path);
  const merge = mergeSides(format, base, yours, generated);
  const { read, restyle } = format;
  if ("text" in merge || !restyle || [base, yours].some((text) => read?.(text) === undefined)) return merge;
  // What clashes may be only the work of a formatter.
  const restyled = mergeSides(format, restyle(base, yours), restyle(yours, yours), restyle(generated, yours));
  const isSound =
    "text" in restyled && carriesBoth(read?.(base), read?.(yours), read?.(generated), read?.(restyled.text));
  return isSound ? restyled : merge;
}

function mergeSides(
  { read, key, tidy = (lines) => lines }: Format,
  base: string,
  yours: string,
  generated: string,
): Merge {
  const [oldData, yourData, newData] = [base, yours, generated].map((text) => read?.(text));
  const conflict = (reason: string): Merge => ({ reason, clashes: differences(linesOf(yours), linesOf(generated)) });

  for (const first of ["yours", "generated"] as const) {
    const { lines, clashes } = mergeLines(linesOf(base), linesOf(yours), linesOf(generated), { key, first });
    if (clashes.length > 0) return { reason: "you and the generator changed the same lines", clashes };
    const text = joinLines(tidy(lines, [yours, generated]));
    if (!read) return { text };
    if (yourData === undefined) return conflict("this file has a syntax error, so no change can be merged into it");
    if (carriesBoth(oldData, yourData, newData, read(text))) return { text };
  }
  return conflict("your edit and the generator's change set the same thing, or do not fit together");
}
