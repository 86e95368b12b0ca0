// The variables of a Kustomization's `postBuild`, and what follows from those that only the cluster knows.
import { dig, listAt, mapAt, textAt, unique, type KeyPath } from "../../base/data";
import { located, type Located, type Position } from "../../base/located";
import { shellWord } from "../../base/terminal";
import { TERRAFORM_OUTPUT_ANNOTATION, writeSaveCommand } from "../../model/layout/annotations";
import { isCredential } from "./credentials";
import type { InputFault } from "./inputs";
import type { FluxObject, KubeObject, Kustomization, Lookup, Reference } from "./model";
import { entriesOf, isCiphertext, objectId, referenceIn } from "./object";
import { createStandIns } from "./stand-ins";
import { listVariables, type Variables } from "./substitute";

export function substituteFrom(owner: KubeObject | undefined): (Reference & { optional: boolean })[] {
  if (!owner) return [];
  return listAt(owner.value, "spec", "postBuild", "substituteFrom").map((entry) => ({
    ...referenceIn(owner, entry, "ConfigMap"),
    optional: dig(entry, "optional") === true,
  }));
}

/** The variables that we had to leave in a field of an object. */
export function listUnknownAt(object: FluxObject, ...path: KeyPath): string[] {
  if (!object.owner.hasUnknownVariables) return [];
  return unique(listVariables(JSON.stringify(dig(object.value, ...path) ?? "")));
}

/** Names the first of these fields that holds a variable which only the cluster knows. */
export function findUnknownField(object: FluxObject, fields: KeyPath[]): Located | undefined {
  for (const field of fields) {
    const names = listUnknownAt(object, ...field);
    if (names.length === 0) continue;
    const message = `its \`${field.at(-1)}\` holds ${names.join(" and ")}, which only the cluster knows`;
    const flags = names.map((name) => `--var ${name}=VALUE`).join(" ");
    return located(object.at(field), `${message}; give ${flags} to read it`, "");
  }
  return undefined;
}

interface PostBuild {
  /** Undefined when Flux substitutes nothing, and so leaves `${…}` alone. */
  variables: Variables | undefined;
  hasUnknownVariables: boolean;
  secrets: string[];
  faults: InputFault[];
}

/** A secret variable stays secret when it is handed on under another name. */
function isDerived(object: FluxObject | undefined, value: unknown, ...path: string[]): boolean {
  return object?.standIn !== undefined && dig(object.standIn, ...path) !== value;
}

/** Under these policies Flux keeps the keys that something else has put into an object. */
const isShared = ({ value }: FluxObject): boolean =>
  /^(?:merge|ifnotpresent)$/i.test(textAt(value, "metadata", "annotations", "kustomize.toolkit.fluxcd.io/ssa") ?? "");

function refuseName(name: string, at: Position): InputFault {
  const message = `"${name}" is not a valid name for a variable, so Flux fails the Kustomization`;
  const fix = "Use only letters, digits and _, and start with no digit.";
  return { ...located(at, message, fix), kind: "invalid-object", fatal: false };
}

function describeAbsence(owner: KubeObject, id: string): string {
  const output = textAt(owner.value, "metadata", "annotations", TERRAFORM_OUTPUT_ANNOTATION);
  if (!output) return `${id} is not in the repository, so its variables are unknown`;
  const command = writeSaveCommand("terraform", shellWord(output));
  return `it waits for ${id}, whose ids exist only after the apply; \`${command}\` saves it`;
}

/** `given` stand in for what only the cluster knows. They never hide that a variable is unset there. */
export function postBuildOf({ object: owner }: Kustomization, find: Lookup, given: Record<string, string>): PostBuild {
  const [values, encrypted] = [new Map<string, string>(), new Set<string>()];
  const [standIns, standInFor] = [new Map<string, string>(), createStandIns()];
  const inherited = new Set(owner && listUnknownAt(owner, "spec"));
  const variables: Variables = { values, standIns, encrypted, inherited, incomplete: false };
  const [secrets, faults]: [string[], InputFault[]] = [[], []];

  function set(name: string, value: string, fromSecret = false): void {
    standIns.delete(name);
    const known = isCiphertext(value) ? textAt(given, name) : value;
    if (known === undefined) return void encrypted.add(name);
    encrypted.delete(name);
    const text = known.replaceAll("\n", "");
    values.set(name, text);
    if ((fromSecret && known === value) || isCredential(text, [name])) standIns.set(name, standInFor(text));
  }
  function admitOutside(): void {
    variables.incomplete = true;
    for (const [name, value] of Object.entries(given)) set(name, value);
  }
  function checkName(name: string, at: () => Position): void {
    if (!/^[A-Za-z_]\w*$/.test(name)) faults.push(refuseName(name, at()));
  }

  // Whatever applies a root that no object declares may have variables of its own.
  if (!owner) {
    admitOutside();
    return {
      variables: values.size > 0 ? { ...variables, mayBeOff: true } : undefined,
      hasUnknownVariables: true,
      secrets,
      faults,
    };
  }
  let isCertain = dig(owner.value, "spec", "postBuild", "substituteStrategy") === "Always";
  for (const [index, reference] of substituteFrom(owner).entries()) {
    const [source, id] = [find(reference), objectId(reference)];
    if (!source || isShared(source)) admitOutside();
    if (source) {
      if (isShared(source)) variables.doubt ??= `something else may add keys to ${id}`;
      for (const name of [...listUnknownAt(source, "data"), ...listUnknownAt(source, "stringData")])
        inherited.add(name);
      for (const [name, value] of entriesOf(source)) {
        isCertain = true;
        checkName(name, () =>
          source.at([dig(source.value, "stringData", name) === undefined ? "data" : "stringData", name]),
        );
        set(name, value, reference.kind === "Secret" || isDerived(source, value, "data", name));
        if (reference.kind === "Secret" && !isCiphertext(value)) secrets.push(value.replaceAll("\n", ""));
      }
    } else if (reference.optional) variables.doubt ??= `${id} is optional and not in the repository`;
    else {
      isCertain = true;
      const message = describeAbsence(owner, id);
      const fix = "Add it, unless something else creates it on the cluster.";
      const at = owner.at(["spec", "postBuild", "substituteFrom", index, "name"]);
      faults.push({ ...located(at, message, fix), kind: "missing-values", fatal: false });
    }
  }
  for (const [name, value] of Object.entries(mapAt(owner.value, "spec", "postBuild", "substitute"))) {
    const path = ["spec", "postBuild", "substitute", name];
    isCertain = true;
    checkName(name, () => owner.at(path));
    set(
      name,
      typeof value === "string" ? value : value === null ? "" : JSON.stringify(value),
      isDerived(owner, value, ...path),
    );
  }
  return {
    variables: isCertain || variables.incomplete ? { ...variables, mayBeOff: !isCertain } : undefined,
    hasUnknownVariables: variables.incomplete || encrypted.size + inherited.size > 0,
    secrets,
    faults,
  };
}
