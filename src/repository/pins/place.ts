// Follows kustomizations and Flux Kustomizations, to learn each object's namespace and patched fields.
import { posix } from "node:path";
import { unique } from "../../base/data";
import type { Manifest } from "./manifest";
import { applyPatches, changed, inNamespace } from "./patch";
import { ancestors, joined, type Overlay, type Scan } from "./scan";

/** An object as one Flux Kustomization would apply it. A base is placed once for each overlay. */
export interface Placed {
  manifest: Manifest;
  /** Where the walk began: one cluster, as far as the files tell. */
  root: string;
  /** Equal for objects that are applied together. */
  batch: number;
}

function transformed(manifests: Manifest[], overlay: Overlay): Manifest[] {
  const { namePrefix, nameSuffix, labels, annotations } = overlay;
  const moved = inNamespace(applyPatches(manifests, overlay.patches), overlay.namespace);
  if (!namePrefix && !nameSuffix && Object.keys({ ...labels, ...annotations }).length === 0) return moved;
  return moved.map((one) =>
    changed(one, {
      names: unique([...one.names, `${namePrefix}${one.names.at(-1)}${nameSuffix}`]),
      labels: { ...one.labels, ...labels },
      annotations: { ...one.annotations, ...annotations },
    }),
  );
}

function childrenByFolder(paths: string[]): Map<string, Set<string>> {
  const children = new Map<string, Set<string>>();
  for (const path of paths) {
    let child = path;
    for (const folder of ancestors(path)) {
      const known = children.get(folder);
      children.set(folder, (known ?? new Set<string>()).add(child));
      if (known) break;
      child = folder;
    }
  }
  return children;
}

/** The folder that a Flux Kustomization applies. Which repository its source is cannot be told from the files. */
function fluxPath({ kind, fields }: Manifest): string | undefined {
  if (kind !== "Kustomization") return undefined;
  const path = joined(".", fields.path?.text ?? "");
  // Every repository has a top folder, so that path proves nothing about another source.
  return path === "." && fields.sourceName?.text !== "flux-system" ? undefined : path;
}

export function placeManifests({ manifests, overlays }: Scan): Placed[] {
  const children = childrenByFolder([...manifests.keys(), ...overlays.keys()]);
  const built = new Map<string, Manifest[]>();
  const open = new Set<string>();
  const reached = new Set<string>();
  const placed: Placed[] = [];
  let batches = 0;

  function overlaid(folder: string, given: Manifest[]): Manifest[] {
    const overlay = overlays.get(folder);
    if (!overlay || open.has(folder)) return given;
    open.add(folder);
    reached.add(folder);
    const own = [...given, ...unique(overlay.resources).flatMap(build)];
    const result = transformed(withComponents(own, overlay.components), overlay);
    open.delete(folder);
    return result;
  }

  function withComponents(own: Manifest[], components: string[]): Manifest[] {
    return components.reduce((sum, component) => overlaid(component, sum), own);
  }

  function build(path: string): Manifest[] {
    reached.add(path);
    const result =
      built.get(path) ??
      manifests.get(path) ??
      (overlays.has(path) ? overlaid(path, []) : [...(children.get(path) ?? [])].flatMap(build));
    built.set(path, result);
    return result;
  }

  function walk(root: string, start: Manifest[]): void {
    const followed = new Set<string>();
    const queue = [start];
    for (const objects of queue) {
      const batch = batches++;
      for (const manifest of objects) {
        placed.push({ manifest, root, batch });
        const path = fluxPath(manifest);
        const id = `${manifest.namespaces.at(-1)}/${manifest.names.at(-1)}/${path}`;
        if (path === undefined || followed.has(id)) continue;
        followed.add(id);
        const components = manifest.components.map((component) => joined(path, component));
        const applied = applyPatches(withComponents(build(path), components), manifest.patches);
        queue.push(inNamespace(applied, manifest.fields.targetNamespace?.text));
      }
    }
  }

  const all = [...manifests.values()].flat();
  const patchFiles = new Set([...overlays.values()].flatMap((overlay) => overlay.patchFiles));
  const included = new Set([
    ...[...overlays.values()].flatMap(({ resources, components }) => [...resources, ...components]),
    ...all.flatMap((manifest) => fluxPath(manifest) ?? []),
  ]);

  // What `flux bootstrap` writes applies the folder that it is in.
  for (const manifest of all) {
    const path = fluxPath(manifest);
    if (path === undefined || patchFiles.has(manifest.at.file) || reached.has(path)) continue;
    if ([...ancestors(manifest.at.file)].includes(path)) walk(path, [manifest]);
  }
  // Outermost first, so that nothing is taken for a root while something else includes it.
  const depthOf = (path: string): number => {
    if (overlays.get(path)?.isComponent) return 3;
    return included.has(path) ? 2 : Number([...ancestors(path)].some((folder) => included.has(folder)));
  };
  const entries = [...overlays.keys(), ...[...manifests.keys()].filter((file) => !patchFiles.has(file))];
  for (const { path } of entries.map((path) => ({ path, depth: depthOf(path) })).sort((a, b) => a.depth - b.depth)) {
    if (!reached.has(path)) walk(overlays.has(path) ? path : posix.dirname(path), build(path));
  }
  // Every overlay deletes these, but their versions are still written down.
  const seen = new Set(placed.map(({ manifest }) => manifest.origin ?? manifest));
  for (const manifest of all) {
    if (!seen.has(manifest) && !patchFiles.has(manifest.at.file)) walk(posix.dirname(manifest.at.file), [manifest]);
  }
  return placed;
}
