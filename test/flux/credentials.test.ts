import { expect, test } from "vitest";
import { findCredentials, hideCredentials } from "../../src/repository/flux/credentials";

test("the argument after a credential's flag is a credential, and no other is", () => {
  const args = ["--password", "hunter2", "--port", "80", "--token", "--verbose", "--password-file", "/etc/pw"];
  expect(findCredentials({ args })).toEqual(["hunter2"]);
  expect(hideCredentials("args: [--password, hunter2, --port, 80]\n")).toBe(
    "args: [--password, (hidden), --port, 80]\n",
  );
});
