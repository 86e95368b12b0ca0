import { partitionOf } from "../facts/regions";

/** `policy` is the part of an AWS managed policy's ARN after `policy/`. */
export const nameManagedPolicy = (policy: string, region: string): string =>
  `arn:${partitionOf(region)}:iam::aws:policy/${policy}`;
