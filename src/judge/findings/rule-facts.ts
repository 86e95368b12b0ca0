export type Severity = "error" | "warning";

export interface RuleFacts {
  /** The usual severity. A finding may be milder where the repository leaves room for doubt. */
  severity: Severity;
  /** It looks inside charts, so `--offline` leaves it out. */
  charts: boolean;
  /** What it finds, as docs/rules.md says it. */
  finds: string;
}

export const error = (finds: string): RuleFacts => ({ severity: "error", charts: false, finds });
export const warning = (finds: string): RuleFacts => ({ severity: "warning", charts: false, finds });
export const inCharts = (rule: RuleFacts): RuleFacts => ({ ...rule, charts: true });
