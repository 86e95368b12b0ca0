import type { Config } from "../../model/config/load";
import { byPosition, InputError, located } from "../../base/located";
import { byText } from "../../base/data";
import { nearest } from "../../base/nearest";
import { RULE_IDS, RULES, type RuleId } from "../../judge/findings/catalog";
import type { CheckResult } from "../../judge/findings/findings";
import type { Report } from "../../judge/subject/rule";

/** The rules in `check.ignore`. A mistyped id is refused, or the rule would go on failing with no hint why. */
export function ignoredRules(config: Config | undefined): Set<RuleId> {
  const ids = config?.settings.check?.ignore ?? [];
  const faults = ids.flatMap((id, index) => {
    if (!config || Object.hasOwn(RULES, id)) return [];
    const near = nearest(id, RULE_IDS);
    const fix = near ? `Did you mean "${near}"?` : `The rules are: ${RULE_IDS.join(", ")}.`;
    return [located(config.document.at(["check", "ignore", index]), `there is no rule "${id}"`, fix)];
  });
  if (faults.length > 0) throw new InputError(faults);
  return new Set(ids as RuleId[]);
}

type Collected = Pick<CheckResult, "findings" | "placement" | "nodeSets" | "skipped">;

export interface Collector {
  /** `""` stands for the repository as a whole. */
  reportFor: (cluster: string) => Report;
  collected(): Collected;
}

const distinct = <T>(items: T[]): T[] => [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];

/** `hide` takes Secret data out of a text: helm and kustomize quote their input when they fail. */
export function createCollector(ignored: Set<RuleId>, hide: (text: string) => string): Collector {
  const all: Collected = { findings: [], placement: [], nodeSets: [], skipped: [] };
  const reports = new Map<string, Report>();
  const create = (cluster: string): Report => ({
    find(rule, at, message, fix, severity = RULES[rule].severity) {
      if (!ignored.has(rule)) all.findings.push({ rule, severity, cluster, ...located(at, hide(message), hide(fix)) });
    },
    skip: (name, reason) => void all.skipped.push({ name, reason: hide(reason) }),
    place(names, rows) {
      all.nodeSets.push({ cluster, names });
      all.placement.push(...rows.map((row) => ({ cluster, ...row })));
    },
  });
  return {
    reportFor(cluster) {
      const report = reports.get(cluster) ?? create(cluster);
      reports.set(cluster, report);
      return report;
    },
    collected: () => ({
      ...all,
      findings: distinct(all.findings).sort(
        (a, b) =>
          byText(a.severity, b.severity) || byPosition(a, b) || byText(a.rule, b.rule) || byText(a.cluster, b.cluster),
      ),
      skipped: distinct(all.skipped),
    }),
  };
}
