// Repositories that the Flux Operator runs: a FluxInstance, and ResourceSets.
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { build } from "../../src/commands/build";
import { check } from "../../src/commands/check";
import { reviewChange } from "../../src/judge/review";
import { renderTemplate } from "../../src/repository/flux/template";
import { checkOffline, found, lineOf } from "../check/cluster";
import { tempRepo, type Files } from "../support/repo";
import { must } from "../support/run";
import { runOver } from "../support/runs";
import { lacks } from "../support/tools";
import { clusterIn, configMap, fluxInstance, fluxKustomization, helmRelease, localChartSpec } from "./manifests";
import { operatorObject, secret, source, treeOf, withApps, yaml } from "./manifests";

const resourceSet = (spec: object, name = "apps") => operatorObject("ResourceSet", name, spec);
const provider = (name: string, spec: object) => ({
  ...operatorObject("ResourceSetInputProvider", name, spec),
  metadata: { name, namespace: "flux-system", labels: { role: "team" } },
});
const holding = (...objects: object[]): Files =>
  withApps(Object.fromEntries(objects.map((object, index) => [`apps/${index}.yaml`, yaml(object)])));
const review = (before: Files, after: Files) => reviewChange(runOver(treeOf(before)), runOver(treeOf(after)));
const listMaps = async (files: Files) =>
  (await clusterIn(files)).objects.flatMap(({ kind, name, value }) =>
    kind === "ConfigMap" ? [[name, value.data]] : [],
  );

describe("a ResourceSet's template", () => {
  const inputs = {
    name: "Web Shop",
    count: 3,
    large: 2_000_000,
    on: true,
    none: "",
    list: ["a", "b"],
    map: { z: 1, a: "no" },
  };

  it.skipIf(lacks("helm"))("gives the text that Go gives", async () => {
    const templates = [
      "<< inputs.name >> << inputs.count >> << inputs.large >> << inputs.large | int >> << inputs.on | quote >>",
      'a <<- if eq inputs.name "x" "y" >>1<< else if not inputs.none ->> \n 2<< else >>3<< end >> b',
      "<< range $i, $one := inputs.list >><< $i >>=<< $one >><< . >>,<< end >>",
      "<< range $key, $value := inputs.map >><< $key >>:<< $value >> << else >>empty<< end >>",
      '<< with inputs.map >><< .z >><< end >><< with inputs.none >>x<< else >>y<< end >><</* a "note */>>',
      '<< $n := "a" >><< if inputs.on >><< $n = "b" >><< $m := 1 >><< end >><< $n >>',
      '<< get inputs "absent" | default (printf "%s-%d" inputs.name (len inputs.list)) | lower | replace " " "-" >>',
      '<< and (hasKey inputs "absent") inputs.absent >> << or inputs.none ">>" >> << index inputs.list 1 >>',
      "<< inputs.map | toJson >> << inputs.map | toYaml | trim | nindent 2 >> << (inputs).map.z >>",
      '<< join "," inputs.list | b64enc >> << add inputs.count 1 >> << gt (int inputs.count) 2 | ternary `y` `n` >>',
      '<< trunc 3 inputs.name | upper | squote >> << trimPrefix "Web" inputs.name >> << has "a" inputs.list >>',
    ];
    const values = { inputs, templates: templates.map(spellForHelm) };
    const { dir } = tempRepo({
      "Chart.yaml": "apiVersion: v2\nname: judge\nversion: 1.0.0\n",
      "values.yaml": JSON.stringify(values),
      "templates/all.yaml": "texts:\n{{- range .Values.templates }}\n- {{ tpl . $ | toJson }}\n{{- end }}",
    });
    const { texts } = parse(await must("helm", ["template", dir]));
    expect(templates.map((template) => renderTemplate(template, inputs))).toEqual(texts);
  });

  function spellForHelm(template: string) {
    const spelt = template.replaceAll("<<", "{{").replace(/>>(?!")/g, "}}");
    return `{{ $inputs := .Values.inputs }}${spelt.replaceAll("inputs", "$inputs")}`;
  }

  it.each([
    "<< inputs.name | sha256sum >>",
    "<< eq inputs.count 3 >>",
    "<< inputs.map >>",
    '<< define "a" >><< end >>',
    "<< if inputs.on >>",
    "<< (inputs.on >>",
    "cat <<EOF",
    '<< if "${ONLY_THERE}" >><< end >>',
    '<< "${ONLY_THERE}" | upper >>',
  ])("is never guessed: %s", (template) => {
    expect(() => renderTemplate(template, inputs)).toThrow(/^its template/);
  });
});

