// A change to gitops.yaml, as a reviewer sees it in the generated example.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parseDocument } from "yaml";
import { plain } from "../../src/base/terminal";
import { workTree } from "../../src/base/tree";
import { diff } from "../../src/commands/diff";
import { diffText } from "../../src/commands/diff/text";
import { reviewChange, UNJUDGED } from "../../src/judge/review";
import { treeOf } from "../flux/manifests";
import { configOf, generatedRepo } from "../generate/generated-repo";
import { rendered } from "../support/config";
import { PROJECT } from "../support/run";
import { runOver } from "../support/runs";
import { lacks } from "../support/tools";

const EXAMPLE = readFileSync(join(PROJECT, "examples/gpu-training.yaml"), "utf8");
const runWith = (config: string) => runOver(treeOf({ ...rendered(config), "gitops.yaml": config }), { offline: true });

describe.skipIf(lacks("kustomize"))("a generated repository", () => {
  it("shows a new VPC range, Kubernetes version, instance type and capacity block, each with its effect", async () => {
    const config = parseDocument(
      EXAMPLE.replace("cr-0123456789abcdef0", "cr-0fedcba9876543210").replace("p5en.48xlarge", "p5.48xlarge"),
    );
    const [key = ""] = Object.keys(config.toJS().clusters);
    config.setIn(["clusters", key, "vpc", "cidr"], "10.77.0.0/16");
    config.setIn(["clusters", key, "kubernetesVersion"], "1.34");
    const { terraform } = await reviewChange(runWith(EXAMPLE), runWith(String(config)), { judged: UNJUDGED });
    const effectOf = (wanted: RegExp) => terraform.find(({ address }) => wanted.test(address))?.effect;
    expect([/vpc\.cidr$/, /eks\.kubernetes_version$/, /instance_types$/, /capacity_reservation/].map(effectOf)).toEqual(
      ["replaces-cluster", "replaces-nodes", "replaces-nodes", "replaces-nodes"],
    );
  });

  it("says that an edit which is not generated yet reaches no cluster", async () => {
    const repo = await generatedRepo();
    repo.write({ "gitops.yaml": configOf({ vpc: { cidr: "10.77.0.0/16" } }) });
    const result = await diff(runOver(workTree(repo.dir), { root: repo.dir, offline: true }));
    expect(result.risks).toContainEqual(expect.objectContaining({ rule: "config-drift" }));
    expect(diffText(result, plain)).not.toContain("No changes.");
  });
});
