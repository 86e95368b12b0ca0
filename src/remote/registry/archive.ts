import { hash, sha256, type Cache } from "./cache";
import type { ChartArchive } from "./chart";
import { invalid } from "../http/failure";
import { gunzip, LIMITS, tooLarge } from "../http/limits";

/** Helm follows no link in an archive, and reads it as an empty file. */
const FILES = ["File", "OldFile", "ContiguousFile", "SymbolicLink", "Link"];

/** The path inside the chart's folder, or undefined when it leads outside. Helm reads `\` as a separator too. */
function innerPath(path: string): string | undefined {
  const parts = path.split(/[\\/]/);
  if (parts[0] === "" || parts.includes("..") || parts.slice(0, 2).some((part) => /^[a-z]:/i.test(part))) return;
  return parts
    .slice(1)
    .filter((part) => part !== "" && part !== ".")
    .join("/");
}

/**
 * The files of a packed chart, by their path inside its folder. Nothing is written to disk. `what` names the archive
 * in messages.
 */
export async function unpackChart(packed: Buffer, what: string): Promise<Map<string, Buffer>> {
  if (packed.length > LIMITS.packed.bytes) throw tooLarge(what, LIMITS.packed);
  const tar = gunzip(packed, what, LIMITS.unpacked);
  const corrupt = invalid(`${what} is corrupt: it does not hold a complete tar archive`);
  // The parser would inflate a second layer of gzip by itself, past the limit.
  if (tar[0] === 0x1f && tar[1] === 0x8b) throw corrupt;
  const { Parser } = await import("tar/parse");
  const files = new Map<string, Buffer>();
  await new Promise((resolve, reject) => {
    const parser = new Parser({
      strict: true,
      brotli: false,
      zstd: false,
      onReadEntry(entry) {
        const path = innerPath(entry.path);
        const name = JSON.stringify(entry.path.slice(0, 200));
        if (path === undefined) reject(invalid(`${what} holds a path outside its folder: ${name}`));
        else if (FILES.includes(entry.type)) {
          const chunks: Buffer[] = [];
          entry.on("end", () => files.set(path, Buffer.concat(chunks))).on("data", (chunk) => chunks.push(chunk));
        } else if (entry.type !== "Directory") {
          reject(invalid(`${what} holds a device or pipe: ${name}`));
        }
        entry.resume();
      },
    });
    // Sparse files are among the entries that the parser skips, and Helm would expand them.
    for (const event of ["error", "ignoredEntry"]) parser.on(event, () => reject(corrupt));
    parser.on("end", resolve).end(tar);
  });
  if (!files.has("Chart.yaml")) throw invalid(`${what} is not a Helm chart: it has no Chart.yaml`, "Check the URL.");
  return files;
}

export const isDigest = (text: string): boolean => /^(sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$/.test(text);

/** The digest of `bytes`, by the algorithm of the one that it is to be compared with. */
export function digestLike(expected: string, bytes: Buffer): string {
  const algorithm = expected.slice(0, expected.indexOf(":"));
  return `${algorithm}:${hash(algorithm, bytes)}`;
}

export function checkDigest(bytes: Buffer, expected: string, what: string): void {
  const actual = digestLike(expected, bytes);
  if (actual === expected) return;
  throw invalid(
    `${what} has the wrong digest: expected ${expected}, but got ${actual}`,
    "It was damaged or replaced after it was published. If that lasts, tell whoever publishes it.",
  );
}

/**
 * A chart from the cache when its digest is known and the copy is sound. Otherwise it is downloaded and kept under the
 * digest that it really has; `download` judges whether that is the expected one.
 */
export async function keptArchive(
  cache: Cache,
  what: string,
  expected: string | undefined,
  download: () => Promise<Buffer>,
): Promise<ChartArchive> {
  const nameOf = (digest: string): string => `charts/${digest.replace(":", "-")}.tgz`;
  const kept = expected && cache.read(nameOf(expected));
  if (kept && `sha256:${sha256(kept)}` === expected) return { path: cache.path(nameOf(expected)), digest: expected };
  const packed = await download();
  await unpackChart(packed, what);
  const digest = `sha256:${sha256(packed)}`;
  return { path: cache.write(nameOf(digest), packed), digest };
}
