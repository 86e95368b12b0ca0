import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { readReleaseNotes } from "../../src/commands/bot/release-notes";
import { connectPublic } from "../../src/remote/github/client";
import { releaseReader } from "../../src/remote/github/releases";
import { startGitHub, type FakeGitHub } from "../support/github";

let github: FakeGitHub;
beforeEach(async () => void (github = await startGitHub({ pageSize: 2 })));
afterEach(() => github.close());

const publish = (...tags: string[]) =>
  github.releases.set(
    "up/app",
    tags.map((tag) => ({ tag_name: tag, body: `notes of ${tag}` })),
  );
const change = (releases: object[], more = {}) => ({
  name: "app",
  repository: "oci://example.com",
  links: ["https://github.com/up/app.git"],
  releases,
  ...more,
});
const notesFor = (...changes: object[]) =>
  readReleaseNotes(
    changes,
    releaseReader(connectPublic({ env: {}, mirrors: { "api.github.com": github.url }, second: 1 })),
  );
const texts = async (one: object) => (await notesFor(one))[0]!.versions.map(({ markdown }) => markdown);

describe("release notes", () => {
  it("are in version order across pages, whatever the order of publishing", async () => {
    publish("v1.1.1", "v1.3.0", "v1.2.0", "v1.1.0", "v1.0.0");
    const releases = ["1.1.0", "1.1.1", "1.2.0"].map((version) => ({ version }));
    expect(await texts(change(releases))).toEqual(["notes of v1.2.0", "notes of v1.1.1", "notes of v1.1.0"]);
    expect(github.exchanges).toHaveLength(2);
  });

  it("are the chart's, not those of an application release with the same number", async () => {
    publish("v1.1.0", "v1.2.0", "app-1.2.0");
    const releases = ["1.1.0", "1.2.0"].map((version) => ({ version, appVersion: "7.0.0" }));
    expect(await texts(change(releases))).toEqual(["notes of app-1.2.0", ""]);
  });

  it("are read without the token from an organization with an IP allow list", async () => {
    publish("v1.2.0", "v1.1.1", "v1.1.0");
    github.settings.allowLists = ["up"];
    const server = { apiUrl: github.url, graphqlUrl: "", token: github.settings.token };
    const read = releaseReader(connectPublic({ env: {}, second: 1 }, server));
    const [notes] = await readReleaseNotes([change([{ version: "1.1.0" }])], read);
    expect(notes!.versions).toMatchObject([{ markdown: "notes of v1.1.0" }]);
    expect(github.exchanges.map(({ status }) => status)).toEqual([403, 200, 403, 200]);
  });

  it("come from Artifact Hub's annotation too", async () => {
    const annotations = { "artifacthub.io/changes": "- kind: added\n  description: A probe\n- A plain line" };
    expect(await texts(change([{ version: "1.1.0", annotations }]))).toEqual(["- added: A probe\n- A plain line"]);
  });

  it("appear once for charts that are released together", async () => {
    publish("v1.1.0");
    const releases = [{ version: "1.1.0" }];
    expect(await notesFor(change(releases), change(releases, { name: "app-crd" }))).toMatchObject([
      { name: "app, app-crd" },
    ]);
  });

  it("link the folder's commits for a chart of eks-charts", async () => {
    const [notes] = await notesFor(
      change([{ version: "v0.5.30" }], { links: [], repository: "https://aws.github.io/eks-charts" }),
    );
    expect(notes!.more!.url).toBe("https://github.com/aws/eks-charts/commits/HEAD/stable/app");
  });
});
