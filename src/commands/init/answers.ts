// What `init` needs to know, and the check on each answer.
import * as z from "zod";
import { awsName, principalArn, region } from "../../model/config/fields";
import { configSchema } from "../../model/config/schema";
import { InputError, located, NOWHERE } from "../../base/located";

export const PRESETS = ["gpu", "cpu", "training"] as const;

export interface Answers {
  /** The cluster's key. */
  name: string;
  region: string;
  /** Default: `gpu`. */
  preset?: (typeof PRESETS)[number];
  /** `OWNER/REPO`. */
  github?: string;
  /** ARNs of IAM roles or users. */
  admin?: string[];
}

const SHAPES = {
  name: awsName,
  region,
  preset: z.enum(PRESETS, `one of ${PRESETS.join(", ")}`),
  github: configSchema.shape.github.unwrap().shape.repository,
  admin: principalArn,
};

const EXAMPLES = { name: "research", region: "us-west-2" };

/** What was expected instead, when the text is no valid answer. */
export function expectedFor(key: keyof Answers, text: string): string | undefined {
  return z.safeParse(SHAPES[key], text).error?.issues[0]?.message;
}

/** Throws an InputError that names each bad flag, and with `complete` each missing one. */
export function checkAnswers(answers: Partial<Answers>, complete: boolean): void {
  const faults = (Object.keys(SHAPES) as (keyof Answers)[]).flatMap((key) =>
    [answers[key] ?? []].flat().flatMap((text) => {
      const expected = expectedFor(key, text);
      return expected ? located(NOWHERE, `${JSON.stringify(text)} is not valid for --${key}`, `Give ${expected}.`) : [];
    }),
  );
  for (const key of complete ? (["name", "region"] as const) : []) {
    if (answers[key] === undefined)
      faults.push(located(NOWHERE, `--${key} is missing`, `For example: --${key} ${EXAMPLES[key]}`));
  }
  if (faults.length > 0) throw new InputError(faults);
}
