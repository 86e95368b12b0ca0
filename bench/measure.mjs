// Runs a program and reads what it and its children cost.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";

// GNU time gives the peak memory; bash gives times to the millisecond, where GNU time rounds to ten.
const TIMED =
  'TIMEFORMAT="%3R %3U %3S"; { time "$(type -P gtime || type -P time)" -f %M -o "$0.memory" "$@" >"$0.out" 2>"$0.err"; } 2>"$0.time"';

/** `{ wall, cpu }` in seconds, `memory` in MiB, and `stdout`. The program must succeed. */
export async function measure(command, { cwd, env, scratch }) {
  const log = join(scratch, "last-run");
  const child = spawn("bash", ["-c", TIMED, log, ...command], { cwd, env, stdio: "ignore" });
  const [code] = await once(child, "close");
  const read = (suffix) => readFileSync(`${log}.${suffix}`, "utf8");
  if (code !== 0) throw new Error(`${command.join(" ")} exited ${code}\n${read("err")}${read("out").slice(-2000)}`);
  const [wall, user, system] = read("time").split(" ").map(Number);
  return { wall, cpu: user + system, memory: Number(read("memory")) / 1024, stdout: read("out") };
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The median cost of each job. They take turns, so that a change in the machine's load falls on all alike. */
export async function medians(runs, jobs) {
  const samples = jobs.map(() => []);
  for (let run = 0; run < runs; run++) {
    for (const [index, job] of jobs.entries()) samples[index].push(await job());
  }
  return samples.map((own) => {
    const keys = Object.keys(own[0]).filter((key) => typeof own[0][key] === "number");
    return { ...own[0], ...Object.fromEntries(keys.map((key) => [key, median(own.map((sample) => sample[key]))])) };
  });
}
