import { DownloadError, type Chart, type Registry } from "../registry/index";

const isExact = (version: string): boolean => /^v?\d+\.\d+\.\d+(?:[-+][\w.+-]*)?$/.test(version);

/** Go's ranges differ from npm's in their commas, in `!=`, and in a few spellings of the operators. */
function alternativesOf(range: string): { range: string; excluded: string[] }[] {
  const unequal = /!=\s*(\S+)/g;
  return range.split("||").map((part) => {
    const spaced = part.replaceAll(",", " ").replaceAll("=>", ">=").replaceAll("=<", "<=");
    return { range: spaced.replace(unequal, ""), excluded: [...spaced.matchAll(unequal)].map(([, one = ""]) => one) };
  });
}

/** The newest of `versions` in a range, as Flux picks it. */
export async function newestInRange(versions: string[], range: string): Promise<string | undefined> {
  if (versions.includes(range)) return range;
  const { default: semver } = await import("semver");
  const alternatives = alternativesOf(range);
  const fits = (version: string): boolean =>
    alternatives.some(
      ({ range, excluded }) =>
        // One prerelease in a range admits those of every version.
        semver.satisfies(version, range, { includePrerelease: /\d-\w/.test(range) }) &&
        !excluded.some((other) => semver.satisfies(version, other)),
    );
  const padded = (version: string): string => (/^v?\d+\.\d+$/.test(version) ? `${version}.0` : version);
  return versions.filter((version) => fits(padded(version))).sort((a, b) => semver.rcompare(padded(a), padded(b)))[0];
}

function filterOf(pattern: string): RegExp {
  try {
    return new RegExp(pattern);
  } catch {
    throw new DownloadError("invalid", `semverFilter ${pattern} is not a regular expression`, "Correct it.");
  }
}

/** An exact version is not looked up, since registries ration their tag lists. */
export async function resolveVersion(registry: Registry, chart: Chart, wanted: string, filter = ""): Promise<string> {
  if (isExact(wanted)) return wanted;
  const pattern = filterOf(filter);
  const versions = (await registry.versions(chart)).filter(({ version, tag }) => pattern.test(tag ?? version));
  const newest = await newestInRange(
    versions.map(({ version }) => version),
    wanted,
  );
  if (newest) return newest;
  const message = `chart ${chart.name} has no version that matches "${wanted}"`;
  throw new DownloadError("missing", message, "Pin a version that the repository lists.");
}
