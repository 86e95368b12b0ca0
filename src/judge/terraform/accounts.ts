// The service accounts that a cluster is known to have.
import { dig, textAt } from "../../base/data";
import type { Position } from "../../base/located";
import { AWS_CHARTS } from "../../model/facts/aws-charts";
import type { Release } from "../../repository/flux/model";
import type { Site } from "./site";

export const ROLE_ANNOTATION = "eks.amazonaws.com/role-arn";

export interface Account {
  namespace: string;
  name: string;
  /** The role that IRSA gives it. */
  role: string | undefined;
  at: () => Position;
}

/** The account of a release's controller. Undefined when its values and its chart do not tell. */
export function findReleaseAccount({ rendered }: Site, release: Release): Account | undefined {
  const { values, releaseName, chartName, targetNamespace, object } = release;
  const facts = AWS_CHARTS.get(chartName);
  const path = facts?.account ?? ["serviceAccount"];
  const controller = rendered.find((one) => one.release === release)?.objects.find(({ kind }) => kind === "Deployment");
  // Charts differ in how they join a release's name with their own, unless it holds theirs already.
  const isPlain = facts && releaseName.includes(chartName) && !values.nameOverride && path.length === 1;
  const name =
    (facts && textAt(controller?.value, "spec", "template", "spec", "serviceAccountName")) ||
    textAt(values, ...path, "name") ||
    (facts && (facts.accountName ?? textAt(values, "fullnameOverride"))) ||
    (isPlain ? releaseName : undefined);
  if (!name || release.partialValues) return undefined;
  return {
    namespace: (facts && controller?.namespace) ?? targetNamespace,
    name,
    role:
      dig(values, ...path, "create") === false ? undefined : textAt(values, ...path, "annotations", ROLE_ANNOTATION),
    at: () => object.at(["spec", "values", ...path, "annotations", ROLE_ANNOTATION]),
  };
}

export function listDeclaredAccounts({ objects, rendered }: Site): Account[] {
  const describe = (value: unknown, namespace: string | undefined, at: Account["at"]): Account[] => {
    const name = textAt(value, "metadata", "name");
    if (dig(value, "kind") !== "ServiceAccount" || !name || !namespace) return [];
    return [{ namespace, name, role: textAt(value, "metadata", "annotations", ROLE_ANNOTATION), at }];
  };
  return [
    ...objects.flatMap((object) =>
      describe(object.value, textAt(object.value, "metadata", "namespace"), () =>
        object.at(["metadata", "annotations", ROLE_ANNOTATION]),
      ),
    ),
    // A chart may leave the namespace to Helm.
    ...rendered.flatMap(({ release, objects: own }) =>
      own
        .filter(({ kind, value }) => kind === "ServiceAccount" && !textAt(value, "metadata", "namespace"))
        .flatMap(({ value }) => describe(value, release.targetNamespace, () => release.object.at(["spec", "values"]))),
    ),
  ];
}

/** With those of the releases that were not rendered, as far as their values tell. */
export function listAccounts(site: Site): Account[] {
  const unrendered = site.releases.filter((release) => !site.rendered.some((one) => one.release === release));
  return [...listDeclaredAccounts(site), ...unrendered.flatMap((release) => findReleaseAccount(site, release) ?? [])];
}
