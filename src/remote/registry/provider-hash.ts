// The `h1:` hash of a provider's package, which is of the files in it. Terraform checks an installed provider by it.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { promisify } from "node:util";
import type { Entry, ZipFile } from "yauzl";
import { byText } from "../../base/data";

export async function hashPackage(archive: Buffer): Promise<string> {
  const { fromBuffer } = await import("yauzl");
  const zip = await promisify<Buffer, ZipFile>(fromBuffer)(archive);
  const entries: Entry[] = [];
  await once(
    zip.on("entry", (entry: Entry) => entries.push(entry)),
    "end",
  );
  const openEntry = promisify<Entry, NodeJS.ReadableStream>(zip.openReadStream.bind(zip));
  const files = entries
    .filter(({ fileName }) => !fileName.endsWith("/"))
    .sort((a, b) => byText(a.fileName, b.fileName));
  const summary = createHash("sha256");
  for (const file of files) {
    const hash = createHash("sha256");
    for await (const chunk of await openEntry(file)) hash.update(chunk);
    summary.update(`${hash.digest("hex")}  ${file.fileName}\n`);
  }
  return `h1:${summary.digest("base64")}`;
}
