// The bot's tests review the same few files hundreds of times, so the real helm and kustomize see each input once.
import { createHash } from "node:crypto";
import { oncePerKey } from "../../src/base/once";
import type * as programs from "../../src/base/program";
import { workTree } from "../../src/base/tree";

/** For `vi.mock` of src/base/program. A program works only on the files in its temporary folder. */
export function shareProgramRuns(real: typeof programs): typeof programs {
  const results = oncePerKey<ReturnType<typeof real.runProgram>>();
  const runProgram: typeof real.runProgram = (program, args, folder, env) => {
    const files = workTree(folder);
    const hash = createHash("sha256").update([program, ...args].join(" ").replaceAll(folder, ""));
    for (const path of files.paths()) hash.update(path).update(files.read(path)!);
    return results(hash.digest("hex"), () => real.runProgram(program, args, folder, env));
  };
  return { ...real, runProgram };
}
