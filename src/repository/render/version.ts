import { DownloadError, type Chart, type Registry } from "../../remote/registry";
import { isExactVersion, newestInRange } from "../../base/versions";

function filterOf(pattern: string): RegExp {
  try {
    return new RegExp(pattern);
  } catch {
    throw new DownloadError("invalid", `semverFilter ${pattern} is not a regular expression`, "Correct it.");
  }
}

/** An exact version is not looked up, since registries ration their tag lists. */
export async function resolveVersion(registry: Registry, chart: Chart, wanted: string, filter = ""): Promise<string> {
  if (isExactVersion(wanted)) return wanted;
  const pattern = filterOf(filter);
  const versions = (await registry.versions(chart)).filter(({ version, tag }) => pattern.test(tag ?? version));
  const newest = newestInRange(
    versions.map(({ version }) => version),
    wanted,
  );
  if (newest) return newest;
  const message = `chart ${chart.name} has no version that matches "${wanted}"`;
  throw new DownloadError("missing", message, "Pin a version that the repository lists.");
}
