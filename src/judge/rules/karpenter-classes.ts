import { findNodeClass, isNodeClass, isNodePool } from "../../repository/cluster/node-pools";
import { textOf, type RootModule } from "../../repository/terraform";
import { listAt, textAt, type KeyPath } from "../../base/data";
import { nearest } from "../../base/nearest";
import { allObjects, mayHideKarpenterObjects, type Placed } from "../subject/layout";
import type { Report, Rules, Subject } from "../subject/rule";

const REFERENCE = ["spec", "template", "spec", "nodeClassRef"];

/** The API server accepts such a pool, which then never starts a node. */
function missingClass(subject: Subject, pool: Placed, objects: Placed[], report: Report): void {
  const [kind, name] = ["kind", "name"].map((key) => textAt(pool.value, ...REFERENCE, key));
  if (kind !== "EC2NodeClass" || !name || name.includes("${") || findNodeClass(objects, name)) return;
  const classes = objects.filter(isNodeClass).map((one) => one.name);
  // Without any class in the repository, something else is making them.
  if (classes.length === 0 && !subject.declared.config) return;
  if (mayHideKarpenterObjects(subject))
    return report.skip(pool.id, `EC2NodeClass/${name} may be in a part that was not read`);
  const near = nearest(name, classes);
  report.find(
    "karpenter-class-missing",
    pool.at([...REFERENCE, "name"]),
    `${pool.id} can start no node, because nothing in the repository defines EC2NodeClass/${name}`,
    near ? `Did you mean "${near}"?` : "Add that EC2NodeClass, or name one that exists.",
    near || subject.declared.config ? undefined : "warning",
  );
}

/** A name that is not in the Terraform may exist all the same, so only one that nearly matches is reported. */
function misspeltNames(root: RootModule, nodeClass: Placed, report: Report): void {
  const terms = listAt(nodeClass.value, "spec", "securityGroupSelectorTerms");
  const selectors: [string, KeyPath][] = [
    ...terms.map((_, i): [string, KeyPath] => ["aws_security_group", ["securityGroupSelectorTerms", i]]),
    ["aws_placement_group", ["placementGroupSelector"]],
  ];
  for (const [type, selector] of selectors) {
    const path = ["spec", ...selector, "name"];
    const name = textAt(nodeClass.value, ...path);
    const made = root.instances.flatMap((one) => (one.type === type ? textOf(one.get("name")) : []));
    if (!name || /[*?]|\$\{/.test(name) || made.includes(name) || made.includes(undefined)) continue;
    const near = nearest(name, made as string[]);
    if (!near) continue;
    const message = `${nodeClass.id} selects "${name}", but the Terraform has no ${type} of that name`;
    report.find("karpenter-terraform-mismatch", nodeClass.at(path), message, `Did you mean "${near}"?`, "warning");
  }
}

export const karpenterClassRules: Rules = (subject, report) => {
  const objects = allObjects(subject);
  for (const pool of objects.filter(isNodePool)) missingClass(subject, pool, objects, report);
  if (!subject.terraform) return;
  for (const nodeClass of objects.filter(isNodeClass)) misspeltNames(subject.terraform.root, nodeClass, report);
};
