// The pins in Flux's objects and in EC2NodeClasses.
import { posix } from "node:path";
import type { Position } from "../../base/located";
import { unique } from "../../base/data";
import { exactVersion, slotId, tailOf, unresolved } from "./pin";
import type { ClusterOf, Findings, Pin, Skip, Slot, Source } from "./pin";
import { amiPin, AMI_SOURCE } from "./ami";
import { VERSION_FIELDS, type Fields, type Manifest, type Patch } from "./manifest";
import { placeManifests, type Placed } from "./place";
import { knownNamespace, resolverFor, show, type Reference, type Resolve } from "./references";
import type { Scan } from "./scan";

/** What one object pins, or why it pins nothing that we can move. */
interface Reading {
  name: string;
  at: Slot | Position;
  outcome: string | Pick<Pin, "source" | "version" | "slot" | "isTag" | "digest">;
}

function referenceOf({ manifest }: Placed, kind?: Slot, name?: Slot, namespace?: Slot): Reference {
  return {
    kind: kind?.text ?? "HelmRepository",
    name: name?.text ?? "",
    namespace: knownNamespace(namespace?.text ?? manifest.namespaces.at(-1)),
  };
}

function urlFault(url: string | undefined, scheme: RegExp): string | undefined {
  if (!url) return "its source has no URL";
  // The URL is not repeated: it may hold a password.
  const known = scheme.test(url) && URL.canParse(url);
  return (
    unresolved("source's URL", url.replace(/\/\/[^/]*@/, "//")) ?? (known ? undefined : "its source's URL is not valid")
  );
}

const unversioned = (reference: Reference): string =>
  `the chart comes from ${show(reference)}, which lists no versions`;

