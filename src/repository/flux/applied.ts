import { InputError, located, startOf, type Position, orInputError } from "../../base/located";
import { dig, isDataMap, listAt, mapAt, mergeMaps, type DataMap } from "../../base/data";
import { parseYaml } from "../../base/yaml";
import type { Reader } from "./build";
import { isCredential } from "./credentials";
import type { InputFault, Inputs } from "./inputs";
import type { FluxObject, KubeObject, Kustomization, Reference } from "./model";
import { entriesOf, isCiphertext, kubeObject, objectId, referenceIn } from "./object";
import { parseObject } from "./parse";
import { HIDDEN } from "./secrets";
import { createStandIns } from "./stand-ins";
import { substitute, type Variables } from "./substitute";
import { findText, positionOf, searchOrigin, takeOrigin } from "./trace";

export type Lookup = (reference: Reference) => FluxObject | undefined;

const parseOne = (text: string): DataMap[string] | undefined => parseYaml("", text)[0]?.value;

export function substituteFrom(owner: KubeObject | undefined): (Reference & { optional: boolean })[] {
  if (!owner) return [];
  return listAt(owner.value, "spec", "postBuild", "substituteFrom").map((entry) => ({
    ...referenceIn(owner, entry, "ConfigMap"),
    optional: dig(entry, "optional") === true,
  }));
}

interface PostBuild {
  /** Undefined when Flux substitutes nothing, and so leaves `${…}` alone. */
  variables: Variables | undefined;
  secrets: string[];
  faults: InputFault[];
}

/** A secret variable stays secret when it is handed on under another name. */
function isDerived(object: FluxObject | undefined, value: unknown, ...path: string[]): boolean {
  return object?.standIn !== undefined && dig(object.standIn, ...path) !== value;
}

export function postBuildOf(owner: FluxObject | undefined, find: Lookup): PostBuild {
  const [values, encrypted] = [new Map<string, string>(), new Set<string>()];
  const [standIns, standInFor] = [new Map<string, string>(), createStandIns()];
  const result: PostBuild = { variables: undefined, secrets: [], faults: [] };
  if (!owner) return result;
  let incomplete = false;
  const set = (name: string, value: string, fromSecret = false): void => {
    standIns.delete(name);
    if (isCiphertext(value)) return void encrypted.add(name);
    encrypted.delete(name);
    const text = value.replaceAll("\n", "");
    values.set(name, text);
    if (fromSecret || isCredential(text, [name])) standIns.set(name, standInFor(text));
  };
  for (const [index, reference] of substituteFrom(owner).entries()) {
    const source = find(reference);
    for (const [name, value] of source ? entriesOf(source) : []) {
      set(name, value, reference.kind === "Secret" || isDerived(source, value, "data", name));
      if (reference.kind === "Secret" && !isCiphertext(value)) result.secrets.push(value.replaceAll("\n", ""));
    }
    incomplete ||= !source;
    if (source || reference.optional) continue;
    const message = `${objectId(reference)} is not in the repository, so its variables are unknown`;
    const fix = "Add it, unless something else creates it on the cluster.";
    const at = owner.at(["spec", "postBuild", "substituteFrom", index, "name"]);
    result.faults.push({ ...located(at, message, fix), kind: "missing-values", fatal: false });
  }
  for (const [name, value] of Object.entries(mapAt(owner.value, "spec", "postBuild", "substitute"))) {
    const text = typeof value === "string" ? value : value === null ? "" : JSON.stringify(value);
    set(name, text, isDerived(owner, value, "spec", "postBuild", "substitute", name));
  }
  const always = dig(owner.value, "spec", "postBuild", "substituteStrategy") === "Always";
  if (always || incomplete || values.size + encrypted.size > 0)
    result.variables = { values, standIns, encrypted, incomplete };
  return result;
}

/** `commonMetadata` of a Flux Kustomization or HelmRelease, ready to merge into each of its objects. */
export function commonMetadataOf(owner: KubeObject | undefined): DataMap | undefined {
  const common = dig(owner?.value, "spec", "commonMetadata") as DataMap[string] | undefined;
  return isDataMap(common) ? { metadata: common } : undefined;
}

const NO_SUBSTITUTION = /^ {4}kustomize\.toolkit\.fluxcd\.io\/substitute: disabled$/m;

