// Whether a node's label meets a requirement of a pod or of a NodePool.
import { agreed, type Truth } from "./truth";

/** The node has this label, with a value that the repository does not tell. */
export const SOME_VALUE = Symbol("some value");
/** The repository does not tell whether the node has this label. */
export const UNDECIDED = Symbol("undecided");

/** Undefined when the node lacks the label; a list when it has one of those values. */
export type Label = string | readonly string[] | undefined | typeof SOME_VALUE | typeof UNDECIDED;

export interface LabelRequirement {
  key: string;
  operator: string;
  values?: string[] | undefined;
  minValues?: number | undefined;
}

/** A variable that Flux has not substituted has a value that only the cluster knows. */
export const hasVariable = (...texts: string[]): boolean => texts.some((text) => text.includes("${"));

const parseWholeNumber = (text: string | undefined): bigint | undefined =>
  text !== undefined && /^[+-]?\d+$/.test(text) ? BigInt(text) : undefined;

export function meets({ key, operator, values = [] }: LabelRequirement, label: Label): Truth {
  if (label === UNDECIDED || hasVariable(key)) return undefined;
  if (operator === "Exists") return label !== undefined;
  if (operator === "DoesNotExist") return label === undefined;
  if (label === undefined) return operator === "NotIn";
  if (label === SOME_VALUE) return undefined;
  if (typeof label !== "string") return agreed(label.map((one) => meets({ key, operator, values }, one)));
  if (operator === "In" || operator === "NotIn") {
    if (values.includes(label)) return operator === "In";
    return hasVariable(label, ...values) ? undefined : operator === "NotIn";
  }
  const [have, bound] = [parseWholeNumber(label), parseWholeNumber(values[0])];
  if (have === undefined || bound === undefined) return hasVariable(label, ...values) ? undefined : false;
  // Only NodePools have the last two.
  return { Gt: have > bound, Lt: have < bound, Gte: have >= bound, Lte: have <= bound }[operator];
}
