// The sets of inputs that a ResourceSet's templates are rendered with.
import { byText, dig, isDataMap, mapAt, textAt, unique, type DataMap } from "../../base/data";
import type { FluxObject, KubeObject } from "./model";
import { isOperatorKind } from "./object";
import { ResourceSetSpec, type LabelSelector } from "./schema";

const PROVIDER = "ResourceSetInputProvider";

/** The operator refuses more. */
const MOST_PERMUTATIONS = 10_000;

function isSelected({ matchLabels, matchExpressions }: LabelSelector, { value }: KubeObject): boolean {
  const labels = mapAt(value, "metadata", "labels");
  return (
    Object.entries(matchLabels).every(([key, wanted]) => dig(labels, key) === wanted) &&
    matchExpressions.every(({ key = "", operator = "", values }) => {
      const label = textAt(labels, key);
      const matches = label !== undefined && (/Exists?$/.test(operator) || values.includes(label));
      return matches === (operator === "In" || operator === "Exists");
    })
  );
}

/** The providers that each entry of `inputsFrom` finds among some objects. */
export function matchProviders(set: FluxObject, objects: FluxObject[]): FluxObject[][] {
  return ResourceSetSpec.parse(set.value.spec).inputsFrom.map(({ name, selector }) =>
    objects.filter(
      (one) =>
        isOperatorKind(one, PROVIDER) &&
        one.namespace === set.namespace &&
        (name ? one.name === name : selector !== undefined && isSelected(selector, one)),
    ),
  );
}

export const orderProviders = (matched: FluxObject[][]): FluxObject[] =>
  unique(matched.flat()).sort((a, b) => byText(a.name, b.name));

/** Why some inputs are not in git. Undefined when all are. */
export function explainOutsideInputs(matched: FluxObject[][]): string | undefined {
  if (matched.some((found) => found.length === 0))
    return `it takes inputs from a ${PROVIDER} that is not in the repository`;
  const dynamic = matched.flat().find(({ value }) => textAt(value, "spec", "type") !== "Static");
  return dynamic && `it takes inputs from ${dynamic.id}, which gets them from outside the repository`;
}

function computeAdler32(text: string): number {
  let [low, high] = [1, 0];
  for (const byte of Buffer.from(text)) {
    low = (low + byte) % 65_521;
    high = (high + low) % 65_521;
  }
  return high * 65_536 + low;
}

/** The key of a provider's inputs in a permutation. */
const spellKey = (name: string): string => (name.toLowerCase().match(/[a-z\d]+/g) ?? []).join("_");

function permute(lists: { name: string; inputs: DataMap[] }[]): DataMap[] | undefined {
  if (lists.reduce((count, { inputs }) => count * inputs.length, 1) > MOST_PERMUTATIONS) return undefined;
  let rows: { inputs: DataMap; parts: string[] }[] = lists.length > 0 ? [{ inputs: {}, parts: [] }] : [];
  for (const { name, inputs } of lists) {
    const key = spellKey(name);
    rows = rows.flatMap((row) =>
      inputs.map((one, index) => ({ inputs: { ...row.inputs, [key]: one }, parts: [...row.parts, `${key}=${index}`] })),
    );
  }
  return rows.map(({ inputs, parts }) => ({ ...inputs, id: String(computeAdler32(parts.join("/"))) }));
}

/** Undefined when there are too many. A static provider's `id` is left out, since the cluster makes it up. */
export function combineInputs(set: KubeObject, providers: KubeObject[]): DataMap[] | undefined {
  const { inputs: own, inputStrategy } = ResourceSetSpec.parse(set.value.spec);
  const lists = [set, ...providers].map((holder) => {
    const { apiVersion, kind, name, namespace = "" } = holder;
    const given = holder === set ? own.filter(isDataMap) : [mapAt(holder.value, "spec", "defaultValues") as DataMap];
    return { name, inputs: given.map((one) => ({ ...one, provider: { apiVersion, kind, name, namespace } })) };
  });
  if (inputStrategy.name !== "Permute") return lists.flatMap(({ inputs }) => inputs);
  return permute(lists.filter(({ inputs }) => inputs.length > 0 || inputStrategy.includeEmptyProviders));
}
