// Templates are JavaScript that the compiler never sees, so this hands it their code with the declared view as `it`.
import { join } from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { blueprintFiles } from "../../src/base/assets";
import { PROJECT } from "../support/run";

const FOLDER = join(PROJECT, "src/commands/generate");

/** Keeps each piece of code on its own line, so that a message points into the template. */
function translateTemplate(name: string, template: string) {
  const head = [
    'import type { BlueprintViews, TemplateFunctions } from "./views";',
    `declare const it: BlueprintViews[${JSON.stringify(name)}] & TemplateFunctions;`,
    "declare function writeData(value: {} | null): void;",
    "declare function writeText(value: string | number): void;",
  ];
  const code = template.replace(/<%([_=-]?)([^]*?)[_-]?%>|[^\n]/g, (_all, kind?: string, source?: string) => {
    if (source === undefined) return "";
    return kind === "=" ? `writeData(${source});` : kind === "-" ? `writeText(${source});` : source;
  });
  return head.join("") + code;
}

/** Each is a fault that would otherwise render nothing, or the wrong text. */
const FAULTY = {
  "a field that the view lacks": [
    "terraform/iam.tf",
    "\n<% if (it.spot) { %>x<% } %>",
    "2: Property 'spot' does not exist",
  ],
  "a field of a list's item": [
    "terraform/eks.tf",
    "<% for (const g of it.nodeGroups) { %><%= g.sise %><% } %>",
    "'sise'",
  ],
  "text that may be unset": ["terraform/vpc.tf", "<%- it.discoveryTag %>", "'string | undefined' is not assignable"],
  "a pool outside each-pool.yaml": ["apps/a/config/one.yaml", "<%= it.pool.name %>", "Property 'pool' does not exist"],
  "a blueprint without a view": ["terraform/new.tf", "", "does not exist on type 'BlueprintViews'"],
};

function checkTemplates(templates: string[][]) {
  const sources = new Map(
    templates.map(([name, text], at) => [join(FOLDER, `template-${at}.ts`), translateTemplate(name, text)]),
  );
  const { config } = ts.readConfigFile(join(PROJECT, "tsconfig.json"), ts.sys.readFile);
  const options = { ...ts.parseJsonConfigFileContent(config, ts.sys, PROJECT).options, types: [] };
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => sources.get(path) ?? ts.sys.readFile(path);
  const program = ts.createProgram([...sources.keys()], options, host);
  return [...sources.keys()].map((path, at) => {
    const file = program.getSourceFile(path)!;
    return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map(
      ({ start = 0, messageText }) =>
        `${templates[at][0]}:${file.getLineAndCharacterOfPosition(start).line + 1}: ${ts.flattenDiagnosticMessageText(messageText, " ")}`,
    );
  });
}

test("every template reads only what its view has, and the check finds each kind of fault", () => {
  const ours = Object.entries(blueprintFiles()).flatMap(([path, text]) =>
    path.endsWith(".ejs") ? [[path.slice(0, -".ejs".length), text]] : [],
  );
  const results = checkTemplates([...ours, ...Object.values(FAULTY)]);
  expect(ours.length).toBeGreaterThan(20);
  expect(results.slice(0, ours.length).flat()).toEqual([]);
  for (const [at, [fault, [, , message]]] of Object.entries(FAULTY).entries()) {
    expect(results[ours.length + at].join(), fault).toContain(message);
  }
});
