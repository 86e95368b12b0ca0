import type { NetworkInterfaceInfo } from "node:os";
import { expect, test } from "vitest";
import { requireIsolation } from "./daemon";

const lo = [{ internal: true } as NetworkInterfaceInfo];
const eth0 = [{ internal: false } as NetworkInterfaceInfo];

test("the rehearsal starts programs only where loopback is the only interface", () => {
  expect(() => requireIsolation({ lo })).not.toThrow();
  expect(() => requireIsolation({ lo, eth0 })).toThrow(/found eth0\. Run test\/rehearsal\/isolate\.sh/);
});
