// Where objects ask for volumes.
import { dig, isRecord, textAt, type KeyPath } from "../../base/data";
import type { Subject } from "../subject/rule";
import { isBuiltIn, isFluxKind } from "./apis";
import { findInValues, isFullyKnown, listApplied, listOfKind, listPods, type AppliedObject } from "./applied";
import { findAll } from "./checks";

export interface Claim {
  applied: AppliedObject;
  /** Where its spec is in the object. */
  path: KeyPath;
  spec: unknown;
  /** Undefined asks for the default class, and empty text for none. */
  className: string | undefined;
}

function readClaim(applied: AppliedObject, path: KeyPath): Claim[] {
  const claim = dig(applied.object.value, ...path);
  const annotated = textAt(claim, "metadata", "annotations", "volume.beta.kubernetes.io/storage-class");
  const spec = dig(claim, "spec");
  if (!isRecord(spec)) return [];
  return [{ applied, path: [...path, "spec"], spec, className: annotated ?? textAt(spec, "storageClassName") }];
}

/** Operators, such as Prometheus's, take a claim under the key that a pod's ephemeral volume has. */
function findInCustom(applied: AppliedObject): Claim[] {
  if (!applied.isLocal || isBuiltIn(applied.object) || isFluxKind(applied.object)) return [];
  const paths = findInValues(applied.object.value, (_, key) => key === "volumeClaimTemplate");
  return paths.flatMap((path) => readClaim(applied, path));
}

export function listClaims(subject: Subject): Claim[] {
  const findAt = (applied: AppliedObject, start: KeyPath, pattern: string): Claim[] =>
    findAll(dig(applied.object.value, ...start), pattern).flatMap(([path]) => readClaim(applied, [...start, ...path]));
  return [
    ...listOfKind(subject, "PersistentVolumeClaim").flatMap((applied) => readClaim(applied, [])),
    ...listOfKind(subject, "StatefulSet").flatMap((applied) => findAt(applied, [], "spec.volumeClaimTemplates.*")),
    ...listPods(subject)
      .filter(({ applied }) => isBuiltIn(applied.object))
      .flatMap(({ applied, path }) => findAt(applied, path, "volumes.*.ephemeral.volumeClaimTemplate")),
    ...listApplied(subject).flatMap(findInCustom),
  ].filter(({ applied }) => isFullyKnown(applied));
}
