// Compares the fake, and what the client sends it, with the descriptions that GitHub publishes.
import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { listAl2023Releases } from "../../src/remote/github/projects";
import * as branches from "../../src/remote/github/branches";
import { connect } from "../../src/remote/github/client";
import { keepComment } from "../../src/remote/github/comment";
import * as merging from "../../src/remote/github/merging";
import * as pulls from "../../src/remote/github/pulls";
import { releaseReader } from "../../src/remote/github/releases";
import { readRepository } from "../../src/remote/github/repository";
import { ROUTES, startGitHub, type FakeGitHub } from "../support/github";
import { MUTATION, MUTATIONS, QUERY } from "../support/github/graphql";
import { tempRepo } from "../support/repo";
import { setting } from "../support/tools";

const REST = setting("GITOPS_TEST_GITHUB_OPENAPI", "GitHub's OpenAPI description");
const GRAPHQL = setting("GITOPS_TEST_GITHUB_GRAPHQL", "GitHub's GraphQL schema");

let github: FakeGitHub;
afterAll(() => github.close());

/** Uses every route, and draws the refusals that the client acts on. */
beforeAll(async () => {
  github = await startGitHub({ checks: "blocked" });
  github.adopt(tempRepo({ "a.txt": "a" }));
  github.tags.set("awslabs/amazon-eks-ami", ["v20260724"]);
  github.releases.set("up/app", [{ tag_name: "v1", body: null, draft: false }]);
  const options = { env: github.env, second: 1 };
  const client = connect(options);
  const refused = (work: Promise<unknown>) => expect(work).rejects.toThrow("on GitHub");

  await merging.listMergeMethods(client, await readRepository(client), "main");
  const { sha: commit, tree } = await branches.readCommit(client, await branches.branchHead(client, "main"));
  const make = (bytes: string) =>
    branches.createCommit(
      client,
      { commit, tree },
      [{ path: "a.txt", executable: false, bytes: Buffer.from(bytes) }],
      () => "Edit",
    );
  const [first, second] = [await make("text"), await make("\0")];
  await branches.createBranch(client, "bot/a", first);
  await refused(branches.createBranch(client, "bot/a", second));
  await branches.listBranches(client, "bot/");
  const fresh = { head: "bot/a", base: "main", title: "Title", body: "Body", draft: true };
  const pull = await pulls.createPull(client, fresh);
  await pulls.createPull(client, fresh);
  await branches.moveBranch(client, "bot/a", first, second);
  await pulls.editPull(client, 1, { title: "Other", body: "Other" });
  await pulls.addLabels(client, 1, ["dependencies"]);
  await pulls.requestReviews(client, 1, ["reviewer", "acme/platform", "stranger"]);
  for (const draft of [false, true, false]) await pulls.setDraft(client, pull, draft);
  await merging.enableAutoMerge(client, pull, second, "squash");
  await merging.cancelMerge(client, await pulls.readPull(client, 1));
  github.pulls[0]!.reviews = [["reviewer", "CHANGES_REQUESTED"]];
  await merging.listObjectors(client, 1);
  Object.assign(github.settings, { mergeQueue: true, checks: "clean" });
  await merging.enqueuePull(client, pull, second);
  await merging.cancelMerge(client, pull);
  await merging.listMergeMethods(client, await readRepository(client), "main");
  Object.assign(github.settings, { mergeQueue: false, checks: "blocked" });
  for (const markdown of ["one", "two"]) await keepComment({ ...options, pullRequest: 1, markdown });
  github.settings.user = { login: "person", type: "User" };
  await keepComment({ ...options, pullRequest: 1, markdown: "three" });
  await refused(merging.mergePull(client, 1, second, "squash"));
  github.settings.checks = "clean";
  await refused(merging.mergePull(client, 1, first, "squash"));
  await merging.mergePull(client, 1, second, "squash");
  await pulls.listPulls(client, "closed", "bot/a");
  for (let times = 0; times < 2; times++) await branches.deleteBranch(client, "bot/a", second);
  for (const repo of ["app", "gone"]) await releaseReader(client.api)({ owner: "up", repo }, () => false);
  await listAl2023Releases({ ...options, mirrors: { "api.github.com": github.url } });
});

it("the client uses every route of the fake", () => {
  const used = new Set(github.exchanges.filter(({ status }) => status! < 300).map(({ route }) => route));
  expect([...used].sort()).toEqual([...ROUTES.map(({ name }) => name), "POST /graphql"].sort());
});

