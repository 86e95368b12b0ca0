import { appliedObjects } from "./applied";
import { build, type Reader } from "./build";
import { createGitReader } from "./git-source";
import type { BuildStep, Depth } from "./walk";

/** The built depth, which runs the real kustomize. */
export function createBuiltDepth(reader: Reader): Depth {
  const buildStep: BuildStep = async ({ kustomization, inputs, top, at }) => {
    const { documents, faults } = await build(reader, inputs, top, at);
    return {
      faults,
      apply: documents && ((variables) => appliedObjects(reader, kustomization, inputs, documents, variables)),
    };
  };
  return { build: buildStep, variables: reader.run.variables, readGit: createGitReader(reader.run.remotes) };
}
