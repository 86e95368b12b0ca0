// The releases of the node images, as a Karpenter alias and a managed node group each name them.
import type { VersionScheme } from "../../base/versions";
import type { ImageFamily } from "../../model/facts/images";
import type { Slot } from "../declared/kustomize/typed";
import { isUnmovable, skipAs, type Pin, type PinSource, type Unmovable } from "./pin";
import { readExactVersion, type SlotVersion } from "./slots";

const FAMILIES: Record<ImageFamily, { repository: string; pool: VersionScheme; group: VersionScheme }> = {
  al2023: { repository: "https://github.com/awslabs/amazon-eks-ami", pool: "date", group: "kubelet-date" },
  bottlerocket: { repository: "https://github.com/bottlerocket-os/bottlerocket", pool: "semver", group: "commit" },
};

export const isImageFamily = (name: string): name is ImageFamily => Object.hasOwn(FAMILIES, name);

export const isGroupRelease = ({ source: { type, name, scheme } }: Pick<Pin, "source">): boolean =>
  type === "ami" && isImageFamily(name) && scheme === FAMILIES[name].group;

export function describeImageSource(family: ImageFamily, user: "pool" | "group"): PinSource {
  const { repository, [user]: scheme } = FAMILIES[family];
  return { type: "ami", repository, name: family, scheme };
}

/** Reads what follows the `@` of a pool's alias, or a group's release version. */
export function readAmiRelease(
  family: string,
  user: "pool" | "group",
  release: Slot,
): (SlotVersion & { source: PinSource }) | Unmovable {
  if (release.text === "latest") return skipAs("unpinned", "the alias follows the latest AMI");
  if (!isImageFamily(family))
    return skipAs("unsupported", `only AL2023 and Bottlerocket releases are looked up, not ${family}`);
  const source = describeImageSource(family, user);
  const exact = readExactVersion(release, source.scheme);
  return isUnmovable(exact) ? exact : { ...exact, source };
}