describe.skipIf(lacks("kustomize"))("a ResourceSet", () => {
  const teamMap = configMap("<< inputs.team | slugify >>", { size: "<< inputs.size | quote >>" });

  it("leads to the Kustomizations that it generates", async () => {
    const files = (size: string) => ({
      ...holding(
        resourceSet({
          inputs: [{ team: "web" }],
          resources: [fluxKustomization("<< inputs.team >>", "./teams/<< inputs.team >>")],
        }),
      ),
      "teams/web/map.yaml": yaml(configMap("map", { size })),
    });
    expect(await review(files("small"), files("large"))).toMatchObject({
      clusters: [{ objects: [{ id: "ConfigMap/apps/map" }] }],
      complete: true,
    });
  });

  it("generates each object once, from lists, text and steps, less those that are switched off", async () => {
    const annotations = { "fluxcd.controlplane.io/reconcile": "disabled" };
    const resourcesTemplate = `<<- range inputs.zones >>\n---\n${yaml(configMap("zone-<< . >>", {}))}<<- end >>`;
    const off = { ...teamMap, metadata: { name: "off", annotations } };
    const inputs = [
      { team: "Web Shop", size: 1, zones: ["a", "b"] },
      { team: "db", size: 2, zones: ["b"] },
    ];
    expect(
      await listMaps(holding(resourceSet({ inputs, steps: [{ resources: [teamMap, off] }, { resourcesTemplate }] }))),
    ).toEqual([
      ["web-shop", { size: "1" }],
      ["db", { size: "2" }],
      ["zone-a", {}],
      ["zone-b", {}],
    ]);
  });

  it("takes inputs from static providers, wherever they are applied", async () => {
    const inputsFrom = [{ selector: { matchLabels: { role: "team" } } }];
    const permuted = configMap("<< inputs.both.env >>-<< inputs.team_a.team >>", {});
    const files = (size: number) => ({
      ...holding(
        resourceSet({ inputsFrom, resources: [teamMap] }),
        resourceSet(
          {
            inputStrategy: { name: "Permute" },
            inputs: [{ env: "dev" }, { env: "prod" }],
            inputsFrom: [{ name: "team-a" }],
            resources: [permuted],
          },
          "both",
        ),
        fluxKustomization("later", "./later"),
      ),
      "later/team.yaml": yaml(provider("team-a", { type: "Static", defaultValues: { team: "web", size } })),
    });
    expect((await listMaps(files(1))).map(([name]) => name)).toEqual(["web", "dev-web", "prod-web"]);
    expect((await review(files(1), files(2))).clusters[0]?.objects[0]).toMatchObject({
      after: { data: { size: "2" } },
    });
  });

  it.each([
    ["outside the repository", { inputsFrom: [{ name: "pulls" }] }],
    ["not in the repository", { inputsFrom: [{ name: "absent" }] }],
    ["`sha256sum`", { resources: [configMap('<< "a" | sha256sum >>', {})] }],
  ])("is named as not read, with the reason: %s", async (reason, spec) => {
    const files = (size: string) => ({
      ...holding(resourceSet({ resources: [teamMap], ...spec }), provider("pulls", { type: "GitHubPullRequest" })),
      "teams/web/map.yaml": yaml(configMap("map", { size })),
    });
    const named = expect.objectContaining({ code: "resource-set", reason: expect.stringContaining(reason) });
    const checked = await check(runOver(treeOf(files("small"))));
    expect(checked.findings).toEqual([]);
    for (const result of [checked, await review(files("small"), files("large"))])
      expect(result).toMatchObject({ complete: false, skipped: expect.arrayContaining([named]) });
  });

  it("is an error when an input lacks a key, and has its objects' faults at their templates", async () => {
    const lacking = holding(resourceSet({ inputs: [{ team: "web" }], resources: [teamMap] }));
    expect((await checkOffline(lacking)).findings).toMatchObject([
      { rule: "manifest-invalid", message: expect.stringContaining("`size`") },
    ]);
    const files = holding(
      resourceSet({ inputs: [{ to: "x" }], resources: [fluxKustomization("a", "./<< inputs.to >>")] }),
    );
    expect(lineOf(files, (await checkOffline(files)).findings[0]!)).toBe("path: ./<< inputs.to >>");
  });

  it("copies a ConfigMap, whose variables then reach its Kustomizations", async () => {
    const annotations = { "fluxcd.controlplane.io/copyFrom": "apps/original" };
    const copy = {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "copy", namespace: "flux-system", annotations },
    };
    const team = fluxKustomization("team", "./team", {
      postBuild: { substituteFrom: [{ kind: "ConfigMap", name: "copy" }] },
    });
    const files = (SIZE: string) => ({
      ...holding(resourceSet({ resources: [copy, team] }), configMap("original", { SIZE })),
      "team/map.yaml": yaml(configMap("map", { size: "${SIZE}" })),
    });
    expect((await review(files("small"), files("large"))).clusters[0]?.objects[0]).toMatchObject({
      after: { data: { size: "large" } },
    });
  });

  it("shows no secret that goes through an input", async () => {
    const set = resourceSet({
      inputs: [{ password: "hunter2-typed", word: "${WORD}" }],
      resources: [
        configMap("map", { a: "<< inputs.password | b64enc >>", b: "<< inputs.word | upper >>", c: "shown" }),
      ],
    });
    const files = withApps(
      {
        "apps/set.yaml": yaml(set),
        "clusters/prod/words.yaml": yaml(secret("words", { WORD: "hunter2-kept" }, "flux-system")),
      },
      { postBuild: { substituteFrom: [{ kind: "Secret", name: "words" }] } },
    );
    const { objects } = await build(runOver(treeOf(files)));
    expect(objects.at(-1)?.object.data).toEqual({ a: "(hidden)", b: "(hidden)", c: "shown" });
    expect(JSON.stringify(objects)).not.toMatch(/hunter2/i);
  });

  it.skipIf(lacks("helm"))("may wait for a CRD in steps or by name, and is told when it does not", async () => {
    const crd = {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: { name: "widgets.example.com" },
      spec: { group: "example.com", names: { kind: "Widget" }, versions: [{ name: "v1", served: true }] },
    };
    const [operator, widget] = [
      helmRelease("operator", localChartSpec("./chart")),
      { apiVersion: "example.com/v1", kind: "Widget", metadata: { name: "one" } },
    ];
    const judge = async (...objects: object[]) => {
      const chart = {
        "chart/Chart.yaml": "apiVersion: v2\nname: a\nversion: 1.0.0\n",
        "chart/templates/crd.yaml": yaml(crd),
      };
      return found(await check(runOver(treeOf({ ...holding(...objects), ...chart }))));
    };
    const dependsOn = [{ kind: crd.kind, name: crd.metadata.name }];
    expect(await judge(operator, resourceSet({ dependsOn, resources: [widget] }))).toEqual([]);
    expect(await judge(resourceSet({ steps: [{ resources: [operator] }, { resources: [widget] }] }))).toEqual([]);
    expect(await judge(resourceSet({ resources: [operator, widget] }))).toEqual(["error resource-before-crd"]);
  });
});

