import { describe, expect, it } from "vitest";
import { decode } from "../../../src/base/encoding";
import { tempRepo } from "../../support/repo";
import { AWKWARD_FOLDER, SAVED_FORMS } from "../../support/saved-forms";
import { eksctlFile, imported, TRAINING } from "./files";

const IMPORT = ["init", "--from-eksctl", "cluster.yml"];

describe("init --from-eksctl", () => {
  it("generates, says that the cluster is new, and lists what is left out on screen and in the config", async () => {
    const repo = tempRepo({ "cluster.yml": TRAINING });
    const { code, stdout } = await repo.cli([...IMPORT, "infra"]);
    expect(code).toBe(0);
    expect(stdout).toContain("cluster.yml:42:5 managedNodeGroups[0].ssh: ");
    for (const text of [stdout, repo.read("infra/gitops.yaml")]) {
      expect(text).toContain("managedNodeGroups[0].ssh");
      expect(text).toContain("The Terraform describes a new cluster");
    }
    expect((await repo.cli(["-C", "infra", "generate", "--check"])).code).toBe(0);
  });

  it("writes only the Flux side with --existing", async () => {
    const repo = tempRepo({ "cluster.yml": TRAINING });
    const { code, json } = await repo.cli([...IMPORT, "--existing", "--json"]);
    expect([code, repo.has("terraform"), repo.has("kubernetes/training/flux")]).toEqual([0, false, true]);
    expect(json().warnings).toContainEqual(
      expect.objectContaining({ file: "cluster.yml", line: 18, path: "secretsEncryption.keyARN" }),
    );
  });

  it.each(Object.entries(SAVED_FORMS))("gives the same config for a file saved with %s", (_form, save) => {
    expect(imported(decode(Buffer.from(save(TRAINING))).text).text).toBe(imported(TRAINING).text);
  });

  it("reads a UTF-16 .yml file in a folder with spaces and accents", async () => {
    const repo = tempRepo({ "cluster.yml": SAVED_FORMS["UTF-16 with CRLF"]!(TRAINING) }, AWKWARD_FOLDER);
    expect((await repo.cli(IMPORT)).code).toBe(0);
    expect(repo.read("gitops.yaml").replace(/^.*\n/, "")).toBe(
      imported(TRAINING).text.replace("cluster.yaml", "cluster.yml"),
    );
  });

  const bomb = Array.from({ length: 9 }, (_, n) => `a${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]\n`).join("");

  it.each([
    [
      "a refused file",
      IMPORT,
      eksctlFile({ autoModeConfig: { enabled: true } }),
      "cluster.yml:7:12 error: autoModeConfig.enabled",
    ],
    ["an empty file", IMPORT, "", "the file is empty"],
    ["a file past the limit", IMPORT, "#".repeat(2 ** 20 + 1), "limit of 1 MiB"],
    ["an alias bomb", IMPORT, `a0: &a0 x\n${bomb}`, "aliases expand to more than the limit"],
    ["a missing file", ["init", "--from-eksctl", "other.yaml"], "", "other.yaml does not exist"],
    ["a folder", ["init", "--from-eksctl", "."], "", ". is a folder"],
    ["--existing alone", ["init", "--existing"], "", "--existing needs --from-eksctl"],
    ["--preset", [...IMPORT, "--preset", "cpu"], TRAINING, "--preset has no effect"],
  ])("writes nothing for %s", async (_name, args, text, message) => {
    const repo = tempRepo({ "cluster.yml": text });
    expect(await repo.cli(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    expect(repo.paths()).toEqual(["cluster.yml"]);
  });
});
