import type { ClusterConfig } from "../config/load";
import { located, type Located } from "../report/located";
import type { KeyPath } from "../text/data";

export interface Faults {
  errors: Located[];
  warnings: Located[];
}

/** A place in one cluster's settings. Paths are relative to it. Resolving goes on after a fault, to find them all. */
export interface Scope {
  /** For messages: `node group "gpu"`. */
  subject: string;
  error(path: KeyPath, message: string, fix: string): void;
  warn(path: KeyPath, message: string, fix: string): void;
  isWritten(path: KeyPath): boolean;
  isOwn(path: KeyPath): boolean;
  within(path: KeyPath, subject: string): Scope;
}

export function scopeOf(cluster: ClusterConfig, faults: Faults): Scope {
  const at = (base: KeyPath, subject: string): Scope => ({
    subject,
    error: (path, message, fix) => void faults.errors.push(located(cluster.at([...base, ...path]), message, fix)),
    warn: (path, message, fix) => void faults.warnings.push(located(cluster.at([...base, ...path]), message, fix)),
    isWritten: (path) => cluster.isWritten([...base, ...path]),
    isOwn: (path) => cluster.isOwn([...base, ...path]),
    within: (path, name) => at([...base, ...path], name),
  });
  return at([], `cluster "${cluster.key}"`);
}
