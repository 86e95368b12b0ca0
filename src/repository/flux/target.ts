// Which objects the `target` of a kustomize patch selects.
import { dig } from "../../base/data";
import type { KubeObject } from "./model";
import { groupOf } from "./object";
import type { PatchTarget } from "./schema";

/** An object at the moment when a patch meets it. */
export interface PatchCandidate {
  apiVersion: string;
  kind: string;
  /** The one that it was written with and the one that it has now. A target may use either. */
  names: string[];
  namespaces: string[];
  labels: unknown;
  annotations: unknown;
}

type TextTest = (text: string) => boolean;

/** Undefined for a pattern that JavaScript would not read as Go does. */
function compilePattern(pattern: string | undefined, anchored: boolean): TextTest | undefined {
  if (!pattern) return () => true;
  if (/\[:\w+:\]|\\[pPAzQ]/.test(pattern)) return undefined;
  try {
    const expression = new RegExp(anchored ? `^(?:${pattern})$` : pattern);
    return (text) => expression.test(text);
  } catch {
    return undefined;
  }
}

function matchesSelector(selector: string | undefined, labels: unknown): boolean {
  return (selector?.match(/(?:[^,(]|\([^)]*\))+/g) ?? []).every((term) => {
    const [, not, key = "", operator, operand = ""] =
      /^\s*(!?)\s*([^\s=!]+)\s*(==?|!=|in\b|notin\b)?(.*)$/.exec(term) ?? [];
    const value = dig(labels, key) as string | number | boolean | undefined;
    if (!operator) return (value !== undefined) !== Boolean(not);
    const listed = operand.split(",").some((one) => value !== undefined && one.replace(/[()\s]/g, "") === `${value}`);
    return listed !== (operator === "!=" || operator === "notin");
  });
}

/** Undefined when the target uses syntax that we do not read, so that nothing tells what it selects. */
export function compileTarget(target: PatchTarget): ((candidate: PatchCandidate) => boolean) | undefined {
  const patterns = [target.group, target.version, target.kind, target.name, target.namespace];
  const [group, version, kind, name, namespace] = patterns.map((pattern) => compilePattern(pattern, true));
  if (!group || !version || !kind || !name || !namespace) return undefined;
  if (/[<>]/.test(`${target.labelSelector} ${target.annotationSelector}`)) return undefined;
  return (one) =>
    kind(one.kind) &&
    one.names.some(name) &&
    one.namespaces.some(namespace) &&
    group(groupOf(one.apiVersion)) &&
    version(one.apiVersion.slice(one.apiVersion.indexOf("/") + 1)) &&
    matchesSelector(target.labelSelector, one.labels) &&
    matchesSelector(target.annotationSelector, one.annotations);
}

/**
 * Whether a target may have selected an object that is already built. Later steps may have changed its namespace and
 * labels, and added to its name, so only the kind and a part of the name can rule it out.
 */
export function compileBuiltTarget(target: PatchTarget): (object: Pick<KubeObject, "kind" | "name">) => boolean {
  const [kind, name] = [compilePattern(target.kind, false), compilePattern(target.name, false)];
  return (object) => (kind?.(object.kind) ?? true) && (name?.(object.name) ?? true);
}
