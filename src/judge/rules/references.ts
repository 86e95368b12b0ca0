// Objects, and keys in them, that others name and nothing defines.
import { mapAt, textAt } from "../../base/data";
import { nearest } from "../../base/nearest";
import { readSwitch } from "../../repository/flux/object";
import { findObject, reportAbsence } from "../objects/absence";
import {
  findInValues,
  isFullyKnown,
  listApplied,
  listPods,
  mayBePartial,
  type AppliedObject,
} from "../objects/applied";
import { isCopied, isFilledSecret } from "../objects/makers";
import { listObjectReferences, listPodReferences, type ObjectReference } from "../objects/references";
import type { Report, Rules, Subject } from "../subject/rule";

/** Empty when something in the cluster may fill the object in. */
function listKeys(target: AppliedObject): string[] {
  const { object, declaration, rendering } = target;
  const isToken = textAt(object.value, "type") === "kubernetes.io/service-account-token";
  const isSeed = rendering
    ? !isFullyKnown(target)
    : mayBePartial(target) || readSwitch(declaration, "ssa") === "ifnotpresent";
  if (isToken || isSeed || isCopied(object)) return [];
  return ["data", "stringData", "binaryData"].flatMap((field) => Object.keys(mapAt(object.value, field)));
}

function judgeKeys(from: AppliedObject, { keys }: ObjectReference, target: AppliedObject, report: Report): void {
  const known = keys.length > 0 ? listKeys(target) : [];
  for (const [path, key] of known.length > 0 ? keys : []) {
    if (known.includes(key) || [key, ...known].some((one) => one.includes("${"))) continue;
    const meant = nearest(key, known);
    report.find(
      "reference-missing",
      from.at(path),
      `${from.object.id} needs the key "${key}", which ${target.object.id} lacks`,
      meant ? `Did you mean "${meant}"?` : "Add the key, or set `optional: true`.",
      // A chart's hook or controller may add keys to the chart's own object.
      target.rendering ? "warning" : "error",
    );
  }
}

/** A chart's hook or controller may make what the chart names by itself, and so only the user's names are judged. */
function isChartsOwn({ rendering }: AppliedObject, { kind, name }: ObjectReference): boolean {
  if (!rendering || kind === "ServiceAccount" || kind.endsWith("Class")) return false;
  return findInValues(rendering.release.values, (value) => value === name).length === 0;
}

function judgeReference(subject: Subject, from: AppliedObject, reference: ObjectReference, report: Report): void {
  const target = findObject(subject, reference);
  if (from.rendering && from.rendering === target?.rendering) return;
  if (!target) return isChartsOwn(from, reference) ? undefined : reportAbsence(subject, from, reference, report);
  if (!isFilledSecret(subject, reference)) judgeKeys(from, reference, target, report);
}

export const referenceRules: Rules = (subject, report) => {
  for (const { applied, path } of listPods(subject)) {
    for (const reference of listPodReferences(applied.object, path))
      judgeReference(subject, applied, reference, report);
  }
  for (const applied of listApplied(subject).filter((one) => one.isLocal && isFullyKnown(one))) {
    for (const reference of listObjectReferences(applied.object)) judgeReference(subject, applied, reference, report);
  }
};
