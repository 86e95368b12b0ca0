import type { Config } from "../../model/config/load";
import { byPosition, InputError, located } from "../../base/located";
import { byText } from "../../base/data";
import { nearest } from "../../base/nearest";
import { RULE_IDS, RULES, type RuleId } from "../findings/catalog";
import type { CheckResult } from "../findings/findings";
import type { FluxCluster } from "../../repository/flux/model";
import { secretDataIn } from "../../repository/change/hide";
import { hideQuotedInput, hiderOf } from "../../repository/flux/secrets";
import { findDerived } from "../../repository/flux/stand-ins";
import type { Report } from "./rule";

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

export type Collected = Pick<CheckResult, "findings" | "placement" | "nodeSets" | "skipped">;

export interface Collector {
  /** `""` stands for the repository as a whole. */
  reportFor: (cluster: string) => Report;
  /** Keeps these texts out of all that is collected, earlier or later. */
  conceal(secrets: string[]): void;
  collected(): Collected;
}

const distinct = <T>(items: T[]): T[] => [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];

/** The secret text in a cluster's own objects, which a rule's message may quote. */
export function listSecrets({ secrets, objects }: FluxCluster): string[] {
  const derived = objects.flatMap((object) => (object.standIn ? findDerived(object.value, object.standIn) : []));
  return [...secrets, ...secretDataIn(objects), ...derived];
}

function hideSecrets({ findings, placement, nodeSets, skipped }: Collected, secrets: Set<string>): Collected {
  const hideKnown = hiderOf([...secrets]);
  const hide = (text: string): string => hideKnown(hideQuotedInput(text));
  return {
    findings: findings.map((finding) => ({ ...finding, message: hide(finding.message), fix: hide(finding.fix) })),
    placement: placement.map((row) => ({ ...row, workload: hide(row.workload) })),
    nodeSets,
    skipped: skipped.map(({ name, reason, code }) => ({ name: hide(name), reason: hide(reason), code })),
  };
}

export function createCollector(ignored: Set<RuleId>): Collector {
  const secrets = new Set<string>();
  const all: Collected = { findings: [], placement: [], nodeSets: [], skipped: [] };
  const reports = new Map<string, Report>();
  const create = (cluster: string): Report => ({
    find(rule, at, message, fix, severity = RULES[rule].severity) {
      if (!ignored.has(rule)) all.findings.push({ rule, severity, cluster, ...located(at, message, fix) });
    },
    skip: (name, reason, code = "undecided") => void all.skipped.push({ name, reason, code }),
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
    conceal(more) {
      for (const secret of more) secrets.add(secret);
    },
    collected() {
      const shown = hideSecrets(all, secrets);
      const findings = distinct(shown.findings).sort(
        (a, b) =>
          byText(a.severity, b.severity) || byPosition(a, b) || byText(a.rule, b.rule) || byText(a.cluster, b.cluster),
      );
      return { ...shown, findings, skipped: distinct(shown.skipped) };
    },
  };
}
