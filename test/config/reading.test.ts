import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { generate } from "../../src/commands/generate";
import { loadConfig } from "../../src/model/config/load";
import { workTree } from "../../src/base/tree";
import { example } from "../manifests/samples";
import { faultsIn, oneCluster, refusalsOf, rendered, resolve } from "../support/config";
import { tempRepo } from "../support/repo";
import { AWKWARD_FOLDER, SAVED_FORMS } from "../support/saved-forms";

describe("gitops.yaml gives the same files", () => {
  const text = `${example("gpu-training.yaml").replace('"1.35"', "1.30")}tool: x\n`;
  const generated = async (files) => {
    const repo = tempRepo(files, AWKWARD_FOLDER);
    expect((await repo.cli(["generate"])).code).toBe(0);
    return Object.fromEntries(
      repo
        .paths()
        .filter((path) => /^(kubernetes|terraform|\.github)\//.test(path))
        .map((path) => [path, repo.read(path)]),
    );
  };
  let plain;

  test.each(Object.keys(SAVED_FORMS))("with %s", async (form) => {
    plain ??= await generated({ "gitops.yaml": text });
    expect(plain["terraform/training/eks.tf"]).toContain('"1.30"');
    expect(await generated({ "gitops.yaml": SAVED_FORMS[form](text) })).toEqual(plain);
  });

  test("under the name gitops.yml", async () => {
    expect(await generated({ "gitops.yml": text })).toEqual(plain ?? (await generated({ "gitops.yaml": text })));
  });

  test("whatever the order of its entries", () => {
    const [a, b] = [
      "a: { instanceTypes: m6i.large, labels: { x: 1, z: 2 } }",
      "b: { instanceTypes: m5.large, taints: [x:NoSchedule, z:NoSchedule] }",
    ];
    const turned = (entry: string) =>
      entry.replace("x: 1, z: 2", "z: 2, x: 1").replace("x:NoSchedule, z:NoSchedule", "z:NoSchedule, x:NoSchedule");
    const admins = ["arn:aws:iam::111122223333:role/a", "arn:aws:iam::111122223333:role/b"];
    expect(
      rendered(
        oneCluster(
          `nodeGroups: { ${a}, ${b} }\nadmins: [${admins.join(", ")}]\navailabilityZones: [us-west-2a, us-west-2b]`,
        ),
      ),
    ).toEqual(
      rendered(
        oneCluster(
          `availabilityZones: [us-west-2b, us-west-2a]\nadmins: [${admins.toReversed().join(", ")}]\nnodeGroups: { ${turned(b)}, ${turned(a)} }`,
        ),
      ),
    );
  });
});

describe("what people type", () => {
  test("numbers and booleans in labels, tags and taints are taken as typed", () => {
    const group =
      "instanceTypes: m6i.large, labels: { a: 1.10, b: true, 7: 0x1F }, taints: [{ key: k, value: 007, effect: NO_SCHEDULE }]";
    const { cluster } = resolve(
      oneCluster(`tags: { cost: 0042, big: 12345678901234567890 }\nnodeGroups: { g: { ${group} } }`),
    );
    expect(cluster.tags).toMatchObject({ cost: "0042", big: "12345678901234567890" });
    expect(cluster.nodeGroups[0]).toMatchObject({
      labels: { a: "1.10", b: "true", 7: "0x1F" },
      taints: [{ key: "k", value: "007", effect: "NoSchedule" }],
    });
  });

  test.each([
    ["\tname: x", 5, "tab"],
    ["name: “x”", 5, "curly quotes"],
    ["region: us-east-1", 5, 'duplicate key "region", first set on line 4'],
    ["managedNodeGroups: []", 5, "eksctl"],
    ["nodeGroups:\n  g: { instance_types: [m6i.large] }", 6, "Terraform"],
    ["nodeGroups:\n  g: { efaEnabled: true }", 6, 'Use "efa"'],
    ["kubernetesVerson: 1.35", 5, 'Did you mean "kubernetesVersion"'],
    ["apps: { a: { version: ^1.0.0 } }", 5, "not a range"],
    ["nodeGroups: { ../../x: {} }", 5, "not a valid key"],
    ["apps: { a: { namespace: ../x } }", 5, "not valid for namespace"],
    ["promote: { from: other }", 5, 'no cluster "other"'],
    ["promote: { from: c }", 5, "in a circle"],
  ])("%j gets a message that names the cause", (body, line, words) => {
    const faults = faultsIn(oneCluster(body)).map((fault) => [fault.line, `${fault.message} ${fault.fix}`]);
    expect(faults).toEqual([[line, expect.stringContaining(words)]]);
  });

  test("a file that was pasted with its Markdown fence is told so", () => {
    const fenced = ["```yaml", oneCluster(""), "```"].join("\n");
    expect(faultsIn(fenced)).toMatchObject([{ line: 1, message: "this line is a Markdown code fence" }]);
  });

  test("a file that holds only updates is valid", async () => {
    expect(Object.keys(rendered("updates: { maxOpen: 3 }"))).toEqual([
      ".github/workflows/gitops-bump.yaml",
      ".github/workflows/gitops-check.yaml",
    ]);
    const { files } = await generate(tempRepo({ "gitops.yaml": "updates: { maxOpen: 3 }\ntool: x\n" }).dir);
    expect(files.map(({ path }) => path).filter((path) => /workflows\/.*yaml$|schema|^[^.]/.test(path))).toEqual([
      ".github/workflows/gitops-bump.yaml",
      ".github/workflows/gitops-check.yaml",
      ".gitops/gitops.schema.json",
    ]);
  });
});

describe("past a limit", () => {
  const bomb = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]`);
  const clusters = Array.from({ length: 201 }, (_, n) => `  c${n}: { region: us-west-2 }`);

  test.each([
    ["1 MiB", `${oneCluster()}# ${"x".repeat(1024 ** 2)}\n`],
    ["limit of 200", ["apiVersion: gitops-init/v1", "clusters:", ...clusters].join("\n")],
    ["limit of 64", `a: ${"[".repeat(400_000)}${"]".repeat(400_000)}`],
    ["limit of 64", Array.from({ length: 70 }, (_, depth) => `${" ".repeat(depth)}a:`).join("\n")],
    ["aliases expand", ["a0: &a0 x", ...bomb].join("\n")],
  ])("it is refused under a 512 MiB heap: %s", async (words, text) => {
    const repo = tempRepo({ "gitops.yaml": text });
    const { code, stderr } = await repo.cli(["generate"], { env: { NODE_OPTIONS: "--max-old-space-size=512" } });
    expect([code, repo.paths()]).toEqual([2, ["gitops.yaml"]]);
    expect(stderr).toMatch(new RegExp(`^gitops.yaml:\\d+:\\d+ error: .*${words}`));
  });
});

