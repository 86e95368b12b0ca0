import type { DataMap } from "../../base/data";
import type { IamStatement } from "../config/fields";
import { partitionOf } from "../facts/regions";

/** `policy` is the part of an AWS managed policy's ARN after `policy/`. */
export const nameManagedPolicy = (policy: string, region: string): string =>
  `arn:${partitionOf(region)}:iam::aws:policy/${policy}`;

/** Spells it as in IAM's JSON. */
export const spellStatement = ({ effect = "Allow", actions, resources, conditions }: IamStatement): DataMap => ({
  Effect: effect,
  Action: actions,
  Resource: resources,
  ...(conditions && { Condition: conditions }),
});
