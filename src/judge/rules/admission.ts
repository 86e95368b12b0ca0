// Pods that are refused when their controller creates them, when the kubelet starts them, or when a drain evicts them.
import { dig, groupBy, listAt, mapAt, textAt, textsAt, unique } from "../../base/data";
import { isBefore } from "../../base/versions";
import { findObject } from "../objects/absence";
import {
  isFullyKnown,
  listApplied,
  listOfKind,
  listPods,
  type AppliedObject,
  type AppliedPod,
} from "../objects/applied";
import { findBlockingBudgets } from "../objects/budgets";
import { isSet, listEntries, selects } from "../objects/checks";
import { isOnEks } from "../objects/outside";
import { findBreaches } from "../objects/pod-security";
import { findRefusals } from "../objects/quotas";
import { findUnstartable } from "../objects/unstartable";
import type { Report, Rules, Subject } from "../subject/rule";

const ENFORCE = "pod-security.kubernetes.io/enforce";

/** The restricted level asked for less before this version. */
const SETTLED_STANDARD = "1.25";

const readNamespaceLabels = (subject: Subject, name = ""): Record<string, unknown> =>
  mapAt(findObject(subject, { kind: "Namespace", namespace: undefined, name })?.object.value, "metadata", "labels");

/** A policy engine may change a pod before the API server judges it. */
const mayMutatePods = (subject: Subject): boolean =>
  listOfKind(subject, "MutatingAdmissionPolicy", "MutatingPolicy", "Assign").length > 0 ||
  listOfKind(subject, "ClusterPolicy", "Policy").some(({ object }) =>
    listAt(object.value, "spec", "rules").some((rule) => isSet(rule, "mutate")),
  );

function judgeSecurity(subject: Subject, { applied, path, template }: AppliedPod, report: Report): void {
  const { id, namespace } = applied.object;
  const labels = readNamespaceLabels(subject, namespace);
  const [level, pinned] = [labels[ENFORCE], /^v(1\.\d+)$/.exec(textAt(labels, `${ENFORCE}-version`) ?? "")?.[1]];
  if (level !== "baseline" && level !== "restricted") return;
  const breaches = findBreaches(template.template, level, pinned ?? subject.cluster.kubernetesVersion);
  const [first] = breaches;
  if (!first) return;
  // Only a cluster's own administrator can exempt a namespace, and EKS lets nobody do so.
  const mayBeExempt = !isOnEks(subject) && namespace === "kube-system";
  const isDoubtful =
    mayBeExempt || mayMutatePods(subject) || (pinned !== undefined && isBefore(pinned, SETTLED_STANDARD));
  const fitting =
    level === "restricted" && findBreaches(template.template, "baseline", pinned).length === 0
      ? "baseline"
      : "privileged";
  report.find(
    "pod-security",
    applied.at([...path, ...first.path]),
    `${id} gets no pod: namespace "${namespace}" enforces the ${level} level, which demands ${unique(breaches.map(({ demand }) => demand)).join("; ")}`,
    `Change the pod, or run it in a namespace labelled \`${ENFORCE}: ${fitting}\`.`,
    isDoubtful ? "warning" : "error",
  );
}

function judgeQuotas(subject: Subject, report: Report): void {
  const policies = groupBy(
    listOfKind(subject, "LimitRange", "ResourceQuota").map(({ object }) => object),
    ({ namespace }) => namespace,
  );
  for (const { applied, path, spec, template } of listPods(subject)) {
    const own = applied.object.namespace === undefined ? undefined : policies.get(applied.object.namespace);
    for (const refusal of own ? findRefusals(spec, template.replicas ?? 1, own) : []) {
      const isDoubtful =
        refusal.isPartial || mayMutatePods(subject) || listOfKind(subject, "VerticalPodAutoscaler").length > 0;
      const message = `${applied.object.id} ${refusal.problem}`;
      report.find(
        "quota-refused",
        applied.at([...path, ...refusal.path]),
        message,
        refusal.fix,
        isDoubtful ? "warning" : "error",
      );
    }
  }
}

const catchesNewPods = (webhook: unknown): boolean =>
  listAt(webhook, "rules").some((rule) => {
    const has = (key: string, ...wanted: string[]): boolean =>
      textsAt(rule, key).some((one) => one === "*" || wanted.includes(one));
    return has("apiGroups", "") && has("resources", "pods", "*/*") && has("operations", "CREATE");
  });

function judgeWebhooks(subject: Subject, configuration: AppliedObject, report: Report): void {
  for (const [path, webhook] of listEntries(configuration.object.value, "webhooks")) {
    const [namespace, name = ""] = ["namespace", "name"].map((key) => textAt(webhook, "clientConfig", "service", key));
    if (
      (textAt(webhook, "failurePolicy") ?? "Fail") !== "Fail" ||
      isSet(webhook, "matchConditions") ||
      !catchesNewPods(webhook)
    )
      continue;
    const matchLabels = mapAt(
      findObject(subject, { kind: "Service", namespace, name })?.object.value,
      "spec",
      "selector",
    );
    const namespaceLabels = { ...readNamespaceLabels(subject, namespace), "kubernetes.io/metadata.name": namespace };
    if (Object.keys(matchLabels).length === 0 || !selects(dig(webhook, "namespaceSelector"), namespaceLabels)) continue;
    const server = listPods(subject).find(({ applied, template }) => {
      const labels = mapAt(template.template, "metadata", "labels");
      return (
        applied.object.namespace === namespace &&
        selects({ matchLabels }, labels) &&
        selects(dig(webhook, "objectSelector"), labels)
      );
    });
    if (!server) continue;
    report.find(
      "webhook-deadlock",
      configuration.at([...path, "failurePolicy"]),
      `${configuration.object.id} must admit the pods of ${server.applied.object.id}, which serve it, so once they are all gone no pod can start`,
      `Leave "${namespace}" and kube-system out with a namespaceSelector, or set \`failurePolicy: Ignore\`.`,
    );
  }
}

function judgeBudgets(subject: Subject, report: Report): void {
  const budgets = listOfKind(subject, "PodDisruptionBudget");
  if (budgets.length === 0) return;
  const objects = listApplied(subject).flatMap((one) => (one.isLocal && isFullyKnown(one) ? [one.object] : []));
  for (const { budget, path, problem, fix } of findBlockingBudgets(objects)) {
    const applied = budgets.find(({ object }) => object === budget);
    if (applied) report.find("eviction-blocked", applied.at(path), `${budget.id} ${problem}`, fix);
  }
}

export const admissionRules: Rules = (subject, report) => {
  for (const pod of listPods(subject)) {
    judgeSecurity(subject, pod, report);
    for (const { path, problem, fix } of findUnstartable(pod.spec))
      report.find(
        "container-unstartable",
        pod.applied.at([...pod.path, ...path]),
        `${pod.applied.object.id} ${problem}`,
        fix,
      );
  }
  judgeQuotas(subject, report);
  judgeBudgets(subject, report);
  for (const configuration of listOfKind(subject, "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"))
    judgeWebhooks(subject, configuration, report);
};
