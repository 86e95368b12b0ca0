import { count, formatLocated, printable, type Paint } from "../../base/terminal";
import type { UpgradeReport, UpgradeStep } from "./step";

const APPLIED_BY = { flux: "Flux applies it", terraform: "apply the Terraform", hand: "by hand" };

export function describeStep({ name, from, to, reason, appliedBy, withPrevious }: UpgradeStep): string {
  const versions = [from, to].filter((version) => version !== null).join(" to ");
  const how = withPrevious && appliedBy !== "hand" ? "in the same apply" : APPLIED_BY[appliedBy];
  return `${name}${versions && `, ${versions}`} (${how}): ${reason}`;
}

export function describeSupport({ from, supportEnds }: UpgradeReport, now: Date): string {
  if (!supportEnds) return "";
  return `EKS's standard support for ${from} ${now < new Date(supportEnds) ? "ends" : "ended"} on ${supportEnds}.`;
}

function describeOutcome({ blockers, steps, notWritten, downloadFailed }: UpgradeReport): string {
  if (blockers.length > 0) return `${count(blockers.length, "blocker")} must go before any step is written.`;
  if (notWritten) return `Nothing was written. The next step is ${notWritten}.`;
  if (downloadFailed) return "A download failed, so steps and blockers may be missing.";
  const written = steps.find((step) => step.written);
  if (written) return `Wrote the step for ${written.name}. Merge it, see it applied, and only then write the next.`;
  return steps.some(({ appliedBy }) => appliedBy !== "hand") ? "--write makes the first step that takes an edit." : "";
}

export function formatUpgrade(report: UpgradeReport, now: Date, paint: Paint): string {
  const { cluster, from, to, blockers, steps, skipped } = report;
  const way = from === to ? `is on Kubernetes ${from}` : `goes from Kubernetes ${from} to ${to}`;
  const idle = steps.length === 0 && "No step remains.";
  const lines = steps.flatMap((step, index) => [
    ...(step.round === steps[index - 1]?.round ? [] : [paint("bold", `Steps for ${step.round}`)]),
    `${String(index + 1).padStart(3)}. ${step.written ? paint("green", "written: ") : ""}${printable(describeStep(step))}`,
  ]);
  const unread = skipped.map(({ name, reason }) => `  ${printable(`${name}: ${reason}`)}`);
  return [
    [`${printable(cluster)} ${way}.`, describeSupport(report, now), idle].filter(Boolean).join(" "),
    ...blockers.map((one) => formatLocated({ ...one, message: `${one.message} [${one.rule}]` }, "error", paint)),
    lines.join("\n"),
    unread.length > 0 && [paint("bold", "Not checked"), ...unread].join("\n"),
    printable(describeOutcome(report)),
  ]
    .filter(Boolean)
    .join("\n\n");
}
