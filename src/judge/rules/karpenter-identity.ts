import type { Release } from "../../repository/flux/model";
import {
  clusterNameOf,
  isMap,
  knownEntries,
  textOf,
  truthOf,
  type ClusterTerraform,
  type Instance,
  newestAllowed,
} from "../../repository/terraform";
import { dig } from "../../base/data";
import type { Position } from "../../base/located";
import type { Report, Subject } from "../subject/rule";
import { compareReleases } from "../../base/versions";

const AGENT = "eks-pod-identity-agent";
const ASSOCIATION = "create_pod_identity_association";

export const usesIrsa = ({ values }: Release): boolean =>
  Boolean(dig(values, "serviceAccount", "annotations", "eks.amazonaws.com/role-arn"));

/** The association was off by default before version 21. */
function associates(module: Instance): boolean | undefined {
  const newest = newestAllowed(module);
  return truthOf(module.get(ASSOCIATION) ?? (newest !== undefined && compareReleases(newest, "21") >= 0));
}

/** A Pod Identity association. A name is undefined when only a plan can tell it. */
export interface Association {
  namespace: string | undefined;
  serviceAccount: string | undefined;
  at: (argument: "namespace" | "service_account") => Position;
}

function readAssociation(instance: Instance, path: string[] = [], defaults: (string | undefined)[] = []): Association {
  return {
    namespace: textOf(instance.get(...path, "namespace") ?? defaults[0]),
    serviceAccount: textOf(instance.get(...path, "service_account") ?? defaults[1]),
    at: (argument) => instance.at(...path, argument),
  };
}

/** Those that the Terraform makes itself, as a resource or with the Pod Identity module. */
function listOwnAssociations({ root, eks }: ClusterTerraform): (Association & { address: string })[] {
  const cluster = clusterNameOf(eks);
  return root.instances.flatMap((one) => {
    const inModule = one.source?.includes("eks-pod-identity") ? knownEntries(one.get("associations")) : [];
    const paths =
      one.type === "aws_eks_pod_identity_association" ? [[]] : inModule.map(([key]) => ["associations", key]);
    return paths
      .filter((path) => !cluster || (textOf(one.get(...path, "cluster_name")) ?? cluster) === cluster)
      .map((path) => ({ ...readAssociation(one, path), address: one.address }));
  });
}

/** The association that Karpenter's pods get, or else the one that was meant for them. */
export function findAssociation(
  terraform: ClusterTerraform,
  module: Instance,
  namespace: string,
  serviceAccount: string | undefined,
): Association | undefined {
  const own = listOwnAssociations(terraform);
  const inModule = associates(module) ? [readAssociation(module, [], ["kube-system", "karpenter"])] : [];
  const all = [...inModule, ...own];
  const mayEqual = (a: string | undefined, b: string | undefined): boolean => !a || !b || a === b;
  return (
    all.find((one) => one.namespace === namespace && one.serviceAccount === serviceAccount) ??
    all.find((one) => mayEqual(one.namespace, namespace) && mayEqual(one.serviceAccount, serviceAccount)) ??
    own.find((one) => /karpenter/i.test(`${one.address} ${one.serviceAccount}`)) ??
    inModule[0]
  );
}

function mayHaveAgent({ cluster }: Subject, { root, eks }: ClusterTerraform, argument: string): boolean {
  const addons = eks.get(argument);
  // A module call without add-ons leaves them to something else.
  if (!isMap(addons) || eks.get("compute_config") !== undefined) return true;
  return (
    Object.keys(addons).some((key) => (textOf(eks.get(argument, key, "name") ?? key) ?? AGENT) === AGENT) ||
    cluster.releases.some(({ chartName }) => chartName.includes("pod-identity")) ||
    root.instances.some((one) =>
      one.type === "aws_eks_addon"
        ? (textOf(one.get("addon_name")) ?? AGENT) === AGENT
        : one.source?.includes("addon") === true,
    )
  );
}

/** Without IRSA, the module's role reaches Karpenter only through an association and the agent. */
export function podIdentity(subject: Subject, release: Release, module: Instance, report: Report): void {
  const { terraform, declared } = subject;
  if (!terraform || usesIrsa(release) || release.partialValues) return;
  const { root, eks } = terraform;
  const severity = declared.config ? undefined : "warning";
  const argument = eks.get("addons") === undefined ? "cluster_addons" : "addons";
  const hasOwn = listOwnAssociations(terraform).some(({ serviceAccount }) => serviceAccount?.includes("karpenter"));
  if ((associates(module) || hasOwn) && !mayHaveAgent(subject, terraform, argument)) {
    const message = `Karpenter gets no AWS credentials: it uses Pod Identity, and the add-on ${AGENT} is missing`;
    const fix = `Add \`${AGENT} = { before_compute = true }\`.`;
    report.find("karpenter-credentials", eks.at(argument), message, fix, severity);
  }
  const associatedElsewhere = root.instances.some(({ type, source }) => /pod.identity/.test(`${type} ${source}`));
  if (module.get(ASSOCIATION) === false && !associatedElsewhere) {
    const message = "Karpenter gets no AWS credentials: it has neither a Pod Identity association nor an IRSA role";
    report.find("karpenter-credentials", module.at(ASSOCIATION), message, "Set this to true.", severity);
  }
}
