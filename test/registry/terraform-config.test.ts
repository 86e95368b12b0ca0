import { expect, it } from "vitest";
import { findTerraformToken } from "../../src/remote/registry/terraform-config";
import { user } from "./fixtures";

const HOST = "tf.my-corp.test";
const block = (token: string, host = HOST) => `credentials "${host}" {\n  token = "${token}"\n}\n`;
const json = (token: string) => JSON.stringify({ credentials: { [HOST]: { token } } });

it.each([
  ["a block among other settings", `disable_checkpoint = true\n${block("right")}${block("other", "b.test")}`, "right"],
  ["one line, in capitals", 'credentials "TF.My-Corp.test" { token = "a#b//c" }', "a#b//c"],
  ["CRLF and a comment", block("right").replace("{", '{ # }\n// token = "old"').replaceAll("\n", "\r\n"), "right"],
  ["JSON", json("right"), "right"],
  ["a block in a comment", `/*\n${block("old")}*/\n${block("old").replace(/^/gm, "# ")}`, undefined],
  ["a block in a heredoc", `note = <<END\n${block("old")}END\n`, undefined],
  ["another host's block after an empty one", `credentials "${HOST}" {}\n${block("other", "b.test")}`, undefined],
  ["another kind of block", `host "${HOST}" { token = "other" }`, undefined],
])("reads ~/.terraformrc with %s", (_name, text, token) => {
  expect(findTerraformToken(HOST, user({ ".terraformrc": text }).env)).toBe(token);
});

it("ranks the places as Terraform does", () => {
  const me = user({ ".terraformrc": block("rc"), "named.tfrc": block("named"), ".terraform.d/z.txt": block("no") });
  const find = (variables = {}) => findTerraformToken(HOST, { ...me.env, ...variables });
  expect(find()).toBe("rc");
  me.write({ ".terraform.d/credentials.tfrc.json": json("login") });
  expect(find()).toBe("login");
  expect(find({ TF_CLI_CONFIG_FILE: `${me.dir}/named.tfrc` })).toBe("named");
  expect(find({ TF_TOKEN_tf_my__corp_test: "variable" })).toBe("variable");
  expect(find({ "TF_TOKEN_tf_my-corp_test": "variable" })).toBe("variable");
});
