import { statSync } from "node:fs";
import { resolve } from "node:path";
import { CommanderError } from "commander";
import { codeOf, InputError, located, messageOf, NOWHERE, refusal, type Located } from "../base/located";
import { createContext, type Context } from "./context";
import { buildProgram, type SharedFlags } from "./program";

function parseMirror(flag: string): [string, string] {
  const [, host, url] = /^([^=/\s]+)=(https?:\/\/.+)$/.exec(flag) ?? [];
  if (host && url && URL.canParse(url)) return [host, url];
  // The value is not repeated: a mirror's URL may hold a password.
  throw refusal("--mirror needs HOST=URL", "For example: --mirror public.ecr.aws=http://127.0.0.1:5000");
}

function contextFor({ C: dir = ".", json = false, mirror = [] }: SharedFlags): Context {
  if (!statSync(dir, { throwIfNoEntry: false })?.isDirectory()) {
    throw refusal(`${dir} is not a folder`, "Give -C the folder of the repository.");
  }
  return createContext(resolve(dir), json, Object.fromEntries(mirror.map(parseMirror)));
}

function faultsOf(error: unknown): Located[] {
  if (error instanceof InputError) return error.errors;
  if (error instanceof CommanderError) {
    return [located(NOWHERE, error.message.replace(/^error: /, ""), "Run `gitops-init --help` for the usage.")];
  }
  if (process.env.GITOPS_INIT_DEBUG) console.error(error);
  const fix = codeOf(error)?.match(/^E[A-Z]+$/)
    ? "Check that the path exists, that you may use it, and that the disk has room. Then run the command again."
    : "This is a bug in gitops-init. Set GITOPS_INIT_DEBUG=1 to get a stack trace for the report.";
  return [located(NOWHERE, messageOf(error), fix)];
}

/** Node.js would print the line of the bundle that threw, which is most of the program. */
function guardProcess(report: (faults: Located[]) => void): void {
  function stop(faults: Located[]): never {
    report(faults);
    process.exit(2);
  }
  // There is nowhere left to say that stderr failed, and the result does not depend on it.
  process.stderr.on("error", () => undefined);
  process.stdout.on("error", (error) => {
    // A reader such as `head` may close the pipe early.
    if (codeOf(error) === "EPIPE") return;
    stop([located(NOWHERE, `cannot write the output (${messageOf(error)}); make room, or send it elsewhere`, "")]);
  });
  process.on("uncaughtException", (error) => stop(faultsOf(error)));
  process.on("unhandledRejection", (error) => stop(faultsOf(error)));
}

export async function main(args: string[]): Promise<number> {
  let context = createContext(".", args.includes("--json"), {});
  guardProcess((faults) => context.faults("error", faults));
  let exitCode = 0;
  const program = buildProgram(async (flags, command) => {
    context = contextFor(flags);
    exitCode = await command(context);
  });
  try {
    await program.parseAsync(args, { from: "user" });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return 0;
    const errors = faultsOf(error);
    context.faults("error", errors);
    context.result({ errors }, () => "");
    return 2;
  }
}
