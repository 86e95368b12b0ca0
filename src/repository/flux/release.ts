import { createHash } from "node:crypto";
import { posix } from "node:path";
import { InputError, located, type Position } from "../../base/located";
import { dig, listAt, textAt, type KeyPath } from "../../base/data";
import { isBelow } from "../../base/tree";
import { cleanPath, type UnreadSource } from "./artifact";
import { isUnreadSource } from "./git-source";
import type { ChartSource, FluxObject, Problem, ProblemKind, Reference, Release } from "./model";
import { isFlux, namespaceOf, objectId, referenceIn } from "./object";
import { findArtifact, type Known } from "./sources";
import { valuesOf } from "./values";
import { findUnknownField } from "./variables";

type ChartFields = Pick<
  Release,
  | "chart"
  | "chartFiles"
  | "chartName"
  | "source"
  | "versionAt"
  | "valuesFiles"
  | "ignoreMissingValuesFiles"
  | "unresolved"
>;

/** A field that should be text, and that YAML may have read as a number. */
function scalarAt(object: FluxObject, ...path: KeyPath): string | undefined {
  const value = dig(object.value, ...path);
  return typeof value === "string" || typeof value === "number" ? String(value) || undefined : undefined;
}

/** Helm's names hold 53 characters; helm-controller shortens longer ones with a hash. */
function releaseNameOf(object: FluxObject): string {
  const target = scalarAt(object, "spec", "targetNamespace");
  const name = scalarAt(object, "spec", "releaseName") ?? (target ? `${target}-${object.name}` : object.name);
  return name.length <= 53
    ? name
    : `${name.slice(0, 40)}-${createHash("sha256").update(name).digest("hex").slice(0, 12)}`;
}

function ociChart(source: FluxObject): ChartSource & { type: "oci" } {
  const url = (scalarAt(source, "spec", "url") ?? "").replace(/\/+$/, "");
  const [digest, semver, semverFilter, tag] = ["digest", "semver", "semverFilter", "tag"].map((field) =>
    scalarAt(source, "spec", "ref", field),
  );
  return {
    type: "oci",
    url,
    name: posix.basename(url),
    version: semver ?? tag ?? "latest",
    tag: !semver,
    ...(digest && { digest }),
    ...(semverFilter && { semverFilter }),
    insecure: dig(source.value, "spec", "insecure") === true,
  };
}

function repositoryChart(source: FluxObject, name: string, version: string): ChartSource {
  const url = scalarAt(source, "spec", "url") ?? "";
  if (!url.startsWith("oci://")) return { type: "http", url, name, version };
  const insecure = dig(source.value, "spec", "insecure") === true;
  return {
    type: "oci",
    url: `${url.replace(/\/+$/, "")}/${name}`,
    name: posix.basename(name),
    version,
    tag: false,
    insecure,
  };
}

/** The source and the path of a HelmRelease's or HelmChart's chart, when that is among a source's files. */
export function findChartPlace(object: FluxObject): { sourceRef: Reference; path: string } | undefined {
  if (!isFlux(object, "HelmRelease") && !isFlux(object, "HelmChart")) return undefined;
  const base = object.kind === "HelmChart" ? ["spec"] : ["spec", "chart", "spec"];
  const sourceRef = referenceIn(object, dig(object.value, ...base, "sourceRef"), "HelmRepository");
  if (sourceRef.kind === "HelmRepository") return undefined;
  return { sourceRef, path: cleanPath(scalarAt(object, ...base, "chart") ?? ".") };
}

