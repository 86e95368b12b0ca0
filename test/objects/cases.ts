// Judges many small cases in one run of `check`, since each run starts kustomize.
import { expect, it } from "vitest";
import { lazy } from "../../src/base/once";
import type { CheckResult } from "../../src/commands/check";
import { lineOf } from "../check/cluster";
import { yaml } from "../flux/manifests";
import type { Files } from "../support/repo";
import { inNamespace } from "./objects";

/** `says` matches the severity, the rule, the line that is pointed at, the message and the fix, joined by " | ". */
export type Case = [title: string, says: RegExp, faulty: object[], sound: object[]];

export const describeFindings = ({ findings }: Pick<CheckResult, "findings">, files: Files) =>
  findings.map((one) =>
    [`${one.severity} ${one.rule}`, one.file in files ? lineOf(files, one) : one.file, one.message, one.fix].join(
      " | ",
    ),
  );

/** Each list of objects gets a file and a namespace of its own, and a Namespace among them gets that name. */
export function testCases(cases: Case[], checkFiles: (files: Files) => Promise<CheckResult>, folder: string) {
  const place = (name: string, objects) => [
    `${folder}/${name}.yaml`,
    yaml(
      ...objects.map((one) =>
        one.kind === "Namespace" ? { ...one, metadata: { ...one.metadata, name } } : inNamespace(name, one),
      ),
    ).replaceAll("$HERE", name),
  ];
  const files = Object.fromEntries(
    cases.flatMap(([, , faulty, sound], index) => [place(`faulty-${index}`, faulty), place(`sound-${index}`, sound)]),
  );
  const result = lazy(() => checkFiles(files));
  const findIn = async (name: string) => {
    const findings = (await result()).findings.filter(({ file }) => file === `${folder}/${name}.yaml`);
    return describeFindings({ findings }, files);
  };
  it.each(cases.map(([title, says], index) => [title, says, index] as const))("finds %s", async (_, says, index) => {
    expect(await findIn(`faulty-${index}`)).toEqual([expect.stringMatching(says)]);
    expect(await findIn(`sound-${index}`)).toEqual([]);
  });
}
