// Order among the plain release numbers in our tables. Versions from registries go through `semver` in src/bump.

function numbers(version: string): number[] {
  return (/\d+(\.\d+)*/.exec(version)?.[0] ?? "0").split(".").map(Number);
}

/** Compares the dotted numbers, so `v1.10` comes after `1.9.3`. A prerelease counts as its release. */
export function compareReleases(a: string, b: string): number {
  const [left, right] = [numbers(a), numbers(b)];
  for (let i = 0; i < Math.max(left.length, right.length); i++) {
    const difference = (left[i] ?? 0) - (right[i] ?? 0);
    if (difference !== 0) return difference;
  }
  return 0;
}

export function isBefore(a: string, b: string): boolean {
  return compareReleases(a, b) < 0;
}

/** `1.14` for `v1.14.1`. */
export function minorOf(version: string): string {
  return numbers(version).slice(0, 2).join(".");
}
