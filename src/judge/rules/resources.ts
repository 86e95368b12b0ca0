// Judges each object by its API and its schema: from a CRD in the repository, or else from those that we carry.
import { dig, isRecord, listAt, textAt, unique } from "../../base/data";
import { count } from "../../base/terminal";
import { isBefore, minorOf } from "../../base/versions";
import { OLDEST_KUBERNETES } from "../../model/facts/kubernetes";
import { LATER_FLUX_FIELDS, loadFluxSchemas } from "../../model/facts/schemas";
import { NEWEST_FLUX } from "../../model/facts/served-apis";
import type { Problem } from "../../repository/flux/model";
import { groupOf } from "../../repository/flux/object";
import { crdProviders, groupKind, type Provider } from "../crd/providers";
import { validateResource, validateValue } from "../crd/validate";
import { spellPath, type NotRun, type Validation, type Violation } from "../crd/violation";
import { isBuiltIn, isFluxKind, judgeFluxApi, judgeKubernetesApi, type ApiFault } from "../objects/apis";
import { isFullyKnown, listApplied, type AppliedObject } from "../objects/applied";
import { loadBuiltInJudge, type BuiltInJudge } from "../objects/built-in";
import { checkFluxSpec, namesOperatorKind } from "../objects/flux-checks";
import { checkCustomPods } from "../objects/custom-pods";
import { createVerdictCache } from "../objects/once";
import { reportUnserved, type Unserved } from "../objects/unserved";
import { weighViolation } from "../objects/weigh";
import type { Report, Rules, Subject } from "../subject/rule";
import { isReported } from "./cluster";

interface SchemaResult {
  violations: Violation[];
  /** A sentence that says where the schema is from. */
  origin?: string;
  /** What to make of a field or a choice that the cluster's version may have, unlike our schema. */
  novelty?: "warning" | "unchecked";
}

interface Judging {
  subject: Subject;
  report: Report;
  builtIn: BuiltInJudge;
  /** These are reported at the end, since many may have one cause. */
  unserved: Unserved[];
}

const onceBySchema = createVerdictCache<Violation[] | undefined>();
const onceByCrd = createVerdictCache<Promise<Validation>>();

function reportApi({ report }: Judging, applied: AppliedObject, { certainty, field, problem, fix }: ApiFault): void {
  const { object, rendering } = applied;
  if (certainty === "unknown") return report.skip(object.id, `it ${problem}`, "schema");
  const advice = rendering
    ? `${fix} It comes from chart ${rendering.chart.name}, which a newer version may mend.`
    : fix;
  const severity = certainty === "certain" && applied.isLocal ? "error" : "warning";
  report.find("api-not-served", applied.at([field]), `${object.id} ${problem}`, advice, severity);
}

function judgeBuiltIn(judging: Judging, applied: AppliedObject): SchemaResult | undefined {
  const { subject, report, builtIn } = judging;
  const version = applied.isLocal ? subject.cluster.kubernetesVersion : undefined;
  const fault = judgeKubernetesApi(applied.object, version);
  if (fault) return void reportApi(judging, applied, fault);
  if (applied.object.kind === "CustomResourceDefinition" || !isFullyKnown(applied)) return undefined;
  const violations = onceBySchema(subject.repository, applied.object, () => builtIn.validate(applied.object));
  if (!violations) return void report.skip(applied.object.id, "we carry no schema of its API", "schema");
  const isCovered = version && !isBefore(builtIn.version, version) && !isBefore(version, OLDEST_KUBERNETES);
  return {
    violations,
    novelty: isCovered ? undefined : "warning",
    origin: `Our schema is from Kubernetes ${builtIn.version}.`,
  };
}

async function judgeFluxKind(judging: Judging, applied: AppliedObject): Promise<SchemaResult | undefined> {
  const { object, isLocal } = applied;
  const version = isLocal ? judging.subject.cluster.fluxVersion : undefined;
  const fault = judgeFluxApi(object, version);
  if (fault) reportApi(judging, applied, fault);
  if (fault?.certainty === "certain" || !isFullyKnown(applied)) return undefined;
  const table = await loadFluxSchemas();
  const type = table.kinds[`${object.apiVersion}/${object.kind}`]?.type;
  if (!type) judging.report.skip("resource-invalid", `we carry no schema of ${object.apiVersion}`, "schema");
  const minor = version && minorOf(version);
  const later = !minor || isBefore(table.version, minor) ? LATER_FLUX_FIELDS.get(object.kind) : undefined;
  const validate = (): Violation[] => (type ? validateValue(object.value, table.types[type], true).violations : []);
  const violations = onceBySchema(judging.subject.repository, object, validate) ?? [];
  return {
    violations: violations.filter((one) => !later?.test(one.path.join(".")) && !namesOperatorKind(object, one)),
    novelty: minor === table.version ? undefined : minor && isBefore(NEWEST_FLUX, minor) ? "unchecked" : "warning",
    origin: `Our schema is from Flux ${table.version}.`,
  };
}

