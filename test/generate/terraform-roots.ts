import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { generateFrom, generateSample, SAMPLES } from "../manifests/samples";

const EVERY_KEY = "every key";

export const CONFIGS = [...SAMPLES, EVERY_KEY];

/** The generated repository, and the folder of each cluster's root module by its key. */
export async function terraformRoots(config: string) {
  const repo = await (config === EVERY_KEY
    ? generateFrom(readFileSync(new URL("every-key.yaml", import.meta.url), "utf8"))
    : generateSample(config));
  const keys = readdirSync(join(repo.dir, "terraform")).filter((name) => !name.startsWith("."));
  return { repo, roots: Object.fromEntries(keys.map((key) => [key, join(repo.dir, "terraform", key)])) };
}
