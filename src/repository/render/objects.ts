import { commonMetadataOf } from "../flux/applied";
import { withFluxSpec } from "../flux/build";
import { kustomize, splitDocuments } from "../flux/kustomize";
import type { KubeObject, Release } from "../flux/model";
import { isClusterScoped, kubeObject, objectId } from "../flux/object";
import { inspectAsHelm } from "../flux/parse";
import { dig, listAt, mergeMaps, textAt, type Data, type DataMap } from "../../base/data";
import type { RenderedCrd, RenderedObject, RenderedRelease } from "./model";

/** helm, or a post-renderer, refused. */
export class TemplateError extends Error {}

/** helm printed some YAML that we cannot read. The message is the name of its file. */
export class UnreadYaml extends Error {}

const isCrd = (object: KubeObject): boolean => object.kind === "CustomResourceDefinition";
const isFromCrdsFolder = ({ template }: RenderedObject): boolean => /^[^/]+\/(?:charts\/[^/]+\/)*crds\//.test(template);

function objectsIn(text: string, template: string): KubeObject[] {
  const { value, repeatedKey } = inspectAsHelm(text);
  if (value === undefined) throw new UnreadYaml(template);
  const object = kubeObject(value);
  // A List may have a name, as in the Load Balancer Controller's chart, and Helm still installs only its items.
  if (object && object.kind !== "List") return [Object.assign(object, { text, repeatedKey })];
  return listAt(value, "items").flatMap((item) => kubeObject(item as Data) ?? []);
}

/** `crds` keeps the CRDs by their text, since they are large and the same on every cluster. */
export function parseRendered(output: string, crds = new Map<string, KubeObject[]>()): RenderedObject[] {
  let template = "";
  return splitDocuments(output.replaceAll("\r\n", "\n")).flatMap((document) => {
    // helm names a file of `crds/` only above its first document.
    template = /^# Source: (.*)$/m.exec(document)?.[1] ?? template;
    const objects = crds.get(document) ?? objectsIn(document, template);
    if (objects.some(isCrd)) crds.set(document, objects);
    return objects.map((object) => {
      const hook = textAt(object.value, "metadata", "annotations", "helm.sh/hook") !== undefined;
      return { ...object, template, hook };
    });
  });
}

const isExempt = (object: RenderedObject, patchesHooks: boolean): boolean =>
  (object.hook && !patchesHooks) || isFromCrdsFolder(object);

/** Helm lets the last of two equal keys win, but helm-controller labels every object with kustomize, which refuses them. */
function checkKeys({ id, template, repeatedKey: key }: RenderedObject): void {
  if (key !== undefined)
    throw new TemplateError(`${template} gives ${id} the duplicate key "${key}", which Flux refuses`);
}

/** Applies `spec.postRenderers`, which never see the `crds/` folder. */
export async function postRendered(
  objects: RenderedObject[],
  release: Release,
  patchesHooks: boolean,
  env: NodeJS.ProcessEnv,
): Promise<RenderedObject[]> {
  const exempt = objects.filter((object) => isExempt(object, patchesHooks));
  let current = objects.filter((object) => !exempt.includes(object));
  current.forEach(checkKeys);
  for (const renderer of listAt(release.object.value, "spec", "postRenderers")) {
    if (current.length === 0) break;
    const files = {
      "kustomization.yaml": JSON.stringify(withFluxSpec({ resources: ["rendered.yaml"] }, dig(renderer, "kustomize"))),
      "rendered.yaml": current.map(({ value }) => `---\n${JSON.stringify(value)}\n`).join(""),
    };
    const { ok, stdout, stderr } = await kustomize(Object.entries(files), ".", env);
    if (!ok) throw new TemplateError(`its post-renderer failed: ${stderr}`);
    const templates = new Map(current.map(({ id, template }) => [id, template]));
    current = parseRendered(stdout).map((object) => ({ ...object, template: templates.get(object.id) ?? "" }));
  }
  return [...current, ...exempt];
}

function clusterKindsOf(crds: KubeObject[], objects: KubeObject[]): Set<string> {
  const custom = objects.filter(({ apiVersion }) =>
    crds.some(({ name }) => name.endsWith(`.${apiVersion.split("/")[0]}`)),
  );
  const scoped = custom.length > 0 ? crds.filter(({ value }) => dig(value, "spec", "scope") === "Cluster") : [];
  return new Set(scoped.flatMap(({ value }) => textAt(value, "spec", "names", "kind") ?? []));
}

/** Gives each object its namespace and the release's `commonMetadata`, and sets the CRDs apart. */
export function installed(
  all: RenderedObject[],
  release: Release,
  patchesHooks: boolean,
): Pick<RenderedRelease, "objects" | "crds"> {
  const crds = all.filter(isCrd).map((crd): RenderedCrd => ({ ...crd, fromCrdsFolder: isFromCrdsFolder(crd) }));
  const others = all.filter((object) => !isCrd(object));
  const clusterKinds = clusterKindsOf(crds, others);
  const common = commonMetadataOf(release.object);
  const objects = others.map((object): RenderedObject => {
    const { kind, name, apiVersion, template, hook } = object;
    const global = isClusterScoped(kind) || clusterKinds.has(kind);
    const namespace = global ? undefined : (object.namespace ?? release.targetNamespace);
    const placed: DataMap = namespace ? mergeMaps(object.value, { metadata: { namespace } }) : object.value;
    const value = common && !isExempt(object, patchesHooks) ? mergeMaps(placed, common) : placed;
    return { id: objectId({ kind, namespace, name }), apiVersion, kind, namespace, name, value, template, hook };
  });
  return { objects, crds };
}