describe("fuzzing", () => {
  const expectPlaced = (faults) =>
    faults.forEach((fault) => expect(fault).toMatchObject({ file: "gitops.yaml", line: expect.any(Number) }));
  const PIECES = [
    ..."[]{}:,-#&*!|>'\"\t\n%@?",
    "null",
    "false",
    "true",
    "~",
    "<<: ",
    "&a ",
    "*a",
    "---\n",
    "1e999",
    "-1",
    "0",
    "{}",
    "[]",
    "__proto__",
    "constructor",
    "!!binary ",
    "\0",
    "\uE000",
  ];

  test("a damaged example is generated or refused, and never crashes", () => {
    const word = /[\w./-]+/g;
    const edit = fc.tuple(fc.nat(), fc.constantFrom(...PIECES), fc.constantFrom("insert", "word", "value", "line"));
    fc.assert(
      fc.property(
        fc.constantFrom(example("fleet.yaml"), example("gpu-training.yaml")),
        fc.array(edit, { minLength: 1, maxLength: 3 }),
        (text, edits) => {
          for (const [at, piece, kind] of edits) {
            const spans = [...text.matchAll({ insert: /(?=[^])/g, word, value: /(?<=: ).+/g, line: /.+\n/g }[kind])];
            const { index, 0: old } = spans[at % spans.length];
            text = text.slice(0, index) + (kind === "line" ? "" : piece) + text.slice(index + old.length);
          }
          expectPlaced(refusalsOf(() => rendered(text)));
        },
      ),
      { numRuns: 500 },
    );
  });

  test("arbitrary bytes are refused", () => {
    const repo = tempRepo();
    fc.assert(
      fc.property(fc.constantFrom([], [0xff, 0xfe], [0xfe, 0xff]), fc.uint8Array({ maxLength: 40 }), (mark, bytes) => {
        repo.write({ "gitops.yaml": Buffer.from([...mark, ...bytes]) });
        const faults = refusalsOf(() => loadConfig(workTree(repo.dir)));
        expect(faults).not.toEqual([]);
        expectPlaced(faults);
      }),
    );
  });
});
