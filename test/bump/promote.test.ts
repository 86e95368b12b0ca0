import { execFileSync } from "node:child_process";
import { beforeAll, describe, expect, it } from "vitest";
import { reply } from "../support/http-server";
import { folderAt, tempDir, tempRepo, type Repo } from "../support/repo";
import { config, daysAgo, moduleCall, release, releases, usePublisher } from "./fixtures";

const publisher = usePublisher();
beforeAll(() => publisher.publish("app", ["1.0.0", "1.1.0", "1.2.0", "1.3.0"]));

function gitAt({ dir }: Repo, days: number, ...args: string[]) {
  execFileSync("git", args, { cwd: dir, env: { ...process.env, GIT_COMMITTER_DATE: daysAgo(days) }, stdio: "pipe" });
}

function moveDev(repo: Repo, version: string, days: number) {
  repo.write({ "kubernetes/dev/app.yaml": `# ${days} days ago\n${release("app", version)}` });
  repo.git("add", "-A");
  gitAt(repo, days, "commit", "-m", version);
}

/** Prod is on 1.0.0, and dev took each version that many days ago. */
function fleet(...steps: [string, number][]) {
  const repo = tempRepo({
    ...releases({}, "kubernetes/dev"),
    ...releases({ app: "1.0.0" }, "kubernetes/prod"),
    ...config({ clusters: { dev: {}, prod: { promote: { from: "dev", after: "7d" } } } }),
  });
  for (const [version, days] of steps) moveDev(repo, version, days);
  return repo;
}

const forProd = async (repo: Repo) =>
  (await publisher.plan(repo)).updates.find(({ cluster }) => cluster === "prod")?.pins[0].to;

describe("promote", () => {
  it.each<[string, [string, number][], string | undefined]>([
    ["nothing while dev is level", [["1.0.0", 60]], undefined],
    [
      "dev's version, not the newest",
      [
        ["1.0.0", 60],
        ["1.1.0", 8],
      ],
      "1.1.0",
    ],
    [
      "nothing before the time is up",
      [
        ["1.0.0", 60],
        ["1.1.0", 6],
      ],
      undefined,
    ],
    [
      "a version whose file was edited since",
      [
        ["1.1.0", 8],
        ["1.1.0", 1],
      ],
      "1.1.0",
    ],
    [
      "a proven version after dev has moved on",
      [
        ["1.1.0", 20],
        ["1.2.0", 1],
      ],
      "1.1.0",
    ],
    [
      "no version that dev only passed through",
      [
        ["1.1.0", 9],
        ["1.2.0", 5],
      ],
      undefined,
    ],
    [
      "no version that dev went back from",
      [
        ["1.1.0", 40],
        ["1.2.0", 30],
        ["1.1.0", 2],
        ["1.3.0", 1],
      ],
      "1.1.0",
    ],
    [
      "nothing after dev went back to prod's",
      [
        ["1.1.0", 30],
        ["1.0.0", 3],
        ["1.1.0", 2],
      ],
      undefined,
    ],
  ])("offers %s", async (_name, steps, expected) => expect(await forProd(fleet(...steps))).toBe(expected));

  it("says how long the predecessor has had its version", async () => {
    const { held } = await publisher.plan(fleet(["1.0.0", 60], ["1.1.0", 3.5]));
    expect(held).toMatchObject([{ cluster: "prod", reason: expect.stringContaining("it has had 1.1.0 for 3 days") }]);
  });

  it("counts from the merge, and not from a commit on a branch", async () => {
    const repo = fleet(["1.0.0", 60]);
    repo.git("switch", "-qc", "change");
    moveDev(repo, "1.1.0", 30);
    expect(await forProd(repo)).toBeUndefined();
    repo.git("switch", "-q", "main");
    gitAt(repo, 1, "merge", "--no-ff", "-m", "merge", "change");
    expect(await forProd(repo)).toBeUndefined();
  });

  it("offers a pin that the predecessor lacks normally", async () => {
    expect(await forProd(fleet())).toBe("1.3.0");
  });

  it("decides nothing while a file of the predecessor's does not parse", async () => {
    const repo = fleet(["1.1.0", 30]);
    const call = moduleCall("vpc", "acme/vpc/aws", "1.0.0");
    const modules = [{ versions: [{ version: "1.0.0" }, { version: "1.1.0" }] }];
    publisher.server().override(/terraform/, reply(200, { "modules.v1": "/v1/modules/", modules }));
    repo.write({
      "kubernetes/dev/app.yaml": `${release("app", "1.1.0")}  values: [\n`,
      "terraform/dev/main.tf": call.replace('"vpc"', '"vpc'),
      "terraform/prod/main.tf": call,
    });
    const { updates, errors, undecided } = await publisher.plan(repo);
    expect([updates, errors]).toEqual([[], []]);
    expect(undecided.sort()).toEqual(["gitops-init/prod/acme-vpc-aws", "gitops-init/prod/app"]);
  });

  it("decides nothing when a shallow clone hides the answer", async () => {
    const clone = folderAt(tempDir());
    clone.git("clone", "-q", "--depth=1", `file://${fleet(["1.1.0", 30], ["1.1.0", 1]).dir}`, ".");
    const { held, undecided } = await publisher.plan(clone);
    expect(held[0].reason).toContain("git fetch --unshallow");
    expect(undecided).toEqual(["gitops-init/prod/app"]);
  });
});
