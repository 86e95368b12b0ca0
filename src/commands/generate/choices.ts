import { posix } from "node:path";
import { refusal } from "../../base/located";
import { nearest } from "../../base/nearest";
import type { Choice } from "./reconcile";
import type { GenerateOptions } from "./result";

/** What `--keep` and `--overwrite` say about each of `paths`. The most specific flag wins. */
export function choicesFor(paths: string[], options: GenerateOptions): (path: string) => Choice | undefined {
  const given = new Map<string, Choice["take"]>();
  const covers = (target: string, path: string): boolean => target === "." || `${path}/`.startsWith(`${target}/`);
  for (const take of ["keep", "overwrite"] as const) {
    for (const typed of options[take] ?? []) {
      const target = posix.normalize(typed.replaceAll("\\", "/")).replace(/\/$/, "");
      if (typed === "" || !paths.some((path) => covers(target, path))) {
        const near = nearest(target, paths);
        const fix = near ? `Did you mean ${near}?` : "Give a file or folder, relative to the repository.";
        throw refusal(`--${take} ${typed} names no generated file`, fix);
      }
      if ((given.get(target) ?? take) !== take) {
        throw refusal(`${typed} is given to both --keep and --overwrite`, "Choose one of them.");
      }
      given.set(target, take);
    }
  }
  const specificFirst = [...given].sort(([a], [b]) => b.length - a.length);
  return (path) => {
    const [target, take] = specificFirst.find(([one]) => covers(one, path)) ?? [];
    return take && { take, always: target === path };
  };
}
