import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { chartSpec, helmRelease, helmRepository, withApps, yaml } from "../flux/manifests";
import { lacksRealCharts, realChartFlags } from "../support/real-charts";
import { tempRepo } from "../support/repo";
import { lacks, setting } from "../support/tools";

const data = setting("GITOPS_TEST_DATA", "the recorded upstream data");

describe.skipIf(lacksRealCharts() || !data || lacks("helm", "kustomize"))("the real node-feature-discovery", () => {
  it("changes from 0.15.4 to 0.17.1 as helm's own output does", async () => {
    const recorded = JSON.parse(readFileSync(join(data!, "nfd-0.15.4-0.17.1.json"), "utf8"));
    const name = "node-feature-discovery";
    const repo = tempRepo(
      withApps({
        "apps/nfd.yaml": yaml(
          helmRepository(`https://kubernetes-sigs.github.io/${name}/charts`),
          helmRelease(name, chartSpec(name, "0.15.4"), "kube-system"),
        ),
      }),
    );
    repo.commit();
    repo.edit("apps/nfd.yaml", "0.15.4", "0.17.1");
    const [release] = (await repo.cli(["diff", "--json", ...realChartFlags()])).json().releases;

    const { added, removed, changed } = recorded.rendered.hooks_noCrds;
    expect(release.objects).toEqual({ added, removed, changed });
    const crdsIn = (verb: string) => recorded.rendered.hooks_crds[verb].filter((id: string) => id.startsWith("Custom"));
    expect(release.crds).toEqual({ added: crdsIn("added"), removed: [], changed: crdsIn("changed") });
    const { values } = recorded;
    const gone = Object.keys(values.removed).filter(
      (key) => !values.removedOnlyBecauseEmptyMapGainedChildren.includes(key),
    );
    expect(release.defaults).toEqual({ added: Object.keys(values.added), removed: gone, changed: [] });
  });
});
