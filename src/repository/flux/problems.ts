// What each kind of problem means for a report. `check`, `diff` and `build` all ask here.
import type { Problem, ProblemKind } from "./model";

/**
 * `fails`: Flux would fail on it. `values`: the objects are known, and only some of their values are not, or are empty.
 * `unread`: Flux can read a part that we did not.
 */
const MEANINGS: Record<ProblemKind, "fails" | "values" | "unread"> = {
  "missing-path": "fails",
  "missing-source": "fails",
  "missing-ref": "fails",
  "missing-chart": "fails",
  "invalid-file": "fails",
  "invalid-object": "fails",
  "build-failed": "fails",
  "refused-variable": "fails",
  "unset-variable": "values",
  "unknown-variable": "values",
  "missing-values": "values",
  "encrypted-values": "values",
  "external-source": "unread",
  "remote-base": "unread",
  "variable-path": "unread",
  "resource-set": "unread",
  "git-unread": "unread",
};

type Kinded = Pick<Problem, "kind">;

export const isUnreadPart = ({ kind }: Kinded): boolean => MEANINGS[kind] === "unread";

/** Whether the part that was not read may lead to files of this repository. */
export const hidesOwnFiles = ({ kind }: Kinded): boolean => kind === "variable-path" || kind === "resource-set";

/** Whether a cluster may get objects that are not among those read. No report is complete then. */
export const hidesObjects = ({ kind }: Kinded): boolean => MEANINGS[kind] !== "values";

/** Whether the command that met the problem should fail. A remote base that was tried may be a wrong address. */
export const failsCommand = ({ kind }: Kinded, offline: boolean): boolean =>
  MEANINGS[kind] === "fails" || (kind === "remote-base" && !offline);
