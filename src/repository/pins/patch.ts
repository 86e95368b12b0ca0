// What kustomize's transformers do to the fields that we keep.
import { dig } from "../../base/data";
import { VERSION_FIELDS, type Manifest, type Patch, type Target } from "./manifest";

export function changed(manifest: Manifest, changes: Partial<Manifest>): Manifest {
  return { ...manifest, ...changes, origin: manifest.origin ?? manifest };
}

export function inNamespace(manifests: Manifest[], namespace: string | undefined): Manifest[] {
  return namespace ? manifests.map((one) => changed(one, { namespaces: [...one.namespaces, namespace] })) : manifests;
}

function nameTest(pattern: string | undefined): (name: string) => boolean {
  if (!pattern) return () => true;
  try {
    const whole = new RegExp(`^(?:${pattern})$`);
    return (name) => whole.test(name);
  } catch {
    return () => false;
  }
}

function selects(selector: string | undefined, labels: Record<string, unknown>): boolean {
  return (selector?.match(/(?:[^,(]|\([^)]*\))+/g) ?? []).every((term) => {
    const [, not, key = "", operator, operand = ""] =
      /^\s*(!?)\s*([^\s=!]+)\s*(==?|!=|in\b|notin\b)?(.*)$/.exec(term) ?? [];
    const value = dig(labels, key) as string | number | boolean | undefined;
    if (!operator) return (value !== undefined) !== Boolean(not);
    const listed = operand.split(",").some((one) => value !== undefined && one.replace(/[()\s]/g, "") === `${value}`);
    return listed !== (operator === "!=" || operator === "notin");
  });
}

function targetTest(target: Target): (manifest: Manifest) => boolean {
  const [kind, name, namespace] = [nameTest(target.kind), nameTest(target.name), nameTest(target.namespace)];
  return (one) =>
    kind(one.kind) &&
    one.names.some(name) &&
    (one.namespaces.length === 0 || one.namespaces.some(namespace)) &&
    selects(target.labelSelector, one.labels) &&
    selects(target.annotationSelector, one.annotations);
}

function patched(manifest: Manifest, { clears, sets, patches }: Patch): Manifest {
  const fields = { ...manifest.fields };
  for (const field of clears) delete fields[field];
  Object.assign(fields, sets);
  const replaced = VERSION_FIELDS.some((field) => manifest.fields[field] && manifest.fields[field] !== fields[field]);
  return changed(manifest, {
    fields,
    earlier: replaced ? [...manifest.earlier, manifest.fields] : manifest.earlier,
    namespaces: sets.namespace ? [...manifest.namespaces, sets.namespace.text] : manifest.namespaces,
    patches: patches ?? manifest.patches,
  });
}

export function applyPatches(manifests: Manifest[], patches: Patch[]): Manifest[] {
  if (patches.length === 0) return manifests;
  const result: (Manifest | undefined)[] = [...manifests];
  // Most patches name their object, and an overlay may hold one for each of thousands.
  const byName = new Map<string, number[]>();
  manifests.forEach(({ names }, index) => {
    for (const name of new Set(names)) byName.set(name, [...(byName.get(name) ?? []), index]);
  });
  for (const patch of patches) {
    const name = patch.target.name?.replaceAll("\\-", "-") ?? "";
    const isTarget = targetTest(patch.target);
    for (const index of /^[\w-]+$/.test(name) ? (byName.get(name) ?? []) : result.keys()) {
      const manifest = result[index];
      if (manifest && isTarget(manifest)) result[index] = patch.deletes ? undefined : patched(manifest, patch);
    }
  }
  return result.filter((manifest) => manifest !== undefined);
}