function chartSource(from: Placed, reference: Reference, chart: string, resolve: Resolve): Source | string {
  if (reference.kind !== "HelmRepository") return unversioned(reference);
  const found = resolve(from, reference);
  if (typeof found === "string") return found;
  const [repository, rival] = found;
  if (rival)
    return `${show(reference)} has different URLs in ${unique([repository.at.file, rival.at.file]).join(" and ")}`;
  const { url, insecure } = repository.fields;
  return (
    urlFault(url?.text, /^(https?|oci):\/\//) ??
    unresolved("chart's name", chart) ?? {
      type: "chart",
      repository: url?.text.replace(/\/+$/, "") ?? "",
      name: chart,
      insecure: insecure?.text === "true",
    }
  );
}

function chartReading(from: Placed, fields: Fields, resolve: Resolve): Reading | undefined {
  const isRelease = from.manifest.kind === "HelmRelease";
  const [chart, slot] = isRelease ? [fields.chart, fields.version] : [fields.ownChart, fields.ownVersion];
  if (!chart) {
    const outcome = "it names no chart, and no kustomization applies it as a patch";
    return slot && { name: from.manifest.names[0] ?? "", at: slot, outcome };
  }
  const reference = isRelease
    ? referenceOf(from, fields.chartSourceKind, fields.chartSourceName, fields.chartSourceNamespace)
    : referenceOf(from, fields.sourceKind, fields.sourceName);
  const source = chartSource(from, reference, chart.text, resolve);
  const exact = slot ? exactVersion(slot, "chart") : "it sets no version, so Flux takes the newest";
  const name = /\w/.test(posix.basename(chart.text)) ? posix.basename(chart.text) : (from.manifest.names[0] ?? "");
  const at = slot ?? chart;
  if (typeof exact === "string" && reference.kind === "HelmRepository") return { name, at, outcome: exact };
  return {
    name,
    at,
    outcome: typeof source === "string" ? source : typeof exact === "string" ? exact : { source, ...exact },
  };
}

/** In an OCIRepository a digest wins over `semver`, and that over a tag. */
function artifactReading({ at, names }: Manifest, { url, insecure, tag, semver, digest }: Fields): Reading {
  const address = url?.text.replace(/\/+$/, "") ?? "";
  const name = /^oci:\/\/.+\/([\w.-]+)$/.exec(address)?.[1] ?? names[0] ?? "";
  const slot = semver ?? tag;
  const skip = (outcome: string): Reading => ({ name, at: slot ?? digest ?? at, outcome });
  if (!slot) return skip(digest ? "it is pinned by digest alone" : "it sets no tag, so Flux takes latest");
  if (!url) return skip("it has no URL, and no kustomization applies it as a patch");
  if (slot.text.includes("@sha256:")) return skip("the tag holds a digest; move that to ref.digest");
  const exact = exactVersion(slot, "chart");
  if (typeof exact === "string") return skip(semver ? exact : exact.replace(/is a range$/, "is not a version"));
  if (exact.version.short) return skip(`"${slot.text}" is ${semver ? "a range" : "not a full version"}`);
  const digestFault = digest && (unresolved("digest", digest.text) ?? digest.locked);
  const fault = urlFault(address, /^oci:\/\/.+\/[^/]+$/) ?? digestFault;
  if (fault) return skip(fault);
  if (digest && digest.offset === undefined) return skip("the digest cannot be edited in place");
  const repository = address.slice(0, address.lastIndexOf("/"));
  const source: Source = { type: "chart", repository, name, insecure: insecure?.text === "true" };
  return { name, at: slot, outcome: { source, ...exact, isTag: !semver, digest } };
}

function amiReading({ at }: Manifest, { amiAlias }: Fields): Reading {
  if (!amiAlias) return { name: "ami", at, outcome: "it selects AMIs without an alias" };
  const family = /^(\w+)@/.exec(amiAlias.text)?.[1];
  if (!family) {
    const outcome = unresolved("alias", amiAlias.text) ?? `"${amiAlias.text}" is not an AMI alias`;
    return { name: "ami", at: amiAlias, outcome };
  }
  const exact = amiPin(family, tailOf(amiAlias, family.length + 1));
  return { name: family, at: amiAlias, outcome: typeof exact === "string" ? exact : { source: AMI_SOURCE, ...exact } };
}

function readingOf(from: Placed, fields: Fields, resolve: Resolve): Reading | undefined {
  const { manifest } = from;
  if (manifest.kind === "OCIRepository") return artifactReading(manifest, fields);
  if (manifest.kind === "EC2NodeClass") return amiReading(manifest, fields);
  if (manifest.kind === "HelmRelease" || manifest.kind === "HelmChart") return chartReading(from, fields, resolve);
  return undefined;
}

function usersOf({ names, fields }: Manifest): string[] {
  return fields.releaseName ? [...names, fields.releaseName.text] : names;
}

function everyPatch(patches: Patch[]): Patch[] {
  return patches.flatMap((patch) => [patch, ...everyPatch(patch.patches ?? [])]);
}

const idOf = (at: Slot | Position): string => ("text" in at ? slotId(at) : `${at.file}:${at.line}:${at.column}`);

export function fluxPins(scan: Scan, clusterOf: ClusterOf): Findings {
  const placed = placeManifests(scan);
  const resolve = resolverFor(placed, scan.unreadText);
  const pins = new Map<string, Pin>();
  const skips = new Map<string, Skip>();
  const pinned = new Set<string>();

  function record({ name, at, outcome }: Reading, users: string[], roots: string[]): void {
    const place = { name, cluster: clusterOf(at.file), file: at.file, line: at.line, users: [], roots: [] };
    let entry: Pin | Skip;
    if (typeof outcome === "string") {
      entry = skips.get(idOf(at)) ?? { ...place, reason: outcome };
      skips.set(idOf(at), entry);
    } else {
      const id = `${idOf(at)} ${outcome.source.repository} ${name} ${outcome.digest ? slotId(outcome.digest) : ""}`;
      const pin = pins.get(id) ?? { ...place, ...outcome };
      pins.set(id, (entry = pin));
      pinned.add(idOf(at));
    }
    entry.users = unique([...entry.users, ...users]);
    entry.roots = unique([...entry.roots, ...roots]);
  }

  const releasesOf = new Map<Manifest, Set<string>>();
  for (const one of placed) {
    const { manifest } = one;
    const { chartRefKind, chartRefName, chartRefNamespace } = manifest.fields;
    if (manifest.kind !== "HelmRelease" || !chartRefName) continue;
    const reference = referenceOf(one, chartRefKind, chartRefName, chartRefNamespace);
    const found = reference.kind === "ExternalArtifact" ? unversioned(reference) : resolve(one, reference);
    if (typeof found === "string") {
      record({ name: chartRefName.text, at: chartRefName, outcome: found }, usersOf(manifest), [one.root]);
      continue;
    }
    for (const source of found.map((target) => target.origin ?? target)) {
      const releases = releasesOf.get(source) ?? new Set();
      for (const user of usersOf(manifest)) releasesOf.set(source, releases.add(user));
    }
  }

  const applied = new Set<string>();
  for (const one of placed) {
    const { manifest } = one;
    const users = [...(releasesOf.get(manifest.origin ?? manifest) ?? usersOf(manifest))];
    for (const fields of [manifest.fields, ...manifest.earlier]) {
      const shadowed = fields !== manifest.fields;
      // A base may leave its source to the overlay, but its digest never goes with an overlay's tag.
      const { tag, semver, digest, ...inherited } = manifest.fields;
      const own = shadowed ? { ...inherited, ...fields } : fields;
      if (shadowed && own.digest === digest && (tag ?? semver)) delete own.digest;
      const reading = readingOf(one, own, resolve);
      if (reading) record(reading, users, shadowed ? [] : [one.root]);
      for (const field of VERSION_FIELDS) if (fields[field]) applied.add(slotId(fields[field]));
    }
  }

  const owners = [...scan.overlays.values(), ...[...scan.manifests.values()].flat()];
  for (const { target, sets } of everyPatch(owners.flatMap((owner) => owner.patches))) {
    const slot = sets.version ?? sets.semver ?? sets.tag ?? sets.amiAlias;
    if (!slot || applied.has(slotId(slot)) || target.kind === "GitRepository") continue;
    const name = target.name?.replaceAll("\\", "") ?? target.kind ?? "patch";
    record(
      { name, at: slot, outcome: "the patch matches nothing that its kustomization builds from this repository" },
      [name],
      [],
    );
  }
  for (const { name, reason, ...at } of scan.unread) record({ name, at, outcome: reason }, [], []);

  return { pins: [...pins.values()], skipped: [...skips].flatMap(([id, skip]) => (pinned.has(id) ? [] : skip)) };
}
