import { posix } from "node:path";
import { refusal, startOf } from "../../../base/located";
import { textAt } from "../../../base/data";
import { parseYaml } from "../../../base/yaml";
import { CONFIG_LIMITS } from "../../../base/yaml-limits";
import { API_VERSION } from "../../../model/config/schema";
import { importCluster, type Overrides } from "./cluster";
import { draftOf, type DraftSetting } from "./draft";
import { fieldOf, type Field } from "./field";
import { leftOutOf, type LeftOut } from "./left-out";
import { settled } from "./settle";
import { commented } from "./write";

export type { LeftOut };

export interface EksctlOptions extends Overrides {
  /** The cluster is running: write `terraform: false`. */
  existing?: boolean;
  /** `OWNER/REPO`. */
  github?: string;
}

export interface EksctlImport {
  /** A valid gitops.yaml, with the notes and the fields left out in a comment at its top. */
  text: string;
  leftOut: LeftOut[];
  /** Where the result differs from what eksctl would build, and what to do next. */
  notes: string[];
}

const NEW_CLUSTER =
  "The Terraform describes a new cluster. It does not take over one that eksctl built: for that, run init with --existing.";
const RUNNING_CLUSTER = [
  "The cluster stays as eksctl built it. No Terraform is written, and nodeGroups only describes its nodes.",
  "eksctl installs EFA, NVIDIA and Neuron device plugins of its own. Remove them once Flux runs these.",
];

function clusterConfigIn(file: string, text: string): Field {
  const [document, second] = parseYaml(file, text, CONFIG_LIMITS).filter(({ value }) => value !== null);
  const fix = "Give --from-eksctl the file that `eksctl create cluster -f` takes.";
  if (!document) throw refusal("the file is empty", fix, startOf(file));
  if (second) throw refusal("a second YAML document starts here", "Import one cluster at a time.", second.at([]));
  const root = fieldOf(document);
  const isEksctl = textAt(document.value, "apiVersion")?.includes("eksctl.io/") ?? true;
  if (typeof root.value !== "object" || !isEksctl || root.get("kind").text() !== "ClusterConfig") {
    throw refusal("this is not an eksctl ClusterConfig", fix, document.at(["kind"]));
  }
  for (const key of ["apiVersion", "kind"]) root.get(key).take();
  return root;
}

function headerOf(file: string, notes: string[], leftOut: LeftOut[]): string {
  const listed = (lines: string[]): string[] => lines.map((line) => commented(`- ${line}`, "  "));
  const left = listed(leftOut.map(({ path, reason }) => `${path}: ${reason}`));
  return [
    commented(`Imported from ${posix.basename(file)}.`),
    ...listed(notes),
    "#",
    ...(left.length > 0 ? ["# Not carried over:", ...left] : ["# Every field was carried over."]),
  ].join("\n");
}

/** Turns an eksctl ClusterConfig into a gitops.yaml. Throws an InputError, located in `file`, when it cannot. */
export function importEksctl(file: string, text: string, options: EksctlOptions = {}): EksctlImport {
  const { existing = false } = options;
  const root = clusterConfigIn(file, text);
  const [settings, told] = [[] as DraftSetting[], new Set(existing ? RUNNING_CLUSTER : [NEW_CLUSTER])];
  const config = draftOf(settings, told, existing, []);
  config.set("apiVersion", API_VERSION);
  config.within("github").set("repository", options.github);
  importCluster(root, config.within("clusters"), options);
  const body = settled(settings).replace(/^(?=github:|clusters:)/gm, "\n");
  const leftOut = leftOutOf(root, existing ? "it stays as it is on the running cluster" : undefined);
  const notes = [...told];
  return { text: `${headerOf(file, notes, leftOut)}\n\n${body}`, leftOut, notes };
}
