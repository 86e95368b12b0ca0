// Each limit, through the built tool with a 512 MiB heap.
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { release, source } from "../bump/fixtures";
import { tarOf } from "../support/chart-archive";
import { startChartServer } from "../support/chart-server";
import { reply, serve, type Handler } from "../support/http-server";
import { tempRepo } from "../support/repo";
import { lacks } from "../support/tools";
import { during } from "./fixtures";

const MiB = 1 << 20;
const SMALL_HEAP = { env: { NODE_OPTIONS: "--max-old-space-size=512" } };

const endless: Handler = (_request, response) => {
  const chunk = Buffer.alloc(MiB, "#");
  pipeline(
    new Readable({
      read() {
        this.push(chunk);
      },
    }),
    response,
  ).catch(() => undefined);
};
/** Gzip members may be joined, so a bomb costs nothing to make. */
const inflatingTo = (mebibytes: number) => Buffer.concat(Array(mebibytes).fill(gzipSync(Buffer.alloc(MiB))));
const ALIASES = Array.from({ length: 12 }, (_, n) => `a${n}: &a${n} [${Array(9).fill(n ? `*a${n - 1}` : "x")}]\n`).join(
  "",
);
const DEEP = `${"[".repeat(100_000)}${"]".repeat(100_000)}`;
const pinning = (url: string) => tempRepo({ "a.yaml": `${source("charts", url)}---\n${release("app", "1.0.0")}` });

describe("past a limit", () => {
  it.each([
    ["an endless index", "http", endless, "256 MiB for a chart index"],
    ["an index that announces its size", "http", reply(200, "", { "content-length": `${300 * MiB}` }), "256 MiB"],
    ["a compressed index", "http", reply(200, inflatingTo(1024), { "content-encoding": "gzip" }), "256 MiB"],
    ["an index in flow style", "http", reply(200, `entries: {app: [${"x,".repeat(9 * MiB)}]}`), "16 MiB"],
    [
      "an alias bomb in an index",
      "http",
      reply(200, `${ALIASES}entries:\n  app: *a11\n`),
      "aliases expand to more than the limit",
    ],
    ["a deep index", "http", reply(200, `entries:\n  app: ${DEEP}\n`), "nesting is deeper than the limit"],
    ["an endless tag list", "oci", endless, "256 MiB for a tag list"],
    ["endless pages", "oci", reply(200, { tags: ["1.0.0"] }, { link: '<?last=1>; rel="next"' }), "limit of 200 pages"],
  ])("%s fails its pin", async (_name, scheme, handler, message) => {
    const server = await during(serve(handler));
    const { code, json } = await pinning(`${scheme}://${server.host}`).cli(["bump", "--json"], SMALL_HEAP);
    expect([code, json().errors[0].message]).toEqual([1, expect.stringContaining(message)]);
  });

  it.each([
    ["a large manifest", `# ${"x".repeat(16 * MiB)}\n`, "limit of 16 MiB"],
    ["an alias bomb in a manifest", ALIASES, "aliases expand to more than the limit"],
    ["a deep manifest", `deep: ${DEEP}\n`, "nesting is deeper than the limit"],
  ])("%s is skipped", async (_name, text, message) => {
    const { code, json } = await tempRepo({ "a.yaml": release("app", "1.0.0") + text }).cli(
      ["bump", "--json"],
      SMALL_HEAP,
    );
    expect([code, json().skipped[0].reason]).toEqual([0, expect.stringContaining(message)]);
  });

  it.skipIf(lacks("helm", "kustomize")).each([
    ["a large archive", Buffer.alloc(21 * MiB), "20 MiB for a packed chart"],
    ["an archive that inflates", inflatingTo(1024), "100 MiB for an unpacked chart"],
    ["an archive that leaves its folder", gzipSync(tarOf([{ path: "app/../../x" }])), "outside its folder"],
  ])("%s fails its release", async (_name, archive, message) => {
    const server = await during(startChartServer());
    server.publish({ name: "app", version: "1.0.0" }, archive);
    const { code, stdout } = await pinning(server.url).cli(["check", "--json", "--path", "."], SMALL_HEAP);
    expect([code, stdout]).toEqual([1, expect.stringContaining(message)]);
  });
});
