// The scalar types of gitops.yaml. Each message says what is expected; the reader adds what was found and where.
import * as z from "zod";

/** Text that may be typed bare, like `1.30` or `true`. The reader takes it from the source; editors must allow it. */
export const text = z.string().meta({ type: ["string", "number", "boolean"] });

export function shaped(pattern: RegExp, expected: string): z.ZodString {
  return z.string(expected).regex(pattern, expected);
}

function shapedText(pattern: RegExp, expected: string): z.ZodString {
  return shaped(pattern, expected).meta({ type: ["string", "number", "boolean"] });
}

/** A list, or its one item without brackets. */
export function list<T extends z.ZodType>(item: T): z.ZodType<z.output<T>[]> {
  return z.union([z.array(item), item]).transform((value) => (Array.isArray(value) ? value : [value]) as z.output<T>[]);
}

export function whole(least: number, most: number): z.ZodInt {
  const expected = `a whole number from ${least} to ${most}`;
  return z.int(expected).min(least, expected).max(most, expected);
}

/** Passed on as written. */
export const freeMap = z.record(z.string(), z.unknown());

const DNS_LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const LABEL_PART = "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?";
const LABEL_KEY = `((?=[^/]{1,253}/)${DNS_LABEL}(\\.${DNS_LABEL})*/)?${LABEL_PART}`;
const OCTET = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";

export const dnsName = shapedText(
  new RegExp(`^(?=.{1,63}$)${DNS_LABEL}$`),
  "a name of at most 63 lower-case letters, digits and inner hyphens",
);
/** Cluster and node group names. Their lengths are checked against the names derived from them. */
export const awsName = shapedText(
  /^[A-Za-z0-9]([-\w]*[A-Za-z0-9])?$/,
  "a name of letters, digits, hyphens and underscores that starts and ends with a letter or digit",
);
export const objectName = shapedText(
  new RegExp(`^(?=.{1,253}$)${DNS_LABEL}(\\.${DNS_LABEL})*$`),
  "a Kubernetes name: lower-case letters, digits, dots and hyphens",
);
export const labelKey = shapedText(
  new RegExp(`^${LABEL_KEY}$`),
  "a Kubernetes key: an optional DNS prefix and /, then at most 63 letters, digits, - _ and .",
);
export const labelValue = shapedText(
  new RegExp(`^(${LABEL_PART})?$`),
  "a Kubernetes label value: at most 63 letters, digits, - _ and ., starting and ending with a letter or digit",
);

// The characters that IAM, SQS and EKS all accept; EC2 alone would take more.
const TAG_TEXT = "[\\p{L}\\p{N} _.:/=+@-]";
export const tags = z.record(
  shapedText(
    new RegExp(`^${TAG_TEXT}{1,128}$`, "u"),
    "an AWS tag key: 1 to 128 letters, digits, spaces and _ . : / = + - @",
  ),
  shapedText(
    new RegExp(`^${TAG_TEXT}{0,256}$`, "u"),
    "an AWS tag value: at most 256 letters, digits, spaces and _ . : / = + - @",
  ),
);