describe.skipIf(!REST)("against GitHub's OpenAPI description", () => {
  let description;
  beforeAll(() => void (description = JSON.parse(readFileSync(REST!, "utf8"))));
  const resolved = (node) =>
    node?.$ref
      ? resolved(
          node.$ref
            .split("/")
            .slice(1)
            .reduce((at, key) => at[key], description),
        )
      : node;

  /** The schema with unknown fields forbidden. An answer may leave fields out: the fake serves only those in use. */
  function closed(node, isAnswer: boolean, depth = 0): object {
    const { type, nullable, enum: values, properties, required, items, oneOf, anyOf, allOf } = resolved(node);
    const inner = (child) => (depth > 5 ? {} : closed(child, isAnswer, depth + 1));
    const choices = oneOf ?? anyOf ?? allOf;
    const fields = Object.entries(properties ?? {}).map(([key, child]) => [key, inner(child)]);
    const schema = {
      ...(type && { type }),
      ...(values && { enum: values }),
      ...(items && { items: inner(items) }),
      ...(choices && { anyOf: choices.map(inner) }),
      ...(fields.length > 0 && { properties: Object.fromEntries(fields), additionalProperties: false }),
      ...(required && !isAnswer && { required }),
    };
    return nullable ? { anyOf: [{ type: "null" }, schema] } : schema;
  }

  function faults(part, data: unknown, isAnswer: boolean) {
    const ajv = new Ajv({ strict: false, validateSchema: false, code: { optimize: false } });
    return ajv.validate(closed(resolved(part).content["application/json"].schema, isAnswer), data) ? [] : ajv.errors;
  }

  it.each(ROUTES)("$name", ({ name, paged = false }) => {
    const [method, path] = name.split(" ");
    const operation = description.paths[path!][method!.toLowerCase()];
    const parameters = (operation.parameters ?? [])
      .map(resolved)
      .flatMap((one) => (one.in === "query" ? one.name : []));
    expect(parameters.includes("page")).toBe(paged);
    for (const { query, body, status, answer } of github.exchanges.filter(({ route }) => route === name)) {
      expect(parameters).toEqual(expect.arrayContaining([...query.keys()]));
      expect(Object.keys(operation.responses)).toContain(String(status));
      if (body) expect(faults(operation.requestBody, body, false)).toEqual([]);
      const response = resolved(operation.responses[status!]);
      if (response.content) expect(faults(response, JSON.parse(JSON.stringify(answer)), true)).toEqual([]);
    }
  });
});

describe.skipIf(!GRAPHQL)("against GitHub's GraphQL schema", () => {
  it("a pull request has the fields that the client asks for", () => {
    const introspection = JSON.parse(readFileSync(GRAPHQL!, "utf8"));
    const { fields } = (introspection.data ?? introspection).__schema.types.find(({ name }) => name === "PullRequest");
    const { query } = github.exchanges.find(({ body }) => QUERY.test(body?.query ?? ""))!.body;
    expect(fields.map(({ name }) => name)).toEqual(expect.arrayContaining(QUERY.exec(query)![1]!.split(" ")));
  });

  it.each(Object.keys(MUTATIONS))("%s", (name) => {
    const introspection = JSON.parse(readFileSync(GRAPHQL!, "utf8"));
    const named = (list, wanted: string) => list.find((item) => item.name === wanted);
    const typeOf = ({ type }) =>
      named((introspection.data ?? introspection).__schema.types, type.name ?? type.ofType.name);
    const mutation = named(typeOf({ type: { name: "Mutation" } }).fields, name);
    const input = typeOf(named(mutation.args, "input"));
    const { query, variables } = github.exchanges.find(({ body }) => body?.query?.includes(name))!.body;
    const [, inputName, , selected] = MUTATION.exec(query)!;
    expect(input.name).toBe(inputName);
    expect(named(typeOf(mutation).fields, selected!)).toBeDefined();
    for (const field of input.inputFields)
      if (field.type.kind === "NON_NULL") expect(variables.input).toHaveProperty(field.name);
    for (const [key, value] of Object.entries<string>(variables.input)) {
      const { enumValues } = typeOf(named(input.inputFields, key));
      if (enumValues) expect(named(enumValues, value)).toBeDefined();
    }
  });
});
