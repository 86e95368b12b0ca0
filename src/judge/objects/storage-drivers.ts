// AWS's storage drivers, and whether a cluster has them.
import { findAddon, listAddonNames } from "../../repository/cluster/terraform-addons";
import type { Release } from "../../repository/flux/model";
import { textOf } from "../../repository/terraform";
import type { Severity } from "../findings/catalog";
import type { Subject } from "../subject/rule";
import { findObject } from "./absence";
import { isInAutoMode, isOnEks, measureCoverage } from "./outside";

const EBS_DRIVER = "ebs.csi.aws.com";
const AUTO_MODE_DRIVER = "ebs.csi.eks.amazonaws.com";
/** Kubernetes hands this provisioner's volumes to the EBS driver. */
export const IN_TREE_EBS = "kubernetes.io/aws-ebs";

/** By driver. The add-on and the chart have the same name. */
const ADDONS = new Map([
  [EBS_DRIVER, "aws-ebs-csi-driver"],
  ["efs.csi.aws.com", "aws-efs-csi-driver"],
  ["fsx.csi.aws.com", "aws-fsx-csi-driver"],
  ["s3.csi.aws.com", "aws-mountpoint-s3-csi-driver"],
]);

export const isEbs = (provisioner: string | undefined): boolean =>
  [EBS_DRIVER, AUTO_MODE_DRIVER, IN_TREE_EBS].includes(provisioner ?? "");

export type DriverLack = { unread: string } | { problem: string; fix: string; severity: Severity };

/** Undefined when the driver is there, or is none of AWS's. */
export function judgeDriver(subject: Subject, provisioner: string): DriverLack | undefined {
  const { cluster, terraform } = subject;
  const driver = provisioner === IN_TREE_EBS ? EBS_DRIVER : provisioner;
  const addon = ADDONS.get(driver);
  const isAutoMode = isInAutoMode(subject);
  if (driver === AUTO_MODE_DRIVER ? isAutoMode : !addon) return undefined;
  if (findObject(subject, { kind: "CSIDriver", namespace: undefined, name: driver })) return undefined;
  if (addon && (findAddon(terraform, addon) || cluster.releases.some(({ chartName }) => chartName === addon)))
    return undefined;
  if (!listAddonNames(terraform)) return { unread: "the cluster's add-ons are not known" };
  const mayHold = (release: Release): boolean => /csi|storage|addon/.test(release.chartName);
  const { unread, severity } = measureCoverage(subject, mayHold);
  if (unread) return { unread };
  if (!addon) return { problem: `${driver}, which only Auto Mode has`, fix: `Use ${EBS_DRIVER}.`, severity };
  const fix =
    isAutoMode && driver === EBS_DRIVER
      ? `On Auto Mode's nodes, use ${AUTO_MODE_DRIVER}.`
      : `Add the EKS add-on ${addon}, with a role.`;
  return { problem: `${driver}, which nothing here installs`, fix, severity };
}

/** The class that the EBS add-on makes, and marks as the default, when its configuration asks for one. */
export const ADDON_CLASS = "ebs-csi-default-sc";

/** Also true when the add-on's configuration is not known. */
export function mayHaveAddonClass(subject: Subject): boolean {
  const { terraform } = subject;
  if (!listAddonNames(terraform)) return terraform !== undefined || !isOnEks(subject);
  const configuration = textOf(findAddon(terraform, "aws-ebs-csi-driver")?.get("configuration_values") ?? "");
  return configuration === undefined || configuration.includes("defaultStorageClass");
}
