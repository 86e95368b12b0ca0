// Renders the EJS templates under blueprints/. There, `<%= value %>` writes any data in the file's own language, so a
// user's text stays text, and `<%- text %>` writes our own text as it is.
import ejs from "ejs";
import { blueprintFiles } from "../../base/assets";
import { memoize } from "../../base/once";
import { slot, type GeneratedFile } from "./file";
import { aligned, hclValue } from "./text/hcl-text";
import { Commented, yamlValue } from "./text/yaml-text";
import type { BlueprintViews, TemplateFunctions } from "./views";

// This stands for "a new line, indented like this one". The writers escape it in users' text.
const BREAK = "\uE002";

function writeYaml(value: unknown): string {
  return (value instanceof Commented ? yamlValue(value.data, value.notes) : yamlValue(value)).join(BREAK);
}

function expandBreaks(line: string): string[] {
  if (!line.includes(BREAK)) return [line];
  const [first = "", ...rest] = line.split(BREAK);
  const indent = " ".repeat(/^ *(- )?/.exec(first)?.[0].length ?? 0);
  return [first.trimEnd(), ...rest.map((one) => one && indent + one)];
}

const compileBlueprint = memoize((name): ((view: object) => string) => {
  const source = blueprintFiles()[`${name}.ejs`];
  if (source === undefined) throw new Error(`there is no blueprint ${name}`);
  const isHcl = name.endsWith(".tf");
  const escape = (value: unknown): string => {
    if (value === undefined) throw new Error(`the blueprint ${name} writes a value that is not set`);
    return isHcl ? hclValue(value).join(BREAK) : writeYaml(value);
  };
  const template = ejs.compile(source, { localsName: "it", strict: true, compileDebug: false, escape });
  return (view) => {
    const lines = template(view).split("\n").flatMap(expandBreaks);
    return (isHcl ? aligned(lines) : lines).join("\n");
  };
});

/** `blueprint` is the template's path without `.ejs`. */
export function fileFrom<Name extends keyof BlueprintViews>(
  path: string,
  blueprint: Name,
  view: BlueprintViews[Name],
): GeneratedFile {
  const versions: Record<string, string> = {};
  const functions: TemplateFunctions = {
    hasKeys: (map) => Object.keys(map).length > 0,
    version(id, value) {
      versions[id] = value;
      return slot(id);
    },
  };
  return { path, template: compileBlueprint(blueprint)({ ...view, ...functions }), versions };
}