function reportNotRun(report: Report, { crd }: Provider, notRun: NotRun[]): void {
  for (const reason of unique(notRun.map((one) => one.reason))) {
    const rules = unique(notRun.flatMap((one) => (one.reason === reason && one.rule ? `\`${one.rule}\`` : [])));
    const what = rules.length > 0 ? count(rules.length, "CEL rule") : "a pattern";
    report.skip(crd.id, [`${what} did not run (${reason})`, ...rules].join("\n"), "crd-rule");
  }
}

async function judgeByCrd(
  { report, unserved }: Judging,
  applied: AppliedObject,
  provider: Provider,
): Promise<SchemaResult | undefined> {
  if (!isFullyKnown(applied)) return undefined;
  const [{ object }, { crd, origin }] = [applied, provider];
  const served = listAt(crd.value, "spec", "versions").filter((version) => dig(version, "served") !== false);
  const names = served.map((version) => `${groupOf(object.apiVersion)}/${textAt(version, "name")}`);
  const version = served[names.indexOf(object.apiVersion)];
  if (!isRecord(version)) return void unserved.push({ applied, provider, served: names });
  const { violations, notRun } = await onceByCrd(version, object, () => validateResource(object.value, version));
  reportNotRun(report, provider, notRun);
  return { violations, origin: `The CRD is from ${origin}.` };
}

async function reportViolations(judging: Judging, applied: AppliedObject, result: SchemaResult): Promise<void> {
  const [{ subject, report }, { object, rendering }] = [judging, applied];
  const rule = isBuiltIn(object) ? "object-invalid" : "resource-invalid";
  for (const violation of result.violations) {
    const { path, problem, mayBeNewer } = violation;
    const consequence = weighViolation(subject.cluster, applied, violation);
    if (!consequence || (await isReported(subject, object, violation))) continue;
    const at = applied.at(path);
    // The reader has told of a value that a variable gave the wrong type, and knows the cause.
    const isTold = ({ kind, file, line }: Problem): boolean =>
      kind === "invalid-object" && file === at.file && line === at.line;
    if (!rendering && subject.cluster.problems.some(isTold)) continue;
    const novelty = mayBeNewer ? result.novelty : undefined;
    const field = spellPath(path) || "it";
    if (novelty === "unchecked") {
      report.skip(rule, `${object.kind} ${field} may be newer than our schema`, "schema");
      continue;
    }
    const fix = consequence.fix ?? violation.fix ?? (rendering ? "Change the values that give it." : "Change it.");
    const showsOrigin = novelty !== undefined || (result.novelty === undefined && rule === "resource-invalid");
    report.find(
      rule,
      at,
      `${object.id}: ${field} ${problem}${novelty ? "" : consequence.effect}`,
      showsOrigin && result.origin ? `${fix} ${result.origin}` : fix,
      novelty ?? consequence.severity,
    );
  }
}

async function judgeCustom(judging: Judging, applied: AppliedObject): Promise<void> {
  const { object, declaration, rendering } = applied;
  const [provider] = crdProviders(judging.subject).get(groupKind(object)) ?? [];
  const carried = !provider && isFluxKind(object) ? await judgeFluxKind(judging, applied) : undefined;
  const result = provider ? await judgeByCrd(judging, applied, provider) : carried;
  if (result) await reportViolations(judging, applied, result);
  if (!rendering && declaration.encrypted) judging.report.skip(object.id, "it is encrypted, so it was not validated");
  if (!isFullyKnown(applied)) return;
  const told = new Set(result?.violations.map(({ path }) => spellPath(path)));
  const more = [
    ...judging.builtIn.validateMetadata(object),
    ...(isFluxKind(object) ? checkFluxSpec(object) : checkCustomPods(object)),
  ];
  const violations = more.filter(({ path }) => !told.has(spellPath(path)));
  await reportViolations(judging, applied, { violations });
}

export const resourceRules: Rules = async (subject, report) => {
  const judging: Judging = { subject, report, builtIn: await loadBuiltInJudge(), unserved: [] };
  for (const applied of listApplied(subject)) {
    const { object } = applied;
    if (!isBuiltIn(object) || crdProviders(subject).has(groupKind(object))) await judgeCustom(judging, applied);
    else {
      const result = judgeBuiltIn(judging, applied);
      if (result?.violations.length) await reportViolations(judging, applied, result);
    }
  }
  reportUnserved(judging.unserved, report);
};
