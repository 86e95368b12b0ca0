export type ProblemKind =
  // Flux would fail on these.
  | "missing-path"
  | "missing-source"
  | "missing-ref"
  | "missing-chart"
  | "invalid-file"
  | "invalid-object"
  | "build-failed"
  // A variable without a value or default, although every `substituteFrom` could be read. Flux refuses it from 2.9.
  | "refused-variable"
  | "unset-variable"
  // The repository does not tell whether a variable is set.
  | "unknown-variable"
  // The cluster may hold what the repository lacks: a `valuesFrom` or `substituteFrom` that is absent or encrypted.
  | "missing-values"
  | "encrypted-values"
  // Flux can read these, and we cannot.
  | "external-source"
  | "remote-base"
  | "variable-path"
  | "resource-set"
  | "git-unread";
