// The fields that we read of Flux's and kustomize's kinds. A field of the wrong shape reads as absent.
import * as z from "zod";
import type { Data } from "../../base/data";

/** YAML reads an unquoted name such as `1234` as a number. */
const text = z
  .union([z.string(), z.number().transform(String)])
  .optional()
  .catch(undefined);

const flag = z.boolean().optional().catch(undefined);

const listOf = <Item extends z.ZodType>(item: Item): z.ZodCatch<z.ZodArray<Item>> => z.array(item).catch([]);

const texts = listOf(text).transform((items) => items.filter((item) => item !== undefined));

const pairs = z.record(z.string(), z.unknown()).catch({});

function fields<Shape extends z.ZodRawShape>(shape: Shape): z.ZodCatch<z.ZodObject<Shape>> {
  const whole = z.object(shape);
  return whole.catch(() => whole.parse({}));
}

const target = z.object({
  group: text,
  version: text,
  kind: text,
  name: text,
  namespace: text,
  labelSelector: text,
  annotationSelector: text,
});

/** What selects the objects of a patch or a replacement. */
export type PatchTarget = Partial<z.infer<typeof target>>;

const optionalTarget = target.optional().catch(undefined);

export const PatchEntry = fields({
  path: text,
  target: optionalTarget,
  options: pairs,
});

export const Replacement = fields({
  path: text,
  targets: listOf(fields({ select: optionalTarget, fieldPaths: texts })),
});

export const FieldSpecs = listOf(fields({ kind: text, path: text }));

export const PluginConfig = fields({
  apiVersion: text,
  kind: text,
  target: optionalTarget,
  fieldSpecs: FieldSpecs,
});

export const GeneratorEntry = fields({
  name: text,
  namespace: text,
  behavior: text,
  literals: texts,
  files: texts,
  envs: texts,
  env: text,
});

/** A kustomization.yaml. */
export const OverlayFile = fields({
  resources: texts,
  bases: texts,
  components: texts,
  namespace: text,
  namePrefix: text,
  nameSuffix: text,
  labels: listOf(fields({ pairs, fields: FieldSpecs })),
  commonLabels: pairs,
  commonAnnotations: pairs,
});

/** The `spec` of a Flux Kustomization. */
export const KustomizationSpec = fields({
  path: text,
  components: texts,
  ignoreMissingComponents: flag,
});

export const SourceReference = fields({ kind: text, name: text, namespace: text });

/** The `spec` of a GitRepository. */
export const GitSpec = fields({
  url: text,
  ref: fields({ branch: text, tag: text, semver: text, name: text, commit: text }),
  secretRef: fields({ name: text }),
  provider: text,
  ignore: text,
  recurseSubmodules: flag,
  sparseCheckout: texts,
  include: listOf(fields({ repository: fields({ name: text }), fromPath: text, toPath: text })),
});
export type GitSpec = z.infer<typeof GitSpec>;

/** The `spec` of an ArtifactGenerator. */
export const GeneratorSpec = fields({
  sources: listOf(fields({ alias: text, kind: text, name: text, namespace: text })),
  pathPattern: text,
  artifacts: listOf(
    fields({ name: text, copy: listOf(fields({ from: text, to: text, exclude: texts, strategy: text })) }),
  ),
});
export type GeneratorSpec = z.infer<typeof GeneratorSpec>;

const templates = { resources: listOf(z.custom<Data>()), resourcesTemplate: text };

const labelSelector = z.object({
  matchLabels: pairs,
  matchExpressions: listOf(fields({ key: text, operator: text, values: texts })),
});
export type LabelSelector = z.infer<typeof labelSelector>;

/** The `spec` of a ResourceSet. */
export const ResourceSetSpec = fields({
  ...templates,
  steps: listOf(fields(templates)),
  inputs: listOf(z.custom<Data>()),
  inputsFrom: listOf(fields({ name: text, selector: labelSelector.optional().catch(undefined) })),
  inputStrategy: fields({ name: text, includeEmptyProviders: flag }),
});

/** The `spec` of a FluxInstance. */
export const InstanceSpec = fields({
  distribution: fields({ version: text }),
  sync: fields({ kind: text, name: text, url: text, ref: text, path: text }),
  kustomize: fields({ patches: listOf(fields({ patch: text, target: optionalTarget })) }),
});
