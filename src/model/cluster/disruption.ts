import { dig, textAt, textsAt } from "../../base/data";

/** Whether a NodePool's budgets let Karpenter replace no drifted node, at any time. */
export function holdsDrift(budgets: readonly unknown[]): boolean {
  return budgets.some((budget) => {
    const reasons = textsAt(budget, "reasons");
    const isZero = /^0%?$/.test(textAt(budget, "nodes") ?? "");
    return isZero && !dig(budget, "schedule") && (reasons.length === 0 || reasons.includes("Drifted"));
  });
}
