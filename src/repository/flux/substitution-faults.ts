// What goes wrong in one Kustomization when its variables are put in.
import { dig, listAt, mapAt, type KeyPath } from "../../base/data";
import { located, type Position } from "../../base/located";
import type { InputFault } from "./inputs";
import type { KubeObject } from "./model";
import { isFlux } from "./object";
import { HIDDEN } from "./secrets";
import type { Substituted, Variables } from "./substitute";

/** One object of the Kustomization, before and after. */
export interface Substitution extends Substituted {
  isSecret: boolean;
  readAsTyped: () => KubeObject | undefined;
  built: KubeObject | undefined;
  /** Where a piece of its text is typed. */
  findText: (wanted: string) => Position;
  at: (path: KeyPath) => Position;
}

const POD_SPECS = [["spec"], ["spec", "template", "spec"], ["spec", "jobTemplate", "spec", "template", "spec"]];
const TEXT_MAPS: Record<string, string[]> = { ConfigMap: ["data"], Secret: ["data", "stringData"] };

/** The places where variables are commonly used and the API server takes only text. */
function listTextFields(object: KubeObject): KeyPath[] {
  const { apiVersion, kind, value } = object;
  const keysAt = (...path: KeyPath): KeyPath[] => Object.keys(mapAt(value, ...path)).map((key) => [...path, key]);
  const itemsAt = (...path: KeyPath): KeyPath[] => listAt(value, ...path).map((_, index) => [...path, index]);
  if (isFlux(object, "Kustomization")) return keysAt("spec", "postBuild", "substitute");
  if (!/^(?:apps\/|batch\/)?v1$/.test(apiVersion)) return [];
  if (Object.hasOwn(TEXT_MAPS, kind)) return TEXT_MAPS[kind]?.flatMap((field) => keysAt(field)) ?? [];
  return POD_SPECS.flatMap((spec) => [
    ...itemsAt(...spec, "initContainers"),
    ...itemsAt(...spec, "containers"),
  ]).flatMap((container) => [
    ...itemsAt(...container, "env").map((entry) => [...entry, "value"]),
    ...itemsAt(...container, "args"),
    ...itemsAt(...container, "command"),
  ]);
}

function listRetyped({ readAsTyped, built, at }: Substitution): InputFault[] {
  if (!built) return [];
  return listTextFields(built).flatMap((path): InputFault[] => {
    const type = typeof dig(built.value, ...path);
    if ((type !== "number" && type !== "boolean") || typeof dig(readAsTyped()?.value, ...path) !== "string") return [];
    const message = `a variable makes ${path.join(".")} of ${built.id} a ${type}, and the API server takes only text there`;
    const fix =
      "kustomize drops the quotes around a variable. Put the quotes into its value, or set a variable `quote` to '\"' and write ${quote}${NAME}${quote}.";
    return [{ ...located(at(path), message, fix), kind: "invalid-object", fatal: false }];
  });
}

function listOwnFaults(substitution: Substitution, owner: string, { mayBeOff }: Variables): InputFault[] {
  const { isSecret, unset, malformed, findText } = substitution;
  const faults = unset.map((typed): InputFault => {
    // In a Secret, what looks like a variable may be part of a password.
    const name = isSecret ? HIDDEN : typed;
    const fix = `Set it in the postBuild of Kustomization ${owner}, give a default (\${${name}:=value}), or write $\${${name}} to keep the text.`;
    return {
      ...located(findText(`\${${typed}`), `the variable ${name} is not set`, fix),
      kind: "unset-variable",
      fatal: false,
    };
  });
  if (malformed) {
    const fix = "Write $${ to keep the text, or annotate the object kustomize.toolkit.fluxcd.io/substitute: disabled.";
    const message = `Flux cannot read this \${…} as a variable, and fails the Kustomization${mayBeOff ? " if it has any variables" : ""}`;
    faults.push({
      ...located(findText(malformed), message, fix),
      kind: mayBeOff ? "unknown-variable" : "invalid-object",
      fatal: false,
    });
  }
  return [...faults, ...listRetyped(substitution)];
}

/** One entry for all the variables that `isWanted` picks. */
function nameUnknown(
  substitutions: Substitution[],
  isWanted: (name: string) => boolean,
): { names: string; at: Position } | undefined {
  const uses = substitutions.flatMap((one) => one.unknown.filter(isWanted).map((name) => ({ name, one })));
  const names = new Set(uses.map(({ name, one }) => (one.isSecret ? HIDDEN : name)));
  return uses[0] && { names: [...names].join(", "), at: uses[0].one.findText(`\${${uses[0].name}`) };
}

export function listSubstitutionFaults(
  substitutions: Substitution[],
  owner: string,
  variables: Variables,
): InputFault[] {
  const faults = substitutions.flatMap((one) => listOwnFaults(one, owner, variables));
  const fix = "Give stand-ins with --var.";
  const encrypted = nameUnknown(substitutions, (name) => variables.encrypted.has(name));
  if (encrypted) {
    const message = `these variables are encrypted, so they stay as they are written: ${encrypted.names}`;
    faults.push({ ...located(encrypted.at, message, fix), kind: "encrypted-values", fatal: false });
  }
  const doubted = variables.doubt && nameUnknown(substitutions, (name) => !variables.encrypted.has(name));
  if (doubted) {
    const message = `${variables.doubt}, so these variables may be unset: ${doubted.names}`;
    faults.push({ ...located(doubted.at, message, fix), kind: "unknown-variable", fatal: false });
  }
  return faults;
}
