import { rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { folderAt, tempDir, tempRepo } from "../support/repo";
import { formatDiff } from "../support/tofu";
import { lacks } from "../support/tools";
import {
  changed,
  chart,
  configOf,
  EKS,
  generatedRepo,
  INDEX,
  KARPENTER,
  NFD,
  POOL,
  withGenerate,
} from "./generated-repo";

const logLevel = (level: string) => ({ apps: { karpenter: { values: { logLevel: level } } } });

describe("a hand edit", () => {
  test("survives a config change to the same file", async () => {
    const repo = await generatedRepo();
    repo.edit(KARPENTER, "cpu: 500m", "cpu: 2 # busy");
    expect(changed(await repo.generate(logLevel("debug")))).toEqual([{ path: KARPENTER, action: "merge" }]);
    expect(repo.read(KARPENTER)).toContain("cpu: 2 # busy");
    expect(parse(repo.read(KARPENTER)).spec.values.logLevel).toBe("debug");
    expect((await repo.generate()).outcome).toBe("unchanged");
  });

  test.skipIf(lacks("tofu"))(
    "in Terraform survives a change that realigns its line, and the file stays formatted",
    async () => {
      const repo = await generatedRepo();
      repo.edit(EKS, "endpoint_private_access = true", "endpoint_private_access = var.private");
      expect((await repo.generate({ endpoint: { publicCidrs: ["203.0.113.0/24"] } })).outcome).toBe("written");
      expect(repo.read(EKS)).toMatch(/endpoint_private_access += var.private\n.*\n +endpoint_public_access_cidrs/);
      expect(await formatDiff(repo.dir)).toBe("");
    },
  );

  test("alone is not drift, while a config change is", async () => {
    const repo = await generatedRepo();
    repo.edit(KARPENTER, "interval: 1h", "interval: 5m");
    expect((await repo.cli(["generate", "--check"])).code).toBe(0);
    repo.write({ "gitops.yaml": configOf(logLevel("debug")) });
    const before = repo.snapshot();
    const [check, dryRun] = [
      await repo.cli(["generate", "--check", "--json"]),
      await repo.cli(["generate", "--dry-run"]),
    ];
    expect([check.code, changed(check.json())]).toEqual([1, [{ path: KARPENTER, action: "merge" }]]);
    expect(dryRun).toMatchObject({ code: 0, stdout: expect.stringContaining("\n+    logLevel: debug\n") });
    expect(repo.snapshot()).toEqual(before);
  });

  test("merges in a shallow clone with CRLF line ends, which it keeps", async () => {
    const origin = await generatedRepo();
    origin.edit(KARPENTER, "cpu: 500m", "cpu: 2");
    origin.commit();
    const clone = withGenerate(folderAt(tempDir("clone")));
    clone.git("clone", "-q", "--depth=1", "-c", "core.autocrlf=true", `file://${origin.dir}`, ".");
    expect(clone.read(KARPENTER)).toContain("\r\n");
    expect((await clone.generate()).outcome).toBe("unchanged");
    expect(changed(await clone.generate(logLevel("debug")))).toEqual([{ path: KARPENTER, action: "merge" }]);
    expect(clone.read(KARPENTER)).toMatch(/cpu: 2\r\n[^]*logLevel: debug\r\n/);
    expect(clone.read(KARPENTER)).not.toMatch(/[^\r]\n/);
  });

  test("merges in a file whose lines end in a carriage return alone, which it keeps", async () => {
    const repo = await generatedRepo();
    repo.write({ [KARPENTER]: repo.read(KARPENTER).replace("cpu: 500m", "cpu: 2").replaceAll("\n", "\r") });
    expect(await repo.generate()).toMatchObject({ outcome: "unchanged", versions: [], warnings: [] });
    expect(changed(await repo.generate(logLevel("debug")))).toEqual([{ path: KARPENTER, action: "merge" }]);
    expect(repo.read(KARPENTER)).toMatch(/cpu: 2\r[^]*logLevel: debug\r/);
    expect(repo.read(KARPENTER)).not.toContain("\n");
  });
});

describe("a real conflict", () => {
  async function conflicted() {
    const repo = await generatedRepo(logLevel("info"));
    repo.edit(KARPENTER, "logLevel: info", "logLevel: error");
    repo.write({ "gitops.yaml": configOf({ ...logLevel("debug"), tags: { team: "ml" } }) });
    return repo;
  }

  test("writes nothing at all, shows both sides and exits 1", async () => {
    const repo = await conflicted();
    const before = repo.snapshot();
    const { code, stdout } = await repo.cli(["generate"]);
    expect(code).toBe(1);
    expect(stdout).toMatch(/helmrelease.yaml:\d+:1 error: conflict[^]*- +logLevel: error[^]*\+ +logLevel: debug/);
    expect(repo.snapshot()).toEqual(before);
  });

  test.each([
    ["--keep", "error"],
    ["--overwrite", "debug"],
  ])("is settled for good by %s", async (flag, level) => {
    const repo = await conflicted();
    expect((await repo.cli(["generate", flag, KARPENTER])).code).toBe(0);
    expect(repo.read(KARPENTER)).toContain(`logLevel: ${level}`);
    expect(repo.read(POOL)).toContain("team: ml");
    expect((await repo.generate()).outcome).toBe("unchanged");
  });

  test("includes the same key added by both in different places", async () => {
    const repo = await generatedRepo();
    repo.edit(KARPENTER, "  values:\n", "  values:\n    logLevel: error\n");
    expect((await repo.generate(logLevel("debug"))).outcome).toBe("conflict");
  });

  test("is not settled by a mistyped path", async () => {
    const { code, stderr } = await (await conflicted()).cli(["generate", "--keep", KARPENTER.replace(".yaml", ".yml")]);
    expect([code, stderr]).toEqual([2, expect.stringContaining(`Did you mean ${KARPENTER}`)]);
  });
});

describe("whole files", () => {
  test("one that the user deleted stays deleted, until --overwrite names it", async () => {
    const repo = await generatedRepo();
    rmSync(join(repo.dir, KARPENTER));
    expect((await repo.generate()).outcome).toBe("unchanged");
    expect((await repo.generate(logLevel("debug"))).warnings).toMatchObject([{ file: KARPENTER }]);
    expect(repo.has(KARPENTER)).toBe(false);
    await repo.generate(undefined, { overwrite: [KARPENTER] });
    expect(repo.read(KARPENTER)).toContain("logLevel: debug");
  });

  test("one that we did not write is never overwritten", async () => {
    const repo = withGenerate(tempRepo({ [EKS]: "# mine\n", "README.md": "mine\n" }));
    expect(changed(await repo.generate({})).filter(({ action }) => action === "conflict")).toEqual([
      { path: EKS, action: "conflict" },
    ]);
    await repo.generate({}, { keep: [EKS] });
    expect([repo.read(EKS), repo.read("README.md"), repo.has(NFD)]).toEqual(["# mine\n", "mine\n", true]);
  });

  test("an app added by hand stays, with its line in our index", async () => {
    const repo = await generatedRepo();
    const own = "kubernetes/c/apps/zz/mine/ks.yaml";
    repo.write({ [own]: "kind: Mine\n", [INDEX]: `${repo.read(INDEX)}  - zz/mine/ks.yaml\n` });
    await repo.generate({ apps: { zoo: chart("zoo") } });
    expect(parse(repo.read(INDEX)).resources).toEqual(expect.arrayContaining(["zz/mine/ks.yaml", "zoo/zoo/ks.yaml"]));
    await repo.generate({}, { allowDestroy: true });
    expect(parse(repo.read(INDEX)).resources.filter((path) => path.startsWith("z"))).toEqual(["zz/mine/ks.yaml"]);
    expect(repo.has(own)).toBe(true);
  });

  test("what flux bootstrap wrote stays, even when its folder is overwritten", async () => {
    const repo = await generatedRepo();
    const written = Object.fromEntries(
      ["components", "sync"].map((name) => [`kubernetes/c/flux/flux-system/gotk-${name}.yaml`, `kind: ${name}\n`]),
    );
    repo.write(written);
    await repo.generate({ nodeGroups: { system: { taints: ["a:NoSchedule"] } } }, { overwrite: ["kubernetes"] });
    expect(repo.snapshot()).toMatchObject(written);
    expect(repo.read("kubernetes/c/flux/flux-system/kustomization.yaml")).toContain("key: a");
  });

  test("one that we no longer generate is removed only if unedited", async () => {
    const repo = await generatedRepo({ apps: { a: chart("a") } });
    const [release, ks] = ["kubernetes/c/apps/a/a/app/helmrelease.yaml", "kubernetes/c/apps/a/a/ks.yaml"];
    repo.edit(ks, "interval: 1h", "interval: 2h");
    repo.edit(release, "1.0.0", "1.0.1");
    expect((await repo.generate({}, { allowDestroy: true })).warnings).toMatchObject([{ file: ks }]);
    expect(repo.paths().filter((path) => path.startsWith("kubernetes/c/apps/a/"))).toEqual([ks]);
  });
});

describe("two branches", () => {
  const layout = (first: object, second: object) => ({
    apps: { ...first, karpenter: {}, middle: chart("middle"), ...second },
  });
  const [changedA, changedZ] = ["a", "z"].map((name) => ({ [name]: chart(name, { values: { replicas: 2 } }) }));

  test.each([
    ["change different apps", [{ a: chart("a") }, { z: chart("z") }], changedA, changedZ],
    ["add apps whose lines are neighbours", [{}, {}], { x: chart("x") }, { xx: chart("xx") }],
  ])("that %s merge in git without a conflict", async (_name, [first, second], ours, theirs) => {
    const repo = await generatedRepo(layout(first, second));
    repo.git("branch", "other");
    await repo.generate(layout(ours, second));
    repo.commit();
    repo.git("switch", "-q", "other");
    await repo.generate(layout(first, theirs));
    repo.commit();
    repo.git("merge", "--no-edit", "main");
    expect((await repo.generate()).conflicts).toEqual([]);
    expect(repo.snapshot()).toEqual((await generatedRepo(layout(ours, theirs))).snapshot());
  });
});

test("no edit is lost without a reported conflict, and a second generate changes nothing", async () => {
  const SETTINGS = [
    (c, n) => (c.tags = { [`t${n % 3}`]: `v${n}` }),
    (c, n) => (c.apps.karpenter = { values: { [`k${n % 3}`]: n, dnsPolicy: `P${n}` } }),
    (c, n) => (c.apps[`a${n % 2}`] = n % 3 ? chart(`a${n % 2}`) : false),
    (c, n) => (c.nodeGroups.system = { maxSize: 4 + n, taints: [`k${n}:NoSchedule`] }),
    (c, n) => (c.nodeGroups[`g${n % 2}`] = n % 3 ? { instanceTypes: ["g6.xlarge"], labels: { n: `${n}` } } : false),
    (c, n) => (c.nodePools = { general: { limits: { cpu: n + 1 }, weight: n + 1 } }),
  ];
  const step = fc.oneof(
    fc.record({ setting: fc.constantFrom(...SETTINGS), n: fc.nat(9) }),
    fc.record({
      path: fc.constantFrom(KARPENTER, NFD, POOL, EKS, INDEX),
      line: fc.nat(),
      kind: fc.constantFrom("value", "contested", "comment", "delete"),
    }),
  );
  const outcomes = new Set();

  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.array(step, { minLength: 1, maxLength: 4 }), { minLength: 2, maxLength: 4 }),
      async (rounds) => {
        const repo = await generatedRepo();
        const cluster = { apps: {}, nodeGroups: {} };
        const [marks, deleted] = [new Map<string, string>(), new Map<string, string>()];
        for (const steps of rounds) {
          for (const one of steps) {
            if ("setting" in one) {
              one.setting(cluster, one.n);
              continue;
            }
            const lines = repo.read(one.path).split("\n");
            const fits = {
              value: /^(?!.*version).*(: | = )[\w"./-]+$/,
              contested: /^ +(- key|key|dnsPolicy|cpu|max_size) *[:=] [\w"]+$/,
              comment: /./,
              delete: /^ *# [A-Z]/,
            }[one.kind];
            const open = lines.flatMap((line, at) => (fits.test(line) && !line.includes("mine-") ? at : []));
            if (open.length === 0) continue;
            const [at, mark] = [open[one.line % open.length], `mine-${marks.size}.`];
            if (one.kind === "delete") deleted.set(lines.splice(at, 1)[0], one.path);
            else {
              if (one.kind !== "comment") lines[at] = lines[at].replace(/[\w"./-]+$/, `"${mark}"`);
              else lines.splice(at, 0, `# ${mark}`);
              marks.set(mark, one.path);
            }
            repo.write({ [one.path]: lines.join("\n") });
          }
          const before = repo.snapshot();
          const result = await repo.generate(cluster, { allowDestroy: true });
          for (const { action } of result.files) outcomes.add(action);
          if (result.outcome === "conflict") {
            expect(repo.snapshot()).toEqual(before);
            await repo.generate(undefined, { allowDestroy: true, keep: result.conflicts.map(({ file }) => file) });
          }
          const after = repo.snapshot();
          for (const [mark, path] of marks) expect(after[path]).toContain(mark);
          for (const [line, path] of deleted) expect(after[path]).not.toContain(line);
          expect(Object.values(after).join("\n")).not.toMatch(/^(<{7}|={7}|>{7})/m);
          expect((await repo.generate()).outcome).toBe("unchanged");
        }
      },
    ),
    { numRuns: 30 },
  );
  expect([...outcomes]).toEqual(expect.arrayContaining(["merge", "conflict", "update", "delete"]));
});
