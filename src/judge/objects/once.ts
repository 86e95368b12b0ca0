// The clusters of a fleet mostly get the same objects, which need judging only once.
import { memoizeWeakly, oncePerKey } from "../../base/once";
import type { KubeObject } from "../../repository/flux/model";

type Printed = KubeObject & { text?: string };

/** Keeps each object's verdict for as long as `scope` lives, such as a run's repository or a CRD's schema. */
export function createVerdictCache<T>(): (scope: object, object: Printed, judge: () => T) => T {
  const findCache = memoizeWeakly(() => oncePerKey<T>());
  return (scope, object, judge) =>
    findCache(scope)(`${object.id}\n${object.text ?? JSON.stringify(object.value)}`, judge);
}
