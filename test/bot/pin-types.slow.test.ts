import { describe, expect, it } from "vitest";
import { keepPullRequests } from "../../src/commands/bot";
import { reply } from "../support/http-server";
import { startProviderRegistry } from "../support/provider-registry";
import { must } from "../support/run";
import { lacks } from "../support/tools";
import { actionsOf, releaseFile, useWorlds, WEB } from "./world";

const COMPONENTS = "clusters/prod/flux-system/gotk-components.yaml";
const LOCK = "infra/.terraform.lock.hcl";

describe.skipIf(lacks("helm", "kustomize", "flux", "docker-registry"))("pull requests for other types of pin", () => {
  const startWorld = useWorlds();

  it("are opened for Flux, a lock file, an image and a range, and then left as they are", async () => {
    const exported = await must("flux", ["install", "--export", "--components=notification-controller"]);
    const version = /Flux Version: (\S+)/.exec(exported)![1];
    const providers = await startProviderRegistry(["5.4.0"]);
    const image = { repository: "oci.example.com/images/agent", tag: "2.0.0" };
    const { repo, env, mirrors, charts, registry, publish, show } = await startWorld({
      updates: { types: ["chart", "flux", "provider", "image"] },
      files: {
        [WEB]: releaseFile("web", "1.0.x", { url: "https://charts.example.com" }, { image }),
        [COMPONENTS]: exported.replaceAll(version, "v2.0.0"),
        "infra/main.tf": 'terraform {\n  required_providers {\n    demo = { version = ">= 5.0" }\n  }\n}\n',
        [LOCK]: 'provider "registry.opentofu.org/hashicorp/demo" {\n  version = "5.0.0"\n  hashes = ["zh:00"]\n}\n',
      },
    });
    publish("2.0.0");
    for (const tag of ["2.0.0", "2.1.0"]) await registry.push("images", { name: "agent", version: tag });
    charts.override(/flux2\/releases/, reply(200, [{ tag_name: version }], { "content-type": "application/json" }));
    const options = {
      root: repo.dir,
      env,
      mirrors: { ...mirrors, "api.github.com": charts.url, "registry.opentofu.org": providers.url },
    };
    const branches = ["flux-2.x", "hashicorp-demo-5.x", "image-oci.example.com-images-agent-2.x", "web-2.x"];
    try {
      for (const action of ["created", "unchanged"]) {
        const report = await keepPullRequests(options, { second: 1 });
        expect([report.errors, actionsOf(report)]).toEqual([[], branches.map((branch) => `${branch} ${action}`)]);
      }
    } finally {
      await providers.close();
    }
    const [flux, provider, images, range] = branches.map((branch) => `gitops-init/${branch}`);
    expect(show(flux, COMPONENTS).trim()).toBe(exported.trim());
    expect(show(provider, LOCK)).toMatch(/"5.4.0"\n {2}hashes = \[("zh:\w{64}"(, )?){5}\]/);
    expect(show(images, WEB)).toContain("tag: 2.1.0");
    expect(show(range, WEB)).toContain("version: 2.0.x");
  });
});
