import type { KubeObject, Release } from "../../repository/flux/model";
import { groupOf } from "../../repository/flux/object";
import { dig, textAt } from "../../base/data";
import { memoizeWeakly } from "../../base/once";
import type { Subject } from "../subject/rule";
import type { Unit } from "../subject/waits";

/** Something that puts a CRD on the cluster. */
export interface Provider {
  crd: KubeObject;
  unit: Unit;
  /** For messages: the chart and its version, or the file. */
  origin: string;
  installs: boolean;
  upgrades: boolean;
}

export const groupKind = ({ apiVersion, kind }: KubeObject): string => `${groupOf(apiVersion)}/${kind}`;

export function installsCrdsFolder({ object }: Release): boolean {
  const policy = textAt(object.value, "spec", "install", "crds");
  return policy ? policy !== "Skip" : dig(object.value, "spec", "install", "skipCRDs") !== true;
}

function findProviders({ cluster, rendered }: Subject): Map<string, Provider[]> {
  const plain = cluster.objects
    .filter(({ kind }) => kind === "CustomResourceDefinition")
    .map((crd): Provider => ({ crd, unit: crd.owner, origin: crd.file, installs: true, upgrades: true }));
  const shipped = rendered.flatMap(({ release, chart, crds }) =>
    crds.map((crd): Provider => ({
      crd,
      unit: release,
      origin: `chart ${chart.name} ${chart.version}`,
      installs: !crd.fromCrdsFolder || installsCrdsFolder(release),
      upgrades: !crd.fromCrdsFolder || textAt(release.object.value, "spec", "upgrade", "crds") === "CreateReplace",
    })),
  );
  const providers = new Map<string, Provider[]>();
  for (const provider of [...plain, ...shipped].sort((a, b) => Number(b.upgrades) - Number(a.upgrades))) {
    const { value } = provider.crd;
    const key = `${textAt(value, "spec", "group")}/${textAt(value, "spec", "names", "kind")}`;
    providers.set(key, [...(providers.get(key) ?? []), provider]);
  }
  return providers;
}

/** By `group/Kind`. Those that upgrade the CRD come first, since theirs is the one that the cluster ends up with. */
export const crdProviders = memoizeWeakly(findProviders);