describe.skipIf(lacks("kustomize"))("a FluxInstance", () => {
  const sync = { kind: "GitRepository", name: "fleet", url: "https://example.com/acme/fleet", ref: "refs/heads/main" };
  const fleet = (more: object, ...objects: object[]): Files => ({
    "setup/flux.yaml": yaml(fluxInstance({ sync: { ...sync, path: "clusters/prod" }, ...more })),
    "clusters/prod/apps.yaml": yaml(...objects),
    "apps/map.yaml": yaml(configMap("map", {})),
  });
  const from = (name: string, path: string, more: object = {}) =>
    fluxKustomization(`from-${name}`, path, { sourceRef: { kind: "GitRepository", name }, ...more });

  it("gives its sync's name to this repository's source and to the root", async () => {
    const files = fleet({}, from("fleet", "./gone", { dependsOn: [{ name: "fleet" }] }));
    expect(found(await checkOffline(files))).toEqual(["error path-missing"]);
  });

  it("tells this repository from another that has the same folder", async () => {
    const sources = [
      source("GitRepository", "same", { url: "ssh://git@example.com/acme/fleet.git", ref: { branch: "main" } }),
      source("GitRepository", "other", { url: "https://example.com/acme/other", ref: { branch: "main" } }),
    ];
    const files = fleet({}, ...sources, from("same", "./apps"), from("other", "./apps"));
    const { kustomizations } = await clusterIn(files, { offline: true });
    expect(kustomizations.map(({ name, state }) => `${name} ${state}`)).toEqual([
      "fleet built",
      "from-other external",
      "from-same built",
    ]);
  });

  it("shapes that source with its patches", async () => {
    const patches = [{ target: { kind: "GitRepository" }, patch: "- { op: add, path: /spec/ignore, value: /apps }" }];
    expect(found(await checkOffline(fleet({ kustomize: { patches } }, from("fleet", "./apps"))))).toEqual([
      "error path-missing",
    ]);
  });
});
