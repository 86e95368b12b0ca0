// Inputs that the EKS module does not have, or whose form or value is refused.
import { distance } from "fastest-levenshtein";
import type { KeyPath } from "../../base/data";
import { fold, nearest } from "../../base/nearest";
import { isBefore } from "../../base/versions";
import { CHOICES, COLLECTIONS, existsIn, findNewerName, findOlderName } from "../../model/facts/eks-module";
import { KNOWN_MODULE_VERSIONS, listInputNames, OTHER_SPELLINGS, type InputName } from "../../model/facts/eks-module";
import { isVersion21, listKarpenterModules, listKnownItems } from "../../repository/cluster/terraform-module";
import type { ModuleInputs } from "../../repository/cluster/terraform-module";
import { eksModuleOf, isMap, knownEntries, type Value } from "../../repository/terraform";
import { bindRule, type Gravity, type Verdict } from "../cluster/verdict";
import type { Site } from "./site";

const say = bindRule("terraform-input");

const META_ARGUMENTS = ["source", "version", "count", "for_each", "providers", "depends_on"];

const isNewerThanTable = ({ version }: ModuleInputs): boolean => isBefore(KNOWN_MODULE_VERSIONS.newest, version);

/** An object of inputs. `holder` is its name in our table, and `path` is empty for the call itself. */
interface Holder {
  module: ModuleInputs;
  holder: string;
  path: KeyPath;
  entries: [string, Value | undefined][];
}

/** Two letters that changed places, or one or two that differ. */
function isMistyped(name: string, meant: string): boolean {
  const sortLetters = (word: string): string => [...word].sort().join("");
  return sortLetters(name) === sortLetters(meant) || distance(fold(name), fold(meant)) <= (meant.length > 8 ? 2 : 1);
}

function findMeantName(name: string, present: string[]): string | undefined {
  const renamed = [findNewerName(name), findOlderName(name), OTHER_SPELLINGS.get(name)];
  return renamed.find((other) => other && present.includes(other));
}

function suggestFix(meant: string | undefined, known: InputName | undefined, version: string): string {
  if (meant) return `Did you mean \`${meant}\`?`;
  if (known?.since && isBefore(version, known.since))
    return `Raise the module to ${known.since} or later, or remove it.`;
  return known?.until
    ? `Version ${known.until} of the module dropped it. Its upgrade guide says what to use.`
    : "Remove it.";
}

function judgeName({ module, holder, path, entries }: Holder, name: string): Verdict {
  const names = listInputNames(holder) ?? new Map<string, InputName>();
  const present = [...names].flatMap(([one, facts]) => (existsIn(facts, module.version) ? one : []));
  const known = names.get(name);
  const near = known ? undefined : nearest(name, present);
  // A name that only starts like another is more likely a newer input, or the user's own note, than a slip.
  const meant = findMeantName(name, present) ?? (near && isMistyped(name, near) ? near : undefined);
  const [at, fix] = [module.call.at(...path, name), suggestFix(meant ?? near, known, module.version)];
  if (!known && !meant && isNewerThanTable(module)) {
    return say("unknown", at, `the input ${name} is not in our table, which the EKS module may be newer than`, fix);
  }
  if (path.length === 0) return say("failure", at, `this version of the module has no input ${name}`, fix);
  const isLost = meant !== undefined && !entries.some(([other, value]) => other === meant && value !== null);
  const message = `Terraform drops ${name} without a word, because ${known ? "this version of " : ""}the module has no such input in ${holder}`;
  return say(isLost ? "defect" : "doubt", at, message, fix);
}

function* judgeChoice({ module, holder, path }: Holder, name: string, value: Value): Generator<Verdict> {
  const choices = CHOICES.get(`${holder}.${name}`) ?? CHOICES.get(name);
  if (!choices) return;
  const written: [KeyPath, Value][] = Array.isArray(value) ? value.map((one, index) => [[index], one]) : [[[], value]];
  for (const [within, text] of written) {
    if (typeof text !== "string" || text === "" || choices.includes(text)) continue;
    // AWS adds images often.
    const mayBeNew = name === "ami_type" && isNewerThanTable(module) && !choices.map(fold).includes(fold(text));
    const near = nearest(text, choices);
    const fix = near ? `Did you mean "${near}"?` : `Use one of ${choices.join(", ")}.`;
    const severity: Gravity = mayBeNew ? "doubt" : "failure";
    yield say(severity, module.call.at(...path, name, ...within), `AWS has no ${name} "${text}"`, fix);
  }
}

function* judgeValue(outer: Holder, name: string, value: Value): Generator<Verdict> {
  const { module } = outer;
  const path = [...outer.path, name];
  const defaultsOf = /^(\w+)_defaults$/.exec(name)?.[1];
  const holder = defaultsOf ? `${defaultsOf}s` : (findNewerName(name) ?? name);
  const form = defaultsOf ? undefined : COLLECTIONS.get(holder);
  yield* judgeChoice(outer, holder, value);
  const isOtherForm = form === "map" ? Array.isArray(value) : isMap(value) || typeof value === "string";
  if (form && isOtherForm && isVersion21(module)) {
    const fix = form === "map" ? "Give each item a key, as in `{ name = … }`." : "Write its items between `[` and `]`.";
    yield say("failure", module.call.at(...path), `version 21 of the module takes ${name} only as a ${form}`, fix);
  }
  if (!listInputNames(holder) || holder === "karpenter") return;
  const items = form
    ? listKnownItems(value).map(([key, item]) => ({ at: [...path, key], item }))
    : [{ at: path, item: value }];
  for (const { at, item } of items) {
    const inner = { module, holder, path: at, entries: knownEntries(item) };
    yield* judgeObject(inner);
    if (isMap(item)) yield* judgeRequired(inner);
  }
}

function* judgeRequired({ module, holder, path, entries }: Holder): Generator<Verdict> {
  for (const [name, { isRequired }] of listInputNames(holder) ?? []) {
    if (!isRequired || entries.some(([written]) => written === name)) continue;
    yield say("failure", module.call.at(...path), `the module needs ${name} in ${holder}`, "Add it.");
  }
}

function* judgeObject(object: Holder): Generator<Verdict> {
  const names = listInputNames(object.holder);
  for (const [name, value] of object.entries) {
    const known = names?.get(name);
    const isSet = value !== undefined && value !== null;
    if (known && existsIn(known, object.module.version)) yield* isSet ? judgeValue(object, name, value) : [];
    else if (isSet || object.path.length === 0) yield judgeName(object, name);
  }
}

export function* judgeInputs({ terraform, eks, groups }: Site): Generator<Verdict> {
  const submodules = groups.filter(({ call, isInline }) => !isInline && call.type === "module");
  for (const module of [eks, ...listKarpenterModules(terraform), ...submodules]) {
    const { call, version } = module;
    if (isBefore(version, KNOWN_MODULE_VERSIONS.oldest)) {
      yield say("unknown", call.at("version"), `the inputs of ${call.address} are older than our table`, "");
      continue;
    }
    const names = call.argumentNames.filter((name) => !META_ARGUMENTS.includes(name));
    const holder = eksModuleOf(call.source) ?? "";
    yield* judgeObject({ module, holder, path: [], entries: names.map((name) => [name, call.get(name)]) });
  }
  if (eks.call.argumentNames.includes("depends_on")) {
    const message = "depends_on delays the module's data sources, so its plan fails whenever a dependency has a change";
    yield say("doubt", eks.at("depends_on"), message, "Remove it. The inputs that name other blocks give the order.");
  }
}
