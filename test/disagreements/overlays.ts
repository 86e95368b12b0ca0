// Random repositories of two clusters, each with its own overlay of one base.
import fc from "fast-check";
import { bootstrapped, chartSpec, configMap, fluxKustomization, helmRelease } from "../flux/manifests";
import { helmRepository, kustomization, yaml } from "../flux/manifests";
import { moduleCall } from "../bump/fixtures";

export const CLUSTERS = ["prod", "staging"];
const RELEASES = ["a", "b"];

const sometimes = <T>(value: fc.Arbitrary<T>) => fc.oneof(fc.constant(undefined), value);
const seldom = <T>(value: fc.Arbitrary<T>) =>
  fc.oneof({ weight: 5, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary: value });
const release = fc.constantFrom(...RELEASES);

const patch = fc.record({
  form: fc.constantFrom("patchesStrategicMerge", "patchesJson6902", "operations", "merge", "named merge", "delete"),
  inFile: fc.boolean(),
  release,
  target: fc.record({
    name: sometimes(fc.constantFrom("a", "b", "x-a", "x-.*", "b-y", "x-x-a", "a|b")),
    namespace: seldom(fc.constantFrom("apps", "one", "two")),
    labelSelector: seldom(fc.constantFrom("tier=gpu", "!tier")),
  }),
});

const layer = fc.record({
  namespace: sometimes(fc.constantFrom("one", "two")),
  namePrefix: sometimes(fc.constant("x-")),
  nameSuffix: seldom(fc.constant("-y")),
  labelled: fc.boolean(),
  patches: fc.array(patch, { maxLength: 2 }),
  replaced: seldom(seldom(release).map((name) => name ?? "a")),
});

const cluster = fc.record({
  overlay: layer,
  component: sometimes(layer),
  targetNamespace: seldom(fc.constant("two")),
  patches: fc.array(patch, { maxLength: 1 }),
});

export const layouts = fc.record({
  base: layer,
  clusters: fc.tuple(cluster, cluster),
  ignored: seldom(
    fc.constantFrom("clusters/prod/loose.yaml", "clusters/prod/loose.yaml", "base/b.yaml", "overlays/staging/"),
  ),
});

type Value<A> = A extends fc.Arbitrary<infer T> ? T : never;

export interface Pinning {
  chart: string;
  /** Gives the version for each place in turn. */
  nextVersion: () => string;
  kubernetes?: string[];
}

export function writeLayout({ base, clusters, ignored }: Value<typeof layouts>, pinning: Pinning) {
  const { chart, nextVersion, kubernetes = [] } = pinning;
  const files: Record<string, string> = {};

  function writePatch({ form, release, target }: Value<typeof patch>) {
    const entry = { target: { kind: "HelmRelease", ...target } };
    const merge = () => yaml(helmRelease(release, { chart: { spec: { version: nextVersion() } } }));
    if (form === "patchesStrategicMerge" || form === "named merge") return { patch: merge() };
    if (form === "merge") return { ...entry, patch: merge() };
    if (form === "delete")
      return {
        target: { ...entry.target, name: release },
        patch: yaml({ $patch: "delete", ...helmRelease(release, {}) }),
      };
    const operations = yaml([{ op: "replace", path: "/spec/chart/spec/version", value: nextVersion() }]);
    // kustomize demands a name in the older field.
    return { target: { ...entry.target, name: target.name ?? ".*" }, patch: operations };
  }

  function writeLayer(
    folder: string,
    { patches, labelled, replaced, ...names }: Value<typeof layer>,
    rest: { resources?: string[] } & Record<string, unknown>,
  ) {
    const lists: Record<string, unknown[]> = {};
    for (const [index, one] of patches.entries()) {
      const { patch: text, target } = writePatch(one) as { patch: string; target?: object };
      const path = `patch-${index}.yaml`;
      if (one.inFile) files[`${folder}/${path}`] = text;
      const field = one.form.startsWith("patches") ? one.form : "patches";
      const entry = one.inFile ? { target, path } : { target, patch: text };
      (lists[field] ??= []).push(field === "patchesStrategicMerge" ? (one.inFile ? path : text) : entry);
    }
    const name = `versions-${folder.replaceAll("/", "-")}`;
    if (replaced) {
      files[`${folder}/versions.yaml`] = yaml(configMap(name, { version: nextVersion() }));
      const targets = [{ select: { kind: "HelmRelease", name: replaced }, fieldPaths: ["spec.chart.spec.version"] }];
      lists.replacements = [{ source: { kind: "ConfigMap", name, fieldPath: "data.version" }, targets }];
      lists.resources = [...(rest.resources ?? []), "versions.yaml"];
    }
    const labels = [{ pairs: labelled ? { tier: "gpu" } : { team: "ml" } }];
    files[`${folder}/kustomization.yaml`] = kustomization({ ...rest, ...names, ...lists, labels });
  }

  for (const name of RELEASES) files[`base/${name}.yaml`] = yaml(helmRelease(name, chartSpec(chart, nextVersion())));
  files["base/unlisted.yaml"] = yaml(helmRelease("unlisted", chartSpec(chart, nextVersion())));
  writeLayer("base", base, { resources: RELEASES.map((name) => `${name}.yaml`) });
  for (const [index, { overlay, component, targetNamespace, patches }] of clusters.entries()) {
    const name = CLUSTERS[index];
    if (component)
      writeLayer(`components/${name}`, component, {
        apiVersion: "kustomize.config.k8s.io/v1alpha1",
        kind: "Component",
      });
    writeLayer(`overlays/${name}`, overlay, {
      resources: ["../../base"],
      components: component && [`../../components/${name}`],
    });
    Object.assign(files, bootstrapped(name));
    files[`clusters/${name}/source.yaml`] = yaml(helmRepository("https://charts.example.com"));
    files[`clusters/${name}/loose.yaml`] = yaml(helmRelease("loose", chartSpec(chart, nextVersion())));
    files[`clusters/${name}/apps.yaml`] = yaml(
      fluxKustomization("apps", `./overlays/${name}`, { targetNamespace, patches: patches.map(writePatch) }),
    );
    if (kubernetes[index]) files[`infra/${name}/main.tf`] = eksModule(name, kubernetes[index]);
  }
  if (ignored) files[".sourceignore"] = `${ignored}\n`;
  return files;
}

export const eksModule = (name: string, minor: string) =>
  moduleCall(
    "eks",
    "terraform-aws-modules/eks/aws",
    "21.19.0",
    `  name = "${name}"\n  kubernetes_version = "${minor}"\n`,
  );
