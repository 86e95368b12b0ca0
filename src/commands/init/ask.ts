// The questions on a terminal.
import { isCancel, select, text } from "@clack/prompts";
import { refusal } from "../../base/located";
import { expectedFor, type Answers } from "./answers";
import { githubRemoteOf } from "./remote";

/** Ctrl-D closes the input and leaves the prompt unanswered, so that Node.js would end as if all were well. */
async function awaitAnswer<T>(prompt: (signal: AbortSignal) => Promise<T | symbol>): Promise<T> {
  const controller = new AbortController();
  const cancel = (): void => controller.abort();
  process.once("beforeExit", cancel);
  const answer = await prompt(controller.signal).finally(() => process.off("beforeExit", cancel));
  if (isCancel(answer) || typeof answer === "symbol") throw refusal("cancelled", "Nothing was written.");
  return answer;
}

async function ask(key: keyof Answers, message: string, required: boolean, initialValue?: string): Promise<string> {
  const validate = (typed = ""): string | undefined => {
    const expected = typed.trim() === "" && !required ? undefined : expectedFor(key, typed.trim());
    return expected && `Give ${expected}.`;
  };
  return (
    await awaitAnswer<string>((signal) => text({ message, initialValue, validate, signal, output: process.stderr }))
  ).trim();
}

async function askPreset(): Promise<Answers["preset"]> {
  const options = [
    { value: "gpu" as const, label: "gpu", hint: "GPU and EFA nodes, none running until you ask" },
    { value: "cpu" as const, label: "cpu", hint: "general-purpose nodes only" },
    { value: "training" as const, label: "training", hint: "a GPU pool with storage, a queue and monitoring" },
  ];
  return awaitAnswer<Answers["preset"]>((signal) =>
    select({ message: "Preset", options, signal, output: process.stderr }),
  );
}

/** Asks for what `given` leaves out. */
export async function askForTheRest(given: Partial<Answers>, root: string, env: NodeJS.ProcessEnv): Promise<Answers> {
  const guessed = { region: env.AWS_REGION ?? env.AWS_DEFAULT_REGION, github: githubRemoteOf(root) };
  const name = given.name ?? (await ask("name", "Cluster name", true));
  const region = given.region ?? (await ask("region", "AWS region", true, guessed.region));
  const preset = given.preset ?? (await askPreset());
  const github =
    given.github ?? (await ask("github", "GitHub repository, as OWNER/REPO (optional)", false, guessed.github));
  const admin = given.admin ?? [await ask("admin", "ARN of the IAM role that administers it (optional)", false)];
  return { name, region, preset, github: github || undefined, admin: admin.filter(Boolean) };
}
