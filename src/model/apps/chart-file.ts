// The schema of `chart.json`, the data file in each app's folder.
import * as z from "zod";
import * as field from "../config/fields";
import { chartVersion, dnsName, objectName, shaped } from "../config/fields";
import { DEVICE_NODES } from "./reach";

const oneLine = shaped(/^.+$/, "one line");

/** A fact may stand in any part of an ARN. */
const statement = field.iamStatement.extend({ resources: z.array(z.string().min(1)).min(1) });

const patch = z.strictObject({
  apiVersion: z.string().min(1),
  kind: z.string().min(1),
  /** This is merged into every object of the kind. A patch that its facts leave empty is left out. */
  merge: z.record(z.string(), z.json()),
  note: oneLine,
});

const permissions = z
  .strictObject({
    policies: z.array(field.managedPolicyName).default([]),
    statements: z.array(statement).default([]),
  })
  .refine(({ policies, statements }) => policies.length + statements.length > 0, "a role needs a permission");

export const chartFileSchema = z
  .strictObject({
    repository: shaped(/^(https|oci):\/\/\S*[^\s/]$/, "an https:// or oci:// URL without a final slash").optional(),
    /** This names its HelmRepository. A new app has none, since it would rename that of users who have the URL. */
    source: dnsName.optional(),
    /** It stays built in when the user sets `repository`. A new app must not, since users may have its name. */
    allowsMirror: z.boolean().default(false),
    chart: z.string().min(1).optional(),
    /** An app without a chart comes as these manifests. A new cluster starts with this tag. */
    git: z.strictObject({ url: field.gitUrl, tag: field.gitTag, path: field.folder }).optional(),
    patches: z.array(patch).default([]),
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
    /** Its CRDs are among its templates, so a failed upgrade is retried and not rolled back. */
    templatedCrds: z.boolean().default(false),
    /** Its release holds CRDs, so it is never uninstalled or rolled back. */
    keep: z.boolean().default(false),
    /** It runs a pod on each of many nodes, so Helm does not wait for it: one bad node would fail the release. */
    daemonSet: z.boolean().default(false),
    /** Its `config/` Kustomization leaves its objects behind when the app is removed. */
    orphanConfig: z.boolean().default(false),
    values: z.record(z.string(), z.json()).default({}),
    /** These become comments on the values, by dotted key. */
    notes: z.record(z.string(), oneLine).default({}),
  })
  .refine(
    ({ git, repository, chart }) => (git ? !repository && !chart : repository && chart),
    "an app needs either git, or repository and chart",
  )
  .refine(
    ({ git, namespace, values }) => !git || (namespace && Object.keys(values).length === 0),
    "git needs namespace, and takes no values",
  )
  .refine(({ git, patches }) => git ?? patches.length === 0, "patches needs git")
  .refine(({ git, version, follows }) => git ?? !version !== !follows, "an app needs either version or follows")
  .refine(({ iam, serviceAccount }) => !iam || serviceAccount, "iam needs serviceAccount")
  .refine(({ crds, dependsOn }) => !crds || dependsOn.length > 0, "crds needs dependsOn");

export type ChartFile = z.output<typeof chartFileSchema>;
