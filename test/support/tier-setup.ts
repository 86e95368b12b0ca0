import type { TestProject } from "vitest/node";
import { installTools } from "./tools";

/** Vitest calls this only for a tier that has a selected test. */
export default function setup({ name }: TestProject) {
  installTools(name === "quick" ? "quick" : "slow");
}
