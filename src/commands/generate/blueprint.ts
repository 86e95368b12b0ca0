// Renders the EJS templates under blueprints/. There, `<%= value %>` writes any data in the file's own language, so a
// user's text stays text, and `<%- text %>` writes our own text as it is.
import ejs from "ejs";
import { blueprintFiles } from "../../base/assets";
import { slot, type GeneratedFile } from "./file";
import { aligned, hclValue } from "./text/hcl-text";
import { yamlValue } from "./text/yaml-text";

/** A map whose keys get comments, by dotted path. */
export class Commented {
  constructor(
    readonly data: unknown,
    readonly notes: Record<string, string>,
  ) {}
}

// Stands for "a new line, indented like this one". The writers escape it in users' text.
const BREAK = "\uE002";

function yamlText(value: unknown): string {
  return (value instanceof Commented ? yamlValue(value.data, value.notes) : yamlValue(value)).join(BREAK);
}

function withBreaks(line: string): string[] {
  if (!line.includes(BREAK)) return [line];
  const [first = "", ...rest] = line.split(BREAK);
  const indent = " ".repeat(/^ *(- )?/.exec(first)?.[0].length ?? 0);
  return [first.trimEnd(), ...rest.map((one) => one && indent + one)];
}

const compiled = new Map<string, (view: object) => string>();
let sources: Record<string, string> | undefined;

export function blueprintsIn(folder: string): string[] {
  const paths = Object.keys((sources ??= blueprintFiles()));
  return paths
    .filter((path) => path.startsWith(`${folder}/`) && path.endsWith(".ejs"))
    .map((path) => path.slice(0, -4));
}

function compile(name: string): (view: object) => string {
  const source = (sources ??= blueprintFiles())[`${name}.ejs`];
  if (source === undefined) throw new Error(`there is no blueprint ${name}`);
  const isHcl = name.endsWith(".tf");
  const escape = (value: unknown): string => {
    if (value === undefined) throw new Error(`the blueprint ${name} writes a value that is not set`);
    return isHcl ? hclValue(value).join(BREAK) : yamlText(value);
  };
  const template = ejs.compile(source, { localsName: "it", strict: true, compileDebug: false, escape });
  return (view) => {
    const lines = template(view).split("\n").flatMap(withBreaks);
    return (isHcl ? aligned(lines) : lines).join("\n");
  };
}

/** `name` is the template's path without `.ejs`. */
function renderBlueprint(name: string, view: object): string {
  const template = compiled.get(name) ?? compile(name);
  compiled.set(name, template);
  return template(view);
}

/** A template writes a version with `it.version(id, value)`, which leaves a slot in its place. */
export function fileFrom(path: string, blueprint: string, view: object): GeneratedFile {
  const versions: Record<string, string> = {};
  const version = (id: string, value: string): string => ((versions[id] = value), slot(id));
  return { path, template: renderBlueprint(blueprint, { ...view, version }), versions };
}