/** Turns kustomize's output into the objects that Flux would apply. */
export function appliedObjects(
  reader: Reader,
  owner: Kustomization,
  inputs: Inputs,
  documents: string[],
  variables: Variables | undefined,
): { objects: FluxObject[]; faults: InputFault[] } {
  const faults: InputFault[] = [];
  const common = commonMetadataOf(owner.object);
  const top = inputs.kustomizations.get(inputs.folder)?.file ?? inputs.folder;

  function parsed(text: string, lazily: boolean): KubeObject | InputError | undefined {
    return orInputError(() => {
      if (!reader.objects.has(text))
        reader.objects.set(text, lazily ? parseObject(text, parseOne) : kubeObject(parseOne(text)));
      return reader.objects.get(text);
    });
  }

  const masked = variables?.standIns?.size
    ? { ...variables, values: new Map([...variables.values, ...variables.standIns]) }
    : undefined;

  /** Undefined when no secret variable went into the text. */
  function buildStandIn(text: string, real: string, { apiVersion, kind }: KubeObject): DataMap | undefined {
    const other = masked ? substitute(text, masked).text : real;
    if (other === real) return undefined;
    const result = parsed(other, false);
    if (!result || result instanceof InputError) return { apiVersion, kind };
    return common ? mergeMaps(result.value, common) : result.value;
  }

  const objects = documents.flatMap((document): FluxObject[] => {
    const { text, path } = takeOrigin(inputs, document);
    const substituted =
      variables && text.includes("$") && !NO_SUBSTITUTION.test(text) ? substitute(text, variables) : undefined;
    const result = parsed(substituted?.text ?? text, (substituted?.text ?? text) === text);
    const built = result instanceof InputError ? undefined : result;
    const asTyped = built ?? parsed(text, true);
    const known = asTyped instanceof InputError ? undefined : asTyped;
    const origin = path ?? (known && searchOrigin(inputs, known)) ?? top;
    const file = inputs.artifact.origin(origin);
    const where = (wanted: string): Position => {
      const start = known ? positionOf(inputs, origin, known, ["apiVersion"]) : startOf(file);
      const elsewhere = (): Position | undefined =>
        [...inputs.files]
          .map((other) => findText(inputs.artifact.text(other), startOf(inputs.artifact.origin(other)), wanted))
          .find(Boolean);
      return findText(inputs.artifact.text(origin), start, wanted) ?? elsewhere() ?? start;
    };
    for (const typed of substituted?.unset ?? []) {
      // In a Secret, what looks like a variable may be part of a password.
      const name = known?.kind === "Secret" ? HIDDEN : typed;
      const message = `the variable ${name} is not set, so Flux replaces it with nothing`;
      const fix = `Set it in the postBuild of Kustomization ${owner.name}, give a default (\${${name}:=value}), or write $\${${name}} to keep the text.`;
      faults.push({ ...located(where(`\${${typed}`), message, fix), kind: "unset-variable", fatal: false });
    }
    if (substituted?.malformed) {
      const fix =
        "Write $${ to keep the text, or annotate the object kustomize.toolkit.fluxcd.io/substitute: disabled.";
      const message = "Flux cannot read this ${…} as a variable, and fails the Kustomization";
      faults.push({ ...located(where(substituted.malformed), message, fix), kind: "invalid-object", fatal: false });
    }
    if (!built) {
      const message = `${known?.id ?? "an object"} is not a valid manifest${substituted ? " once its variables are substituted" : ""}`;
      const fix = "Give it a kind and a name as text, and quote values that hold a variable.";
      faults.push({ ...located(where("${"), message, fix), kind: "invalid-object", fatal: false });
      return [];
    }
    let merged: DataMap | undefined;
    const { id, apiVersion, kind, namespace, name } = built;
    const object: FluxObject = {
      ...{ id, apiVersion, kind, namespace, name, file, owner, encrypted: isCiphertext(text) },
      get value() {
        return common ? (merged ??= mergeMaps(built.value, common)) : built.value;
      },
      standIn: substituted && buildStandIn(text, substituted.text, built),
      at: (keys = []) => positionOf(inputs, origin, built, keys),
    };
    return [object];
  });
  return { objects, faults };
}
