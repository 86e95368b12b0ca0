import { dig } from "../../base/data";
import { nearest } from "../../base/nearest";
import type { Position } from "../../base/located";
import { installsObjects } from "../../repository/cluster/terraform-installs";
import { allObjects, staysHere } from "../subject/layout";
import type { Rules } from "../subject/rule";
import { hasFailedBuild, hasOutsideObjects, unrendered } from "../subject/unread";

const BUILT_IN = ["default", "kube-system", "kube-public", "kube-node-lease", "flux-system"];

/** Only where we write the Terraform is it known that the cluster starts with no other namespace. */
export const namespaceRules: Rules = (subject, report) => {
  const { cluster, declared, terraform, offline } = subject;
  if (offline || !declared.config || !terraform || installsObjects(terraform)) return;
  if (hasFailedBuild(cluster) || hasOutsideObjects(cluster) || unrendered(subject).length > 0) return;
  const known = new Set([
    ...BUILT_IN,
    ...allObjects(subject).flatMap(({ kind, name }) => (kind === "Namespace" ? name : [])),
    ...cluster.releases.flatMap(({ object, targetNamespace }) =>
      dig(object.value, "spec", "install", "createNamespace") === true ? targetNamespace : [],
    ),
  ]);
  const reported = new Set<string>();
  function judge(id: string, namespace: string | undefined, at: () => Position): void {
    if (!namespace || namespace.includes("${") || known.has(namespace) || reported.has(namespace)) return;
    reported.add(namespace);
    const near = nearest(namespace, known);
    const fix = near ? `Did you mean "${near}"?` : "Add a Namespace of that name.";
    report.find("namespace-missing", at(), `${id} needs the namespace "${namespace}", which nothing here creates`, fix);
  }
  for (const object of cluster.objects.filter(({ owner }) => staysHere(owner.object)))
    judge(object.id, object.namespace, () => object.at(["metadata", "namespace"]));
  for (const { object, targetNamespace } of cluster.releases.filter((one) =>
    staysHere(one.object, one.object.owner.object),
  ))
    judge(object.id, targetNamespace, () => object.at(["spec", "targetNamespace"]));
};
