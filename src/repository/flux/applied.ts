import { InputError, located, startOf, type Position, orInputError } from "../../base/located";
import { dig, isDataMap, mergeMaps, type DataMap, type KeyPath } from "../../base/data";
import { parseYaml } from "../../base/yaml";
import { readYamlData } from "../../base/yaml-data";
import type { Reader } from "./build";
import type { InputFault, Inputs } from "./inputs";
import type { FluxObject, KubeObject, Kustomization } from "./model";
import { isCiphertext, kubeObject } from "./object";
import { parseAsHelm, parseObject } from "./parse";
import { substitute, type Variables } from "./substitute";
import { listSubstitutionFaults, type Substitution } from "./substitution-faults";
import { findText, positionOf, searchOrigin, takeOrigin } from "./trace";

/** Only a text that is refused needs the slower parser, which says why. */
const parseOne = (text: string): DataMap[string] | undefined => readYamlData(text) ?? parseYaml("", text)[0]?.value;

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
  const substitutions: Substitution[] = [];
  const common = commonMetadataOf(owner.object);
  const top = inputs.kustomizations.get(inputs.folder)?.file ?? inputs.folder;

  /** Text into which a variable went is read at once, and as Flux reads it: as YAML 1.1, in which `off` is false. */
  function parsed(text: string, lazily: boolean): KubeObject | InputError | undefined {
    return orInputError(() => {
      if (!reader.objects.has(text))
        reader.objects.set(text, lazily ? parseObject(text, parseOne) : kubeObject(parseAsHelm(text)));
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
    const readAsTyped = (): KubeObject | undefined => {
      const typed = parsed(text, true);
      return typed instanceof InputError ? undefined : typed;
    };
    const known = built ?? readAsTyped();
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
    const at = (keys: KeyPath = []): Position => (built ? positionOf(inputs, origin, built, keys) : startOf(file));
    if (substituted)
      substitutions.push({
        ...substituted,
        isSecret: known?.kind === "Secret",
        readAsTyped,
        built,
        findText: where,
        at,
      });
    if (!built) {
      const message = `${known?.id ?? "an object"} is not a valid manifest${substituted ? " once its variables are substituted" : ""}`;
      const fix = "Give it a kind and a name as text, and quote values that hold a variable.";
      faults.push({ ...located(where("${"), message, fix), kind: "invalid-object", fatal: false });
      return [];
    }
    let merged: DataMap | undefined;
    const { id, apiVersion, kind, namespace, name } = built;
    const object: FluxObject = {
      id,
      apiVersion,
      kind,
      namespace,
      name,
      file,
      owner,
      encrypted: isCiphertext(text),
      get value() {
        return common ? (merged ??= mergeMaps(built.value, common)) : built.value;
      },
      standIn: substituted && buildStandIn(text, substituted.text, built),
      at,
    };
    return [object];
  });
  if (variables) faults.push(...listSubstitutionFaults(substitutions, owner.name, variables));
  return { objects, faults };
}
