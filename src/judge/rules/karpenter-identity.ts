import type { Release } from "../../repository/flux/model";
import {
  isMap,
  textOf,
  truthOf,
  type ClusterTerraform,
  type Instance,
  newestAllowed,
} from "../../repository/terraform";
import { dig } from "../../base/data";
import type { Report, Subject } from "../subject/rule";
import { compareReleases } from "../../base/versions";

const AGENT = "eks-pod-identity-agent";
const ASSOCIATION = "create_pod_identity_association";

export const usesIrsa = ({ values }: Release): boolean =>
  Boolean(dig(values, "serviceAccount", "annotations", "eks.amazonaws.com/role-arn"));

/** The association was off by default before version 21. */
export function associates(module: Instance): boolean | undefined {
  const newest = newestAllowed(module);
  return truthOf(module.get(ASSOCIATION) ?? (newest !== undefined && compareReleases(newest, "21") >= 0));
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
  if (associates(module) && !mayHaveAgent(subject, terraform, argument)) {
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
