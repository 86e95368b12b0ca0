// Which releases of the node images exist for each Kubernetes minor, from the two projects' changelogs.
import { isBefore } from "../../base/versions";

export type ImageFamily = "al2023" | "bottlerocket";

/** No earlier release has an image for the minor. */
const FIRST_RELEASES: Record<ImageFamily, Record<string, string>> = {
  al2023: {
    "1.29": "v20240213",
    "1.30": "v20240514",
    "1.31": "v20240917",
    "1.32": "v20241225",
    "1.33": "v20250519",
    "1.34": "v20250915",
    "1.35": "v20260114",
    // The changelog has gaps here, so these two are the first releases that it does not rule out.
    "1.36": "v20260512",
    "1.37": "v20260727",
  },
  bottlerocket: {
    "1.29": "v1.18.0",
    "1.30": "v1.20.0",
    "1.31": "v1.22.0",
    "1.32": "v1.30.0",
    "1.33": "v1.39.0",
    "1.34": "v1.47.0",
    "1.35": "v1.53.0",
    "1.36": "v1.61.0",
    "1.37": "v1.66.0",
  },
};

/** These have images for every minor that EKS offers, up to the newest of our tables. */
export const CURRENT_RELEASES: Record<ImageFamily, string> = { al2023: "v20260917", bottlerocket: "v1.66.0" };

/** The minors that ended before the current release, or began after it. */
const OTHER_RELEASES: Record<ImageFamily, Record<string, string>> = {
  al2023: { "1.28": "v20251112", "1.29": "v20260318", "1.30": "v20260714", "1.37": "v20260930" },
  bottlerocket: { "1.28": "v1.26.0", "1.29": "v1.53.0", "1.30": "v1.61.0" },
};

/** A node group names a release with its kubelet's patch version or its commit, which our tables do not follow. */
export const GROUP_RELEASE_EXAMPLES: Record<ImageFamily, string> = {
  al2023: "1.36.4-20260917",
  bottlerocket: "1.65.0-0be31b34",
};

/** The size of the volume that holds images and pods, unless a mapping gives another. */
export const PRESET_DISK_GIB = 20;

/** EKS publishes no Amazon Linux 2 image for a later minor. */
export const LAST_AL2_KUBERNETES = "1.32";

/** The first AL2023 release whose NVIDIA driver knows an instance family's GPU. */
export const AL2023_DRIVER_SINCE: ReadonlyMap<string, string> = new Map([["g7", "v20260917"]]);

/** The first release of the family that can serve this minor, if `release` is older than that. */
export function findMissedRelease(family: ImageFamily, release: string, kubernetes: string): string | undefined {
  const first = FIRST_RELEASES[family][kubernetes];
  return first && isBefore(release, first) ? first : undefined;
}

/** The last release that is known to serve a minor which has ended, if `release` is newer than that. */
export function findLastRelease(family: ImageFamily, release: string, kubernetes: string): string | undefined {
  const last = OTHER_RELEASES[family][kubernetes];
  return last && isBefore(last, CURRENT_RELEASES[family]) && isBefore(last, release) ? last : undefined;
}

/** A release that has an image for this minor. */
export function suggestRelease(family: ImageFamily, kubernetes: string | undefined): string {
  return OTHER_RELEASES[family][kubernetes ?? ""] ?? CURRENT_RELEASES[family];
}
