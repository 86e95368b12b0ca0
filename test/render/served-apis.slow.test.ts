import { describe, expect, it } from "vitest";
import { unique } from "../../src/base/data";
import { minorOf } from "../../src/base/versions";
import { listServedApis } from "../../src/model/facts/served-apis";
import { KUBE_TOOLS } from "../support/kube";
import { joinSharedKube } from "../support/kube-shared";
import { lacks } from "../support/tools";

describe.skipIf(lacks(...KUBE_TOOLS))("the table of built-in APIs", () => {
  it("equals a real API server's discovery", async () => {
    const kube = await joinSharedKube();
    const read = async (path: string) => JSON.parse(await kube.kubectl(["get", "--raw", path]));
    // The server registers its own groups itself, and those of other tests' CRDs with another label.
    const { items } = await kube.get("apiservices", "-l", "kube-aggregator.kubernetes.io/automanaged=onstart");
    const paths: string[] = items.map(({ spec }: { spec: { group?: string; version: string } }) =>
      spec.group ? `/apis/${spec.group}/${spec.version}` : "/api/v1",
    );
    const served: string[] = [];
    for (const path of unique([...paths, "/apis/apiregistration.k8s.io/v1"])) {
      const { groupVersion, resources } = await read(path);
      served.push(groupVersion);
      for (const { name, kind } of resources) if (!name.includes("/")) served.push(`${groupVersion}/${kind}`);
    }
    expect(listServedApis(minorOf((await read("/version")).gitVersion)).sort()).toEqual(served.sort());
  });
});
