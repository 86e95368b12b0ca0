import { posix } from "node:path";
import type { FluxCluster } from "../../repository/flux/model";
import { readText } from "../../base/tree";
import { startOf, type Position } from "../../base/located";
import { manifestWorkloads, type Workload } from "./workloads";
import { buildEditedFolder } from "../../repository/built/edited-folder";
import type { Repository } from "../../repository/declared/repository";

const CONTROLLERS = ["source-controller", "kustomize-controller", "helm-controller", "notification-controller"];

/** As much of what `flux bootstrap` writes as placement, and the usual patches, depend on. */
function standIn(name: string): object {
  const labels = { "app.kubernetes.io/part-of": "flux", "app.kubernetes.io/component": name };
  const container = { name: "manager", image: `ghcr.io/fluxcd/${name}`, args: [], env: [], volumeMounts: [] };
  const spec = {
    nodeSelector: { "kubernetes.io/os": "linux" },
    containers: [{ ...container, resources: { limits: {}, requests: {} } }],
    volumes: [],
  };
  return {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name, namespace: "flux-system", labels },
    spec: { replicas: 1, template: { metadata: { labels: { app: name }, annotations: {} }, spec } },
  };
}

/**
 * Flux's controllers while `gotk-components.yaml` is still empty: stand-ins, put through the folder's patches by
 * kustomize. Undefined when those patches do not apply to the stand-ins.
 */
export async function fluxBeforeBootstrap(
  repository: Repository,
  cluster: FluxCluster,
): Promise<Workload[] | undefined> {
  const { tree } = repository.run;
  const folder = posix.join(cluster.root, "flux-system");
  const components = `${folder}/gotk-components.yaml`;
  const text = readText(tree, components);
  if (text === undefined || /^\s*[^\s#-]/m.test(text)) return [];
  const standIns = CONTROLLERS.map((name) => JSON.stringify(standIn(name))).join("\n---\n");
  const built = await buildEditedFolder(repository, folder, new Map([[components, Buffer.from(standIns)]]));
  if (built?.kustomizations[0]?.state !== "built") return undefined;
  const index = `${folder}/kustomization.yaml`;
  const patched =
    readText(tree, index)
      ?.split("\n")
      .findIndex((line) => line.startsWith("patches")) ?? -1;
  const at: Position = patched < 0 ? startOf(index) : { file: index, line: patched + 1, column: 1 };
  return built.kustomizations[0].objects
    .flatMap(manifestWorkloads)
    .filter(({ role }) => role === "flux")
    .map((workload) => ({ ...workload, setting: (field) => ({ ...workload.setting(field), at }) }));
}
