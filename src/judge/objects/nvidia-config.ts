// One configuration file of NVIDIA's device plugin.
import { dig, isRecord } from "../../base/data";
import { unlessRefused } from "../../base/located";
import { parseYaml } from "../../base/yaml";
import { validateValue } from "../crd/validate";
import { spellPath } from "../crd/violation";
import type { Severity } from "../findings/catalog";
import { findAll } from "./checks";

const map = (properties: object, ...required: string[]): object => ({ type: "object", properties, required });
const [ANY, TEXT, SWITCH] = [{}, { type: "string" }, { type: "boolean" }];

const RESOURCE = map(
  { name: TEXT, rename: TEXT, devices: ANY, replicas: { type: "integer", minimum: 1 } },
  "name",
  "replicas",
);
const SHARING = map(
  {
    renameByDefault: SWITCH,
    failRequestsGreaterThanOne: SWITCH,
    resources: { type: "array", minItems: 1, items: RESOURCE },
  },
  "resources",
);

/** Releases add flags often, so any is taken. */
const SCHEMA = map({
  version: { type: "string", enum: ["v1"] },
  flags: {
    ...map({ migStrategy: { type: "string", enum: ["none", "single", "mixed"] } }),
    "x-kubernetes-preserve-unknown-fields": true,
  },
  sharing: map({ timeSlicing: SHARING, mps: SHARING }),
  resources: ANY,
  imex: ANY,
});

export interface ConfigFault {
  problem: string;
  fix: string;
  severity: Severity;
}

function parseConfig(text: string): unknown {
  return unlessRefused(() => parseYaml("config", text)[0]?.value ?? {});
}

export function judgeNvidiaConfig(text: string): ConfigFault[] {
  if (text.includes("${")) return [];
  const config = parseConfig(text);
  if (!isRecord(config))
    return [{ problem: "it is no YAML map", fix: "Start it with `version: v1`.", severity: "error" }];
  const faults = validateValue(config, SCHEMA).violations.flatMap(
    ({ path, problem, fix = "Change it.", unknownField, onlyWhenApplied }): ConfigFault[] => {
      // The plugin reads these keys in any case, and passes over one that is empty or that it does not know.
      if (
        unknownField
          ? /^(version|flags|sharing|timeslicing|mps)$/i.test(String(path.at(-1))) && fix.startsWith("Did")
          : onlyWhenApplied
      )
        return [];
      const effect = unknownField ? "so the plugin ignores it" : "or the plugin does not start";
      return [
        { problem: `${spellPath(path)} ${problem}, ${effect}`, fix, severity: unknownField ? "warning" : "error" },
      ];
    },
  );
  for (const [path, name] of findAll(config, "sharing.*.resources.*.name")) {
    const isMig = /^(nvidia\.com\/)?mig-/.test(String(name));
    const problem = `${spellPath(path)} is no resource of the plugin's, so nothing is shared`;
    if (!/^(nvidia\.com\/)?gpu$/.test(String(name)) && !isMig)
      faults.push({ problem, fix: "Use nvidia.com/gpu.", severity: "warning" });
  }
  if (dig(config, "sharing", "mps") && dig(config, "sharing", "timeSlicing"))
    faults.push({
      problem: "it has both mps and timeSlicing, and the plugin uses only mps",
      fix: "Keep one.",
      severity: "warning",
    });
  return faults;
}
