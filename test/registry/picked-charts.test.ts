import { describe, expect, it } from "vitest";
import { config, holds, offers, releases, usePublisher } from "../bump/fixtures";
import { tempRepo } from "../support/repo";

const publisher = usePublisher();

describe("bump", () => {
  it("holds a chart that admits no prerelease of Kubernetes, on EKS only", async () => {
    publisher.publish("strict", ["1.0.0"]);
    publisher.publish("strict", ["1.1.0"], { metadata: { kubeVersion: ">=1.25.0" } });
    const onEks = {
      ...releases({ strict: "1.0.0" }, "kubernetes/a"),
      ...config({ clusters: { a: { kubernetesVersion: "1.35" } } }),
    };
    expect(holds(await publisher.plan(tempRepo(onEks)))).toEqual([expect.stringMatching(/^strict 1.1.0: .*-eks-/)]);
    expect(offers(await publisher.plan(tempRepo(releases({ strict: "1.0.0" }))))).toEqual(["strict 1.0.0 1.1.0"]);
  });

  it("follows versions that are named by their date", async () => {
    publisher.publish("dated", ["2026.01.05", "2026.02.01"]);
    const result = await publisher.plan(tempRepo(releases({ dated: "2026.01.05" })));
    expect(offers(result)).toEqual(["dated 2026.01.05 2026.02.01"]);
  });
});
