// The Kubernetes versions that each Flux minor is tested on, from its release notes.
import { isBefore, minorOf } from "../../base/versions";

const SUPPORT = [
  ["2.0", "1.24", "1.27"],
  ["2.1", "1.25", "1.28"],
  ["2.2", "1.26", "1.28"],
  ["2.3", "1.28", "1.30"],
  ["2.4", "1.29", "1.31"],
  ["2.5", "1.30", "1.32"],
  ["2.6", "1.31", "1.33"],
  ["2.7", "1.32", "1.34"],
  ["2.8", "1.33", "1.35"],
  ["2.9", "1.34", "1.36"],
] as const;

/** Undefined for a Flux that is newer than the table. */
export function fluxSupports(flux: string, kubernetes: string): boolean | undefined {
  const row = SUPPORT.find(([minor]) => minor === minorOf(flux));
  if (!row) return isBefore(flux, SUPPORT[0][0]) ? false : undefined;
  return !isBefore(kubernetes, row[1]) && !isBefore(row[2], kubernetes);
}

/** The oldest Flux minor that supports a Kubernetes minor, if the table has one. */
export function firstFluxFor(kubernetes: string): string | undefined {
  return SUPPORT.find(([minor]) => fluxSupports(minor, kubernetes))?.[0];
}
