import { spawn } from "node:child_process";
import { once } from "node:events";
import { which } from "../support/tools";

/** Only util-linux's `script` takes these flags. */
export function lacksTerminal() {
  const missing = process.platform !== "linux" || !which("script");
  if (missing) console.warn("Skipping the tests that need a terminal: they use util-linux's script");
  return missing;
}

/** Runs a command on a pseudo-terminal, and types each answer once its question shows. Returns all that was shown. */
export async function answerOnTerminal(command: string[], cwd: string, dialogue: [question: string, keys: string][]) {
  const line = `stty cols 120 rows 40; ${command.map((word) => `'${word}'`).join(" ")}`;
  const child = spawn("script", ["-qec", line, "/dev/null"], { cwd, env: { ...process.env, CI: "", TERM: "xterm" } });
  const left = [...dialogue];
  let screen = "";
  child.stdout.setEncoding("utf8").on("data", (chunk) => {
    screen += chunk;
    if (left.length > 0 && screen.includes(left[0][0])) child.stdin.write(left.shift()![1]);
  });
  await once(child, "close");
  return screen;
}
