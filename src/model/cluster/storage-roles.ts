// The permissions that storage entries give to their drivers.
import { unique } from "../../base/data";
import type { IamStatement } from "../config/fields";
import { enabled } from "../config/layers";
import type { ClusterSettings } from "../config/schema";
import { partitionOf } from "../facts/regions";
import { CSI_DRIVERS, MOUNTPOINT_ACCOUNT } from "../facts/storage";

export interface DriverRole {
  kind: "pod-identity";
  suffix: string;
  serviceAccount: string;
  statements: IamStatement[];
}

/** These are the permissions that Mountpoint's manual asks for. */
function allowBucket(bucket: string, readOnly: boolean, region: string): IamStatement[] {
  const arn = `arn:${partitionOf(region)}`;
  // A directory bucket grants a session, and no single actions.
  if (bucket.endsWith("--x-s3")) {
    const session = {
      actions: ["s3express:CreateSession"],
      resources: [`${arn}:s3express:${region}:*:bucket/${bucket}`],
    };
    return [readOnly ? { ...session, conditions: { StringEquals: { "s3express:SessionMode": "ReadOnly" } } } : session];
  }
  const writes = readOnly ? [] : ["s3:AbortMultipartUpload", "s3:DeleteObject", "s3:PutObject"];
  return [
    { actions: ["s3:ListBucket"], resources: [`${arn}:s3:::${bucket}`] },
    { actions: ["s3:GetObject", ...writes], resources: [`${arn}:s3:::${bucket}/*`] },
  ];
}

export function listBucketStatements({ storage, region = "" }: ClusterSettings): IamStatement[] {
  const entries = enabled(storage).flatMap(([, entry]) => (entry.type === "s3" ? entry : []));
  const buckets = unique(entries.map(({ bucket = "" }) => bucket)).sort();
  const isOnlyRead = (name: string): boolean => entries.every(({ bucket, readOnly }) => bucket !== name || readOnly);
  return buckets.flatMap((bucket) => allowBucket(bucket, isOnlyRead(bucket), region));
}

/** These add-ons get a role only with an entry, so that a cluster which had them without one does not change. */
export function findDriverRole(addon: string, settings: ClusterSettings): DriverRole | undefined {
  if (!enabled(settings.storage).some(([, { type }]) => type && CSI_DRIVERS[type] === addon)) return undefined;
  if (addon === CSI_DRIVERS["fsx-lustre"]) {
    // Terraform owns the file systems, so the driver may create and delete none.
    const statements = [{ actions: ["fsx:DescribeFileSystems"], resources: ["*"] }];
    return { kind: "pod-identity", suffix: "fsx-csi", serviceAccount: "fsx-csi-controller-sa", statements };
  }
  if (addon !== CSI_DRIVERS.s3) return undefined;
  const statements = listBucketStatements(settings);
  return { kind: "pod-identity", suffix: "s3-csi", serviceAccount: MOUNTPOINT_ACCOUNT, statements };
}
