// `updates.rules`, and the names by which a rule or `--only` finds a pin.
import type { Config } from "../../../model/config/load";
import type { UpdateRule } from "../../../model/config/schema";
import { InputError, located, type Located } from "../../../base/located";
import { nearest } from "../../../base/nearest";
import type { Pin, Skip } from "../../../repository/pins/pin";
import { inRange, isRange, parseVersion, type Version } from "../../../base/versions";
import { OWN_KINDS } from "./datasources";
import type { Objection } from "./objection";
import { largestStep, type UpdateKind } from "./update-kind";

export type Policy = Omit<UpdateRule, "match">;

/** A module, provider, image or git repository also answers to its short name, such as `eks`. */
export function namesOf({ type, name, users }: Pin | Skip): string[] {
  const short = type === "module" ? /^[^/]+\/([^/]+)\/[^/]+$/ : /\/([^/]+)$/;
  return [name, ...users, ...(short.exec(name)?.slice(1) ?? [])];
}

export function matches(pattern: string, name: string): boolean {
  const [head = "", ...parts] = pattern.split("*");
  const tail = parts.pop();
  if (tail === undefined) return name === pattern;
  if (!name.startsWith(head)) return false;
  let at = head.length;
  for (const part of parts) {
    if (!name.includes(part, at)) return false;
    at = name.indexOf(part, at) + part.length;
  }
  return at <= name.length - tail.length && name.endsWith(tail);
}

export const anyMatches = (patterns: string[], names: string[]): boolean =>
  patterns.some((pattern) => names.some((name) => matches(pattern, name)));

/** Later rules win, key by key. */
export function policyFor(rules: UpdateRule[], names: string[]): Policy {
  return rules.filter(({ match }) => anyMatches(match, names)).reduce<Policy>((sum, rule) => ({ ...sum, ...rule }), {});
}

/** An AMI release such as `v20260724` is compared as its number. */
const comparable = ({ order }: Version): string => order.version;

export function ruleObjections({ allowedVersions, ignore }: Policy): Objection[] {
  const ignored = (version: Version) => (entry: string) =>
    entry === version.text || inRange(comparable(version), entry);
  return [
    (version) =>
      allowedVersions && !inRange(comparable(version), allowedVersions)
        ? `it is outside allowedVersions "${allowedVersions}"`
        : undefined,
    (version) => (Array.isArray(ignore) && ignore.some(ignored(version)) ? "a rule ignores this version" : undefined),
  ];
}

export function mayAutomerge({ automerge }: Policy, kind: UpdateKind): boolean {
  const most = automerge === true ? "minor" : automerge;
  return !OWN_KINDS.includes(kind) && Boolean(most) && largestStep([kind, most || "patch"]) === most;
}

/** Throws for a range that cannot be read, since guessing would offer what the user forbade. Warns of idle rules. */
export function checkRules({ settings, document }: Config, known: Set<string>): Located[] {
  const errors: Located[] = [];
  const warnings: Located[] = [];
  settings.updates?.rules?.forEach(({ match, allowedVersions, ignore }, index) => {
    const at = (key: string, message: string, fix: string): Located =>
      located(document.at(["updates", "rules", index, key]), message, fix);
    if (allowedVersions !== undefined && !isRange(allowedVersions)) {
      errors.push(
        at("allowedVersions", `"${allowedVersions}" is not a version range`, 'Write it like "<22" or "1.9.x".'),
      );
    }
    for (const entry of Array.isArray(ignore) ? ignore.filter((one) => !isRange(one) && !parseVersion(one)) : []) {
      errors.push(at("ignore", `"${entry}" is not a version or a range`, "List versions, or write `ignore: true`."));
    }
    for (const pattern of match.filter((one) => !anyMatches([one], [...known]))) {
      warnings.push(at("match", `no pin is named "${pattern}"`, adviceOn(pattern, known)));
    }
  });
  if (errors.length > 0) throw new InputError(errors);
  return warnings;
}

export function adviceOn(unknown: string, known: Set<string>): string {
  const near = nearest(unknown, known);
  return near ? `Did you mean "${near}"?` : "Use a chart, module or release name that `gitops-init bump --json` lists.";
}