export const region = shaped(/^[a-z]{2,4}(-[a-z]+)+-\d+$/, "an AWS region such as us-west-2");
export const zone = shaped(/^[a-z]{2,4}(-[a-z]+)+-\d+(-[a-z]+-\d+)?[a-z]$/, "a zone name such as us-west-2a");
export const instanceType = shaped(/^[a-z][-a-z0-9]*\.[-a-z0-9]+$/, "an instance type such as m6i.large");
export const kubernetesVersion = shapedText(/^1\.[1-9]\d{0,2}$/, 'a Kubernetes minor version such as "1.35"');
export const chartVersion = shapedText(
  /^v?\d+\.\d+(\.\d+)?(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$/,
  "an exact version such as 1.2.3, not a range",
);
export const cidr = shaped(
  new RegExp(`^${OCTET}(\\.${OCTET}){3}/(3[0-2]|[12]?\\d)$`),
  "an IPv4 range such as 10.0.0.0/16",
);
export const duration = shapedText(
  /^(0|\d{1,6} ?(m|h|d|w|minutes?|hours?|days?|weeks?))$/,
  "a duration such as 12h, 3d or 2w",
);
export const karpenterDuration = shaped(/^((\d+[smh])+|Never)$/, "a duration such as 30m or 720h, or Never");
export const quantity = shapedText(/^\d+(\.\d+)?(m|k|[MGTPE]|[KMGTPE]i)?$/, "a quantity such as 256 or 512Gi");
export const iamName = shapedText(/^[\w+=,.@-]{1,64}$/, "an IAM role's name, not its ARN");
export const httpUrl = shaped(/^https?:\/\/[^\s/]\S*$/, "an http:// or https:// URL");

export function awsId(prefix: string): z.ZodString {
  return shaped(new RegExp(`^${prefix}-[0-9a-f]{4,40}$`), `an id such as ${prefix}-0123456789abcdef0`);
}

function arn(rest: string, example: string): z.ZodString {
  return shaped(new RegExp(`^arn:aws(-[a-z]+)*:${rest}[\\w+=,.@/-]+$`), `an ARN such as ${example}`);
}

export const principalArn = arn("iam::\\d{12}:(role|user)/", "arn:aws:iam::111122223333:role/platform");
export const roleArn = arn("iam::\\d{12}:role/", "arn:aws:iam::111122223333:role/name");
export const policyArn = arn("iam::(\\d{12}|aws):policy/", "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess");
export const accessPolicyArn = arn(
  "eks::aws:cluster-access-policy/",
  "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy",
);
export const kmsKeyArn = arn("kms:[a-z0-9-]+:\\d{12}:key/", "arn:aws:kms:us-west-2:111122223333:key/ID");

export const gitUrl = shaped(
  /^(https?:\/\/|ssh:\/\/([\w.-]+@)?)[\w.-]+(:\d+)?\/[\w.~%+/-]+$/,
  "an https:// URL without credentials, or one such as ssh://git@github.com/OWNER/REPO",
);
export const gitTag = shapedText(/^(?!.*(\.\.|\/[./]|\.lock$))\w([\w.+@/-]*\w)?$/, "a git tag such as v1.2.3");
export const folder = shapedText(/^(?!\/)[^\\:$`\p{C}]+$/u, "a folder's relative path, such as apps/team");
export const variableName = shaped(/^[A-Za-z_]\w*$/, "a variable's name, of letters, digits and _");

/** An AWS managed policy may go by the part of its ARN after `policy/`. */
export const managedPolicyName = shaped(/^[\w+=,.@/-]+$/, "an AWS managed policy's name");

const policyText = shapedText(/^[ -~]*$/, "text in ASCII");

export const iamStatement = z.strictObject({
  effect: z.enum(["Allow", "Deny"]).optional().describe("Default: `Allow`."),
  actions: list(shaped(/^(\*|[a-z0-9-]+:[\w*?]+)$/, "an IAM action such as s3:GetObject")).describe("Required."),
  resources: list(shaped(/^(\*|arn:([!-9;-~]*:){4}[ -~]+)$/, 'an ARN, or "*"')).describe("Required."),
  conditions: z
    .record(
      shaped(/^[A-Za-z:]+$/, "an operator such as StringEquals"),
      z.record(policyText, z.union([policyText, z.array(policyText)])),
    )
    .optional()
    .describe("By operator and then by key, as in a policy's `Condition`."),
});

export type IamStatement = z.output<typeof iamStatement>;

export const TAINT_EFFECTS = {
  NoSchedule: "NO_SCHEDULE",
  PreferNoSchedule: "PREFER_NO_SCHEDULE",
  NoExecute: "NO_EXECUTE",
} as const;

export interface Taint {
  key: string;
  value?: string;
  effect: keyof typeof TAINT_EFFECTS;
}

const EFFECT_SPELLINGS = new Map(
  Object.entries(TAINT_EFFECTS).flatMap(([effect, terraform]) =>
    [effect, terraform].map((spelling) => [spelling, effect as Taint["effect"]] as const),
  ),
);

function taintOf(key: string, value: string | undefined, effect: string): Taint {
  return { key, ...(value ? { value } : {}), effect: EFFECT_SPELLINGS.get(effect) ?? "NoSchedule" };
}

export const taint = z
  .union([
    z.strictObject({ key: labelKey, value: labelValue.optional(), effect: z.enum([...EFFECT_SPELLINGS.keys()]) }),
    shaped(
      new RegExp(`^${LABEL_KEY}(=(${LABEL_PART})?)?:(${[...EFFECT_SPELLINGS.keys()].join("|")})$`),
      "a taint such as dedicated=gpu:NoSchedule",
    ),
  ])
  .transform((typed): Taint => {
    if (typeof typed !== "string") return taintOf(typed.key, typed.value, typed.effect);
    const [pair = "", effect = ""] = typed.split(":");
    const [key = "", value] = pair.split("=");
    return taintOf(key, value, effect);
  });
