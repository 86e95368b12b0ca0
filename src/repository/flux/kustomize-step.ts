import { appliedObjects } from "./applied";
import { build, type Reader } from "./build";
import type { BuildStep } from "./walk";

/** The step of a cluster's walk that runs the real kustomize. */
export function createKustomizeStep(reader: Reader): BuildStep {
  return async ({ kustomization, inputs, top, at }) => {
    const { documents, faults } = await build(reader, inputs, top, at);
    return {
      faults,
      apply: documents && ((variables) => appliedObjects(reader, kustomization, inputs, documents, variables)),
    };
  };
}
