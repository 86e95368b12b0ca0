// The schema of `chart.json`, the data file in each app's folder.
import * as z from "zod";
import { chartVersion, dnsName, objectName, shaped } from "../config/fields";
import { DEVICE_NODES } from "./reach";

const texts = z.array(z.string().min(1)).min(1);

const statement = z.strictObject({
  actions: z.array(shaped(/^[a-z0-9-]+:[\w*]+$/, "an IAM action such as s3:GetObject")).min(1),
  resources: texts,
  /** The outer key is the operator, as in a policy's `Condition`. */
  conditions: z.record(z.string(), z.record(z.string(), z.union([z.string(), texts]))).optional(),
});

const permissions = z
  .strictObject({
    /** These are AWS managed policies, each by the part of its ARN after `policy/`. */
    policies: z.array(shaped(/^[\w+=,.@/-]+$/, "a managed policy's name")).default([]),
    statements: z.array(statement).default([]),
  })
  .refine(({ policies, statements }) => policies.length + statements.length > 0, "a role needs a permission");

export const chartFileSchema = z
  .strictObject({
    repository: shaped(/^(https|oci):\/\/\S*[^\s/]$/, "an https:// or oci:// URL without a final slash"),
    /** This names its HelmRepository. */
    source: dnsName,
    chart: z.string().min(1),
    /** A new cluster starts with this version. */
    version: chartVersion.optional(),
    namespace: dnsName.optional(),
    /** It shares this app's repository, version and namespace, and is on whenever that app is. */
    follows: dnsName.optional(),
    dependsOn: z.array(dnsName).default([]),
    /** It also waits for each of these apps that the cluster has. */
    after: z.array(dnsName).default([]),
    /** Nodes of this sort turn the app on. */
    neededBy: z.enum(DEVICE_NODES).optional(),
    /** `valuesKey` is the dotted key under which the chart takes the name. */
    serviceAccount: z.strictObject({ name: objectName, valuesKey: z.string().min(1) }).optional(),
    /** Karpenter's Terraform module writes its role and its policy itself. */
    iam: z.union([z.literal("karpenter-module"), permissions]).optional(),
    /** Helm leaves the chart's `crds/` folder alone, because the first app of `dependsOn` owns the CRDs. */
    crds: z.literal("Skip").optional(),
    /** Its release holds CRDs, so it is never uninstalled or rolled back. */
    keep: z.boolean().default(false),
    /** It runs a pod on each of many nodes, so Helm does not wait for it: one bad node would fail the release. */
    daemonSet: z.boolean().default(false),
    /** Its `config/` Kustomization leaves its objects behind when the app is removed. */
    orphanConfig: z.boolean().default(false),
    values: z.record(z.string(), z.json()).default({}),
    /** These become comments on the values, by dotted key. */
    notes: z.record(z.string(), shaped(/^.+$/, "one line")).default({}),
  })
  .refine(({ version, follows }) => !version !== !follows, "an app needs either version or follows")
  .refine(({ iam, serviceAccount }) => !iam || serviceAccount, "iam needs serviceAccount")
  .refine(({ crds, dependsOn }) => !crds || dependsOn.length > 0, "crds needs dependsOn");

export type ChartFile = z.output<typeof chartFileSchema>;
