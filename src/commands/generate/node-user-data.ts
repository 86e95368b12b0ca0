// What a node runs or is told before it joins.
import type { NodeSet } from "../../model/cluster/model";

export function bootstrapScript({ preBootstrapCommands }: NodeSet): string | undefined {
  if (preBootstrapCommands.length === 0) return undefined;
  const commands = preBootstrapCommands.map((command) => command.replace(/\n+$/, ""));
  return ["#!/bin/bash", "set -o errexit", ...commands, ""].join("\n");
}
