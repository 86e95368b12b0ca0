// The objects that the Flux Operator makes of a ResourceSet.
import { isDeepStrictEqual } from "node:util";
import { dig, listAt, mergeMaps, type DataMap, type KeyPath } from "../../base/data";
import { located } from "../../base/located";
import { commonMetadataOf } from "./applied";
import { isCredential, mapScalars } from "./credentials";
import type { InputFault } from "./inputs";
import { splitDocuments } from "./kustomize";
import type { FluxObject, KubeObject, Kustomization, Lookup, Reference } from "./model";
import { groupOf, kubeObject, namespaceOf, readOperatorAnnotation, referenceIn } from "./object";
import { parseAsHelm } from "./parse";
import { combineInputs, explainOutsideInputs, orderProviders } from "./resource-set-inputs";
import { ResourceSetSpec } from "./schema";
import { createStandIns } from "./stand-ins";
import { renderTemplate, TemplateFault, writeGoYaml } from "./template";

/** The ConfigMap or Secret whose data the operator copies into an object of a ResourceSet. */
export function findCopied(object: FluxObject): Reference | undefined {
  if (object.owner.object?.kind !== "ResourceSet" || object.apiVersion !== "v1") return undefined;
  const [namespace, name] = readOperatorAnnotation(object, "copyFrom")?.split("/") ?? [];
  return namespace && name ? { kind: object.kind, namespace, name } : undefined;
}

/** Gives a copy's original in its place, since the copy has no data in git. Without the original, its data is unknown. */
export function followCopies(find: Lookup): Lookup {
  return (reference) => {
    const object = find(reference);
    const copied = object && findCopied(object);
    if (!copied) return object;
    const original = find(copied);
    return original && findCopied(original) ? undefined : original;
  };
}

export type ResourceSet = Kustomization & { object: FluxObject };

export function declareResourceSet(object: FluxObject): ResourceSet {
  const { owner } = object;
  // An entry that only waits for its object to exist has no kind here, so that it is never taken for a wait until Ready.
  const awaited = listAt(object.value, "spec", "dependsOn").map((entry) =>
    dig(entry, "ready") === true ? referenceIn(object, entry, "") : { ...referenceIn(object, entry, ""), kind: "" },
  );
  return {
    namespace: namespaceOf(object),
    name: object.name,
    object,
    parent: owner,
    path: owner.path,
    sourceRef: owner.sourceRef,
    dependsOn: awaited,
    state: "external",
    hasUnknownVariables: owner.hasUnknownVariables,
    files: [object.file],
    objects: [],
  };
}

interface Template {
  text: string;
  path: KeyPath;
}

function listTemplates({ value }: KubeObject): Template[] {
  const spec = ResourceSetSpec.parse(value.spec);
  const holders = [
    { holder: spec, base: ["spec"] },
    ...spec.steps.map((holder, index) => ({ holder, base: ["spec", "steps", index] })),
  ];
  return holders.flatMap(({ holder: { resources, resourcesTemplate }, base }) => [
    ...resources.map((one, index) => ({ text: writeGoYaml(one), path: [...base, "resources", index] })),
    ...(resourcesTemplate ? [{ text: resourcesTemplate, path: [...base, "resourcesTemplate"] }] : []),
  ]);
}

