import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { keepComment } from "../../src/remote/github/comment";
import { drop, startGitHub, type FakeGitHub } from "../support/github";

let github: FakeGitHub;
beforeEach(async () => {
  github = await startGitHub({ pageSize: 2 });
  github.addForkPull("feature");
});
afterEach(() => github.close());

const comment = async (markdown: string, empty = false) =>
  (await keepComment({ env: github.env, second: 1, pullRequest: 1, markdown, empty })).action;
const say = (body: string) =>
  github.comments.push({ id: github.comments.length + 1, issue: 1, body, user: { login: "reviewer", type: "User" } });

describe("the diff comment", () => {
  it.each(["Bot", "User"] as const)("is made once and then edited, with a %s's token", async (type) => {
    github.settings.user = { login: "ours", type };
    for (const body of ["one", "two", "<!-- gitops-init diff -->\npasted"]) say(body);
    expect([await comment("first"), await comment("first"), await comment("second")]).toEqual([
      "created",
      "unchanged",
      "updated",
    ]);
    expect(github.comments.map(({ body }) => body.split("\n").at(-1))).toEqual(["one", "two", "pasted", "second"]);
    expect(github.takeWrites()).toHaveLength(2);
  });

  it("is corrected, but never started, by an empty diff", async () => {
    expect([await comment("none", true), await comment("some"), await comment("none", true)]).toEqual([
      "none",
      "created",
      "updated",
    ]);
  });

  it("is not doubled when the answer is lost", async () => {
    github.intercept(({ write }, apply) => (write ? (apply(), drop) : undefined));
    expect(await comment("first")).toBe("created");
    expect(github.comments).toHaveLength(1);
  });

  it("is cut to GitHub's limit", async () => {
    expect(await comment("x".repeat(100_000))).toBe("created");
    expect(github.comments[0]!.body).toContain("cut to fit");
  });

  it("names the missing permission", async () => {
    github.settings.permissions["pull-requests"] = "read";
    await expect(comment("first")).rejects.toMatchObject({
      errors: [{ fix: expect.stringContaining("pull-requests: write") }],
    });
  });
});
