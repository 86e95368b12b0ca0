import { dig } from "../../base/data";
import type { DescribedAssociation } from "../../model/cluster/foundation";
import { listAssociations, makesAssociation } from "../../repository/cluster/terraform-identity";
import { isWhole } from "../../repository/cluster/terraform-module";
import type { Release } from "../../repository/flux/model";
import { eksModuleOf, type ClusterTerraform, type Instance } from "../../repository/terraform";
import type { Report, Subject } from "../subject/rule";
import { ROLE_ANNOTATION } from "../terraform/accounts";

const ASSOCIATION = "create_pod_identity_association";

export const usesIrsa = ({ values }: Release): boolean =>
  Boolean(dig(values, "serviceAccount", "annotations", ROLE_ANNOTATION));

/** The association that Karpenter's pods get, or else the one that was meant for them. */
export function findAssociation(
  terraform: ClusterTerraform,
  module: Instance,
  namespace: string,
  serviceAccount: string | undefined,
): DescribedAssociation | undefined {
  const written = listAssociations(terraform);
  const own = written.filter(({ call }) => eksModuleOf(call.source) !== "karpenter");
  const inModule = written.filter(({ call }) => call === module);
  const all = [...inModule, ...own];
  const mayEqual = (a: string | undefined, b: string | undefined): boolean => !a || !b || a === b;
  return (
    all.find((one) => one.namespace === namespace && one.serviceAccount === serviceAccount) ??
    all.find((one) => mayEqual(one.namespace, namespace) && mayEqual(one.serviceAccount, serviceAccount)) ??
    own.find((one) => /karpenter/i.test(`${one.call.address} ${one.serviceAccount}`)) ??
    inModule[0]
  );
}

/** Without IRSA, the module's role reaches Karpenter only through an association. */
export function podIdentity(subject: Subject, release: Release, module: Instance, report: Report): void {
  const { terraform, declared } = subject;
  if (!terraform || usesIrsa(release) || release.partialValues) return;
  const isAssociated = findAssociation(terraform, module, release.targetNamespace, undefined) !== undefined;
  const isOff =
    module.get(ASSOCIATION) === false ||
    (isWhole(terraform.eks) && module.get("create_iam_role") !== false && makesAssociation(module) === false);
  const isMadeElsewhere = dig(release.values, "serviceAccount", "create") === false;
  if (!isOff || isAssociated || isMadeElsewhere) return;
  const message = "Karpenter gets no AWS credentials: it has neither a Pod Identity association nor an IRSA role";
  const fix = `Set \`${ASSOCIATION} = true\`.`;
  report.find("karpenter-credentials", module.at(ASSOCIATION), message, fix, declared.config ? undefined : "warning");
}
