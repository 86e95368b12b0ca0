// kustomize-controller reads the top kustomization.yaml into kustomize's own type and writes it back. That drops the
// keys which kustomize would refuse, and turns a number into text where text belongs.
import { isDataMap, type Data, type DataMap } from "../../base/data";

/** A map of shapes stands for one such map, or for a list of them. */
type Shape = "any" | "text" | { [key: string]: Shape };

const each = (shape: Shape, keys: string): Record<string, Shape> =>
  Object.fromEntries(keys.split(/\s+/).map((key) => [key, shape]));

const TARGET = each("text", "group version kind name namespace annotationSelector labelSelector");
const PATCH = { ...each("any", "path patch options"), target: TARGET };
const IMAGE = each("text", "name newName tagSuffix newTag digest");
const OPTIONS = each("any", "labels annotations disableNameSuffixHash immutable");
const GENERATOR = { ...each("any", "namespace name behavior literals files envs env"), options: OPTIONS };

const KUSTOMIZATION: Shape = {
  ...each("text", "namePrefix nameSuffix namespace"),
  ...each(
    "any",
    `apiVersion kind openapi commonLabels commonAnnotations patchesStrategicMerge replacements vars sortOptions resources
    components crds bases helmGlobals helmCharts helmChartInflationGenerator configurations generators transformers
    validators buildMetadata`,
  ),
  metadata: each("any", "name namespace labels annotations"),
  labels: each("any", "pairs includeSelectors includeTemplates fields"),
  patches: PATCH,
  patchesJson6902: PATCH,
  images: IMAGE,
  imageTags: IMAGE,
  replicas: each("any", "name count"),
  configMapGenerator: GENERATOR,
  secretGenerator: { ...GENERATOR, type: "any" },
  generatorOptions: OPTIONS,
};

function fitShape(value: Data, shape: Shape): Data {
  if (typeof shape === "string") return shape === "text" && typeof value === "number" ? String(value) : value;
  if (Array.isArray(value)) return value.map((item) => fitShape(item, shape));
  if (!isDataMap(value)) return value;
  const entries = Object.entries(value).flatMap(([written, item]) => {
    // Go matches a field's name in any case.
    const known = Object.entries(shape).find(([key]) => key.toLowerCase() === written.toLowerCase());
    return known ? [[known[0], fitShape(item, known[1])]] : [];
  });
  return Object.fromEntries(entries) as DataMap;
}

export const keepKnownFields = (kustomization: DataMap): DataMap => fitShape(kustomization, KUSTOMIZATION) as DataMap;