function readObjects(text: string): KubeObject[] {
  return splitDocuments(text).flatMap((document) => {
    if (!/^[ \t]*[^\s#]/m.test(document)) return [];
    const object = kubeObject(parseAsHelm(document));
    if (!object) throw new TemplateFault("its template gives something that is not read as an object");
    return object;
  });
}

interface Generated {
  object: KubeObject;
  /** Where its template is in the ResourceSet. */
  path: KeyPath;
}

interface Failure {
  fault: TemplateFault;
  path: KeyPath;
}

function generateObjects(set: KubeObject, providers: KubeObject[]): Generated[] | Failure {
  const inputs = combineInputs(set, providers);
  if (!inputs) return { fault: new TemplateFault("its inputs have too many permutations"), path: ["spec", "inputs"] };
  // Templates are rendered once without inputs, unless providers were to give some.
  const turns = inputs.length > 0 || providers.length > 0 ? inputs : [{}];
  const generated = new Map<string, Generated>();
  for (const { text, path } of listTemplates(set)) {
    try {
      for (const object of turns.flatMap((one) => readObjects(renderTemplate(text, one)))) {
        const key = `${groupOf(object.apiVersion)} ${object.id}`;
        if (!generated.has(key) && readOperatorAnnotation(object, "reconcile") !== "disabled")
          generated.set(key, { object, path });
      }
    } catch (fault) {
      if (fault instanceof TemplateFault) return { fault, path };
      throw fault;
    }
  }
  return [...generated.values()];
}

/** The same objects made from stand-ins for secret variables and inputs. Undefined when there are no secrets. */
function generateStandIns(set: FluxObject, providers: FluxObject[]): DataMap[] | undefined {
  const standInFor = createStandIns();
  function replaceSecrets(object: FluxObject, field: string): KubeObject {
    const value = object.standIn ?? object.value;
    const given = dig(value, "spec", field) as DataMap | undefined;
    if (!given) return { ...object, value };
    const masked = mapScalars(given, (scalar, keys) => (isCredential(scalar, keys) ? standInFor(scalar) : scalar));
    return { ...object, value: mergeMaps(value, { spec: { [field]: masked } }) };
  }
  const [other, others] = [replaceSecrets(set, "inputs"), providers.map((one) => replaceSecrets(one, "defaultValues"))];
  const readValues = (objects: KubeObject[]): DataMap[] => objects.map(({ value }) => value);
  if (isDeepStrictEqual(readValues([set, ...providers]), readValues([other, ...others]))) return undefined;
  const generated = generateObjects(other, others);
  return Array.isArray(generated) ? generated.map(({ object }) => object.value) : [];
}

export function describeUnreadSet({ object }: ResourceSet, path: KeyPath, reason: string): InputFault {
  const message = `what it generates is not read: ${reason}`;
  return { ...located(object.at(path), message, ""), kind: "resource-set", fatal: true };
}

function describeFailure(set: ResourceSet, { fault, path }: Failure): InputFault {
  const { message, missingKey } = fault;
  if (missingKey === undefined) return describeUnreadSet(set, path, message);
  if (missingKey === "id" && dig(set.object.value, "spec", "inputsFrom"))
    return describeUnreadSet(set, path, "its template reads a provider's `id`, which only the cluster knows");
  const fix = `Give each input that key, or read it with \`get inputs "${missingKey}"\`.`;
  const cause = `${set.object.id} generates nothing: ${message}`;
  return { ...located(set.object.at(path), cause, fix), kind: "invalid-object", fatal: true };
}

/** `matched` are the providers that each entry of its `inputsFrom` finds. */
export function expandResourceSet(set: ResourceSet, matched: FluxObject[][]): FluxObject[] | InputFault {
  const outside = explainOutsideInputs(matched);
  if (outside) return describeUnreadSet(set, ["spec", "inputsFrom"], outside);
  const { object: holder } = set;
  const providers = orderProviders(matched);
  const generated = generateObjects(holder, providers);
  if (!Array.isArray(generated)) return describeFailure(set, generated);
  const standIns = generateStandIns(holder, providers);
  const common = commonMetadataOf(holder) ?? {};

  return generated.map(({ object, path }, index) => {
    const { apiVersion, kind } = object;
    const other = standIns && ((standIns.length === generated.length && standIns[index]) || { apiVersion, kind });
    const isText = path.at(-1) === "resourcesTemplate";
    return {
      ...object,
      value: mergeMaps(object.value, common),
      standIn: other && !isDeepStrictEqual(other, object.value) ? mergeMaps(other, common) : undefined,
      file: holder.file,
      owner: set,
      encrypted: holder.encrypted,
      at: (inner = []) => holder.at(isText ? path : [...path, ...(inner.length > 0 ? inner : ["metadata", "name"])]),
    };
  });
}
