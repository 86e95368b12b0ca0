// Services and Ingresses that the API server takes, and that carry no traffic.
import { dig, mapAt, textAt, type KeyPath } from "../../base/data";
import { LOAD_BALANCER_CONTROLLER } from "../../model/facts/aws-charts";
import { findObject } from "../objects/absence";
import { isFullyKnown, listOfKind, listPods, type AppliedObject } from "../objects/applied";
import { findAll, selects } from "../objects/checks";
import { isInAutoMode, measureCoverage } from "../objects/outside";
import type { Report, Rules, Subject } from "../subject/rule";

/** Pods may come from an operator, so only a workload of the Service's own name shows what it is meant for. */
function judgeSelector(subject: Subject, service: AppliedObject, report: Report): void {
  const { id, name, namespace, value } = service.object;
  const matchLabels = mapAt(value, "spec", "selector");
  if (Object.keys(matchLabels).length === 0) return;
  const neighbours = listPods(subject).filter(({ applied }) => applied.object.namespace === namespace);
  const selected = neighbours.filter(
    ({ template }) => selects({ matchLabels }, mapAt(template.template, "metadata", "labels")) !== false,
  );
  const namesake = neighbours.find(
    ({ applied }) => applied.object.name === name && /^(Deployment|DaemonSet)$/.test(applied.object.kind),
  );
  if (selected.length === 0 && namesake) {
    const message = `${id} selects no pod of ${namesake.applied.object.id}`;
    report.find(
      "service-unreachable",
      service.at(["spec", "selector"]),
      message,
      "Select only labels that its pod template has.",
    );
  }
  const names = selected.flatMap(({ spec }) =>
    findAll(spec, "containers|initContainers.*.ports.*.name").map(([, one]) => one),
  );
  for (const [path, port] of selected.length > 0 ? findAll(value, "spec.ports.*.targetPort") : []) {
    if (typeof port !== "string" || !/[a-z]/.test(port) || names.includes(port)) continue;
    const message = `${id} sends traffic to the port "${port}", and its pods have none of that name`;
    report.find("service-unreachable", service.at(path), message, "Name the container's port so, or give its number.");
  }
}

function judgeBackends(subject: Subject, ingress: AppliedObject, report: Report): void {
  const { id, namespace, value } = ingress.object;
  for (const [path, backend] of ["spec.defaultBackend.service", "spec.rules.*.http.paths.*.backend.service"].flatMap(
    (pattern) => findAll(value, pattern),
  )) {
    const service = findObject(subject, { kind: "Service", namespace, name: textAt(backend, "name") ?? "" });
    const [key, field] = dig(backend, "port", "number") ? ["number", "port"] : ["name", "name"];
    const [port, ports] = [dig(backend, "port", key), findAll(service?.object.value, "spec.ports.*")];
    const offered = ports.map(([, one]) => dig(one, field));
    if (
      !service ||
      ports.length === 0 ||
      offered.includes(port) ||
      port === "use-annotation" ||
      JSON.stringify(offered).includes("${")
    )
      continue;
    const message = `${id} sends traffic to port ${String(port)} of ${service.object.id}, which has no such port`;
    report.find(
      "service-unreachable",
      ingress.at([...path, "port", key]),
      message,
      "Use one of the Service's ports, not the container's.",
    );
  }
}

/** With one of these, Kubernetes' own cloud controller leaves the object to the Load Balancer Controller. */
const HANDOVERS: [kind: string, path: KeyPath, value: RegExp][] = [
  ["Service", ["spec", "loadBalancerClass"], /^service\.k8s\.aws\/nlb$/],
  ["Service", ["metadata", "annotations", "service.beta.kubernetes.io/aws-load-balancer-type"], /^(external|nlb-ip)$/],
  ["Ingress", ["metadata", "annotations", "kubernetes.io/ingress.class"], /^alb$/],
  ["IngressClass", ["spec", "controller"], /^ingress\.k8s\.aws\/alb$/],
];

function judgeLoadBalancers(subject: Subject, report: Report): void {
  const { cluster } = subject;
  const installers = [
    ...cluster.releases.map(({ chartName }) => chartName),
    ...listOfKind(subject, "Deployment").map(({ object }) => object.name),
  ];
  if (installers.some((name) => name.includes(LOAD_BALANCER_CONTROLLER)) || isInAutoMode(subject)) return;
  for (const [kind, path, pattern] of HANDOVERS) {
    for (const applied of listOfKind(subject, kind).filter(({ object }) =>
      pattern.test(textAt(object.value, ...path) ?? ""),
    )) {
      if (kind === "Service" && textAt(applied.object.value, "spec", "type") !== "LoadBalancer") continue;
      const { unread } = measureCoverage(subject, ({ chart }) => chart?.type === "local");
      const message = `${applied.object.id} is left to the AWS Load Balancer Controller, which nothing here installs`;
      if (unread) report.skip(LOAD_BALANCER_CONTROLLER, `it is not in the repository, and ${unread}`, "reference");
      else
        report.find("service-unreachable", applied.at(path), message, `Install the chart ${LOAD_BALANCER_CONTROLLER}.`);
    }
  }
}

export const serviceRules: Rules = (subject, report) => {
  // A chart's Service may list the ports of parts that are turned off.
  for (const service of listOfKind(subject, "Service").filter(({ rendering }) => !rendering))
    judgeSelector(subject, service, report);
  for (const ingress of listOfKind(subject, "Ingress").filter(isFullyKnown)) judgeBackends(subject, ingress, report);
  judgeLoadBalancers(subject, report);
};
