import type { ClusterConfig } from "../config/load";
import { located, type Located, type Position } from "../../base/located";
import type { KeyPath } from "../../base/data";

export interface Faults {
  errors: Located[];
  warnings: Located[];
}

/** A place in one cluster's settings. Paths are relative to it. Resolving goes on after a fault, to find them all. */
export interface ConfigLocation {
  /** For messages: `node group "gpu"`. */
  subject: string;
  error(path: KeyPath, message: string, fix: string): void;
  warn(path: KeyPath, message: string, fix: string): void;
  at: (path: KeyPath) => Position;
  isWritten(path: KeyPath): boolean;
  isOwn(path: KeyPath): boolean;
  within(path: KeyPath, subject: string): ConfigLocation;
}

export function locateIn(cluster: ClusterConfig, faults: Faults): ConfigLocation {
  const at = (base: KeyPath, subject: string): ConfigLocation => ({
    subject,
    error: (path, message, fix) => void faults.errors.push(located(cluster.at([...base, ...path]), message, fix)),
    warn: (path, message, fix) => void faults.warnings.push(located(cluster.at([...base, ...path]), message, fix)),
    at: (path) => cluster.at([...base, ...path]),
    isWritten: (path) => cluster.isWritten([...base, ...path]),
    isOwn: (path) => cluster.isOwn([...base, ...path]),
    within: (path, name) => at([...base, ...path], name),
  });
  return at([], `cluster "${cluster.key}"`);
}
