// ARNs that have the right shape, but that AWS refuses for this cluster.
import type { ClusterSettings } from "../config/schema";
import { findPartition } from "../facts/regions";
import { isRecord, type KeyPath } from "../../base/data";
import type { ConfigLocation } from "./config-location";

const ARN_KEYS = ["admins", "principalArn", "arn", "roleArn", "iamPolicies", "nodeIamPolicies", "kmsKeyArn"];
/** Their contents are the user's own text. */
const FREE_KEYS = ["apps", "configuration", "labels", "tags"];

function* arnsIn(value: unknown, path: KeyPath, key = ""): Generator<[arn: string, key: string, path: KeyPath]> {
  if (typeof value === "string" && ARN_KEYS.includes(key)) yield [value, key, path];
  else if (Array.isArray(value))
    for (const [index, item] of value.entries()) yield* arnsIn(item, [...path, index], key);
  else if (isRecord(value) && !FREE_KEYS.includes(key))
    for (const [name, item] of Object.entries(value)) yield* arnsIn(item, [...path, name], name);
}

export function checkArns(scope: ConfigLocation, settings: ClusterSettings, region: string): void {
  const partition = findPartition(region)?.id;
  for (const [arn, key, path] of arnsIn(settings, [])) {
    const [, itsPartition, , itsRegion] = arn.split(":");
    if (partition && itsPartition !== partition) {
      scope.error(
        path,
        `${arn} is in another AWS partition than ${region}`,
        `ARNs there start with arn:${partition}:.`,
      );
    } else if (key === "kmsKeyArn" && region !== "" && itsRegion !== region) {
      const message = `this key is in ${itsRegion}, but EKS needs one in the region of ${scope.subject}`;
      scope.error(path, message, `Use a key, or a replica of it, in ${region}.`);
    } else if ((key === "admins" || key === "principalArn") && arn.includes(":role/aws-service-role/")) {
      scope.error(path, "EKS gives no access entry to a service-linked role", "Remove it.");
    }
  }
}
