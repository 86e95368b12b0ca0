// A CRD takes a pod template that the API server refuses later, when the operator makes pods of it.
import { dig } from "../../base/data";
import type { KubeObject } from "../../repository/flux/model";
import type { Violation } from "../crd/violation";
import { listPodTemplates } from "../placement/pod-templates";
import { listEntries, under, uniqueBy } from "./checks";
import { checkMounts, checkResources, checkToleration } from "./pod-checks";

/** These operators add no volume that a template's mount could be meant for. */
const ADDS_NO_VOLUME = /^(PyTorchJob|TFJob|XGBoostJob|PaddleJob|JAXJob|Rollout)$/;

function* checkTemplate(pod: unknown, kind: string): Generator<Violation> {
  for (const [path, container] of listEntries(pod, "containers", "initContainers"))
    yield* under([...path, "resources"], checkResources(dig(container, "resources")));
  for (const [path, toleration] of listEntries(pod, "tolerations")) yield* under(path, checkToleration(toleration));
  yield* uniqueBy("name", "containers", "initContainers")(pod);
  if (ADDS_NO_VOLUME.test(kind)) yield* checkMounts(pod);
}

export function checkCustomPods(object: KubeObject): Violation[] {
  return listPodTemplates(object)
    .filter(({ isKnownKind }) => isKnownKind)
    .flatMap(({ path, template }) => [...under([...path, "spec"], checkTemplate(dig(template, "spec"), object.kind))]);
}