function chartOf(known: Known, release: FluxObject): ChartFields {
  const fields: ChartFields = {
    chart: undefined,
    chartName: release.name,
    source: undefined,
    unresolved: undefined,
    valuesFiles: [],
    ignoreMissingValuesFiles: false,
    versionAt: () => release.at(["spec", "chartRef"]),
  };
  const fail = (kind: ProblemKind, at: Position, message: string, fix: string): ChartFields => {
    return { ...fields, unresolved: { ...located(at, message, fix), kind, name: release.id } };
  };
  const lacking = (reference: Reference, at: Position): ChartFields => {
    const id = objectId(reference);
    if (fields.source || reference.kind === "ExternalArtifact") {
      return fail("external-source", at, `its chart comes from ${id}, which is not this repository`, "");
    }
    const fix = "Add it to a kustomization.yaml that this cluster applies, or correct the name and namespace here.";
    return fail("missing-source", at, `its source ${id} is not in the repository`, fix);
  };

  const unknownRef = findUnknownField(release, [["spec", "chartRef"]]);
  if (unknownRef) return fail("variable-path", unknownRef, unknownRef.message, "");

  let [holder, base]: [FluxObject, KeyPath] = [release, ["spec", "chart", "spec"]];
  if (dig(release.value, "spec", "chartRef")) {
    const reference = referenceIn(release, dig(release.value, "spec", "chartRef"), "OCIRepository");
    const target = known.find(reference);
    if (!target) return lacking(reference, release.at(["spec", "chartRef", "name"]));
    if (target.kind === "OCIRepository") {
      const chart = ociChart(target);
      const versionAt = (): Position => target.at(["spec", "ref", chart.tag ? "tag" : "semver"]);
      return { ...fields, chart, chartName: chart.name, source: target, versionAt };
    }
    [holder, base] = [target, ["spec"]];
  }

  const at = (...path: KeyPath): Position => holder.at([...base, ...path]);
  const name = scalarAt(holder, ...base, "chart");
  if (!name) return fail("invalid-object", at(), "it names no chart", "Set `chart.spec.chart`, or `chartRef`.");
  const reference = referenceIn(holder, dig(holder.value, ...base, "sourceRef"), "HelmRepository");
  const valuesFiles = [textAt(holder.value, ...base, "valuesFile") ?? [], listAt(holder.value, ...base, "valuesFiles")];
  Object.assign(fields, {
    chartName: posix.basename(name),
    source: known.find(reference),
    versionAt: () => at("version"),
    valuesFiles: valuesFiles.flat().map(String).map(cleanPath),
    ignoreMissingValuesFiles: dig(holder.value, ...base, "ignoreMissingValuesFiles") === true,
  });
  const inSource = reference.kind === "HelmRepository" ? [] : ["chart"];
  const unknown = findUnknownField(
    holder,
    ["sourceRef", "valuesFiles", ...inSource].map((field) => [...base, field]),
  );
  if (unknown) return fail("variable-path", unknown, unknown.message, "");
  if (reference.kind === "HelmRepository") {
    if (!fields.source) return lacking(reference, at("sourceRef", "name"));
    return { ...fields, chart: repositoryChart(fields.source, name, scalarAt(holder, ...base, "version") ?? "*") };
  }

  const path = cleanPath(name);
  const artifact = findArtifact(known, reference, path);
  const refuse = ({ kind, message, fix }: UnreadSource): ChartFields =>
    kind === "external-source" || kind === "missing-source"
      ? lacking(reference, at("sourceRef", "name"))
      : fail(kind, at("sourceRef", "name"), message, fix);
  if (isUnreadSource(artifact)) return refuse(artifact);
  const gap = artifact.gaps?.find(({ folder }) => isBelow(folder, path));
  if (gap) return refuse(gap);
  fields.chartFiles = { artifact, path };
  if (artifact.isFile(path))
    return { ...fields, chart: { type: "local", path: artifact.origin(path), name: fields.chartName, version: "*" } };
  const file = posix.join(path, "Chart.yaml");
  if (!artifact.isFile(file)) {
    return fail(
      "missing-chart",
      at("chart"),
      `${file} does not exist`,
      "Give the chart's path from the top of the repository.",
    );
  }
  const documents = artifact.documents(file);
  const metadata = documents instanceof InputError ? undefined : documents[0];
  const chartName = textAt(metadata?.value, "name") ?? fields.chartName;
  const chart: ChartSource = {
    type: "local",
    path: posix.dirname(artifact.origin(file)),
    name: chartName,
    version: metadata?.sourceAt(["version"]) ?? "*",
  };
  return {
    ...fields,
    chart,
    chartName,
    versionAt: () => metadata?.at(["version"]) ?? at("chart"),
  };
}

/** Why a chart whose address holds a variable that only the cluster knows cannot be fetched. */
function unknownVariable({ chart, versionAt }: ChartFields, release: FluxObject): Problem | undefined {
  if (!chart || chart.type === "local" || !`${chart.url} ${chart.name} ${chart.version}`.includes("${"))
    return undefined;
  const message = "its chart's URL, name or version holds a variable that only the cluster knows; give it with --var";
  return { ...located(versionAt(), message, ""), kind: "missing-values", name: release.id };
}

export function releaseOf(
  known: Known,
  cluster: string,
  object: FluxObject,
): { release: Release; problems: Problem[]; secrets: string[] } {
  const fields = chartOf(known, object);
  const unresolved = fields.unresolved ?? unknownVariable(fields, object);
  const { values, partial, secrets, problems } = valuesOf(object, known.find);
  const release: Release = {
    ...fields,
    cluster,
    namespace: namespaceOf(object),
    name: object.name,
    object,
    releaseName: releaseNameOf(object),
    targetNamespace: scalarAt(object, "spec", "targetNamespace") ?? namespaceOf(object),
    dependsOn: listAt(object.value, "spec", "dependsOn").map((entry) => referenceIn(object, entry, "HelmRelease")),
    chart: unresolved ? undefined : fields.chart,
    unresolved,
    values,
    partialValues: partial,
  };
  return { release, problems: unresolved ? [unresolved, ...problems] : problems, secrets };
}
