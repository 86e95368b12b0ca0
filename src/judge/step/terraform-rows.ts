// A change of Terraform as a report lists it, without its secrets.
import { byText } from "../../base/data";
import type { RootChange } from "../../repository/change/terraform-roots";
import { hasSecretOrigin, type TextChange } from "../../repository/change/terraform-text";
import { CHANGED } from "../../repository/change/conceal";
import { extendPath, hideCredentials, isCredential } from "../../repository/flux/credentials";
import { HIDDEN, hiderOf } from "../../repository/flux/secrets";
import { formulaOf, isMap, textOf, valueAt, type Instance, type Value } from "../../repository/terraform";
import { EFFECTS, type Effect } from "../effects/arguments";
import { blockOf, type TerraformEffect } from "../effects/terraform";

export interface TerraformRow {
  /** Empty when the Terraform is not known to make a cluster. */
  cluster: string;
  file: string;
  line: number;
  /** The block's address, then the argument and the keys inside it. */
  address: string;
  /** Null where it is not set. */
  from: string | null;
  to: string | null;
  effect: Effect;
  /** What is lost, in words. */
  loss?: string;
}

/** A list or map may hold a credential under any of its keys. */
function concealValue(value: Value, keys: string[]): Value {
  if (Array.isArray(value)) return value.map((item) => concealValue(item, keys));
  if (!isMap(value)) return value !== null && isCredential(textOf(value) ?? "value", keys) ? HIDDEN : value;
  const conceal = ([key, item]: [string, Value]): [string, Value] => [
    key,
    concealValue(
      item,
      extendPath(keys, key, (name) => value[name]),
    ),
  ];
  return Object.fromEntries(Object.entries(value).map(conceal));
}

const ASSIGNMENT = /([\w-]+)"?\s*[=:,]\s*("(?:[^"\\]|\\.)*")/g;

/** The text of an expression has no structure that `concealValue` could follow. */
function concealText(text: string): string {
  const assigned = text.replace(ASSIGNMENT, (whole, key: string, quoted: string) =>
    isCredential("value", [key]) ? whole.slice(0, -quoted.length) + HIDDEN : whole,
  );
  return hiderOf([])(hideCredentials(assigned));
}

function isSecretArgument(block: Instance | undefined, path: string[]): boolean {
  const [name = ""] = path;
  if (!block || path.length === 0) return false;
  const sibling = (key: string): unknown =>
    valueAt(block.get(name), ...path.slice(1, -1), key) ?? valueAt(block.get(name), 0, key);
  const keys = extendPath(path.slice(0, -1), path.at(-1) ?? "", path.length > 1 ? sibling : (key) => block.get(key));
  // Every value that these hold is a secret, whatever its key.
  const holdsSecrets =
    /^set_sensitive$|^secret_(string|binary)/.test(name) ||
    (/^kubernetes_secret/.test(block.type) && name.endsWith("data")) ||
    (block.type === "aws_ssm_parameter" && name === "value" && block.get("type") !== "String");
  const isNamedSecret = isCredential("value", keys) || (name === "value" && isCredential("value", [block.name]));
  const isSwitch = typeof block.get(...path) === "boolean";
  return holdsSecrets || (isNamedSecret && !isSwitch) || hasSecretOrigin(block.origins(...path));
}

function concealSides(sides: (string | undefined)[], isSecret: boolean): Pick<TerraformRow, "from" | "to"> {
  const [from = null, to = null] = sides.map((text) =>
    text === undefined ? text : isSecret ? HIDDEN : concealText(text),
  );
  return { from, to: from === to ? (to?.replace(HIDDEN, CHANGED) ?? null) : to };
}

function describeEffect(change: TerraformEffect, cluster: string): TerraformRow {
  const { blocks, path, at, effect, loss } = change;
  const isSecret = blocks.some((block) => isSecretArgument(block, path));
  const texts =
    path.length === 0
      ? blocks.map((block) => block && (block.source ?? block.type))
      : [change.from, change.to].map((value) => {
          const shown = value === undefined ? undefined : concealValue(value, path);
          return shown === undefined ? undefined : (textOf(shown) ?? formulaOf(shown));
        });
  const sides = concealSides(texts, isSecret);
  const address = [blockOf(change).address, ...path.filter(Boolean)].join(".");
  const isQuotable = ![sides.from, sides.to].some((text) => text?.includes("(hidden"));
  return {
    cluster,
    file: at.file,
    line: at.line,
    address,
    ...sides,
    effect,
    ...(loss && isQuotable && { loss: loss.what }),
  };
}

function describeText({ address, at, from, to, isSecret }: TextChange, cluster: string): TerraformRow {
  return { cluster, file: at.file, line: at.line, address, ...concealSides([from, to], isSecret), effect: "unknown" };
}

export function listTerraformRows(roots: (RootChange & { effects: TerraformEffect[] })[]): TerraformRow[] {
  const rows = roots.flatMap(({ cluster, effects, unexplained }) => [
    ...effects.map((change) => describeEffect(change, cluster)),
    ...unexplained.map((change) => describeText(change, cluster)),
  ]);
  const rank = ({ effect }: TerraformRow): number => EFFECTS.indexOf(effect);
  return [...new Map(rows.map((row) => [JSON.stringify(row), row])).values()].sort(
    (a, b) => rank(a) - rank(b) || byText(a.cluster, b.cluster),
  );
}
