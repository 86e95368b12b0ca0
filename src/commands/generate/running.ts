// Reads back the version that stands in each slot of a cluster's files, and what they have placed in a zone. The merge
// base helps where a file does not parse.
import type { RunningPlaces, RunningVersions } from "../../model/cluster/model";
import { gitTag } from "../../model/config/fields";
import { ZONE_LABEL } from "../../model/facts/labels";
import { unlessRefused } from "../../base/located";
import { dig, listAt, textAt, textsAt } from "../../base/data";
import { parseYaml, type YamlDocument } from "../../base/yaml";
import { slot } from "./file";
import { readSaved } from "./text/saved-text";
import { matchSlots, versionsIn, type Versions } from "./slots";
import { labelZone } from "./terraform-files";
import type { State } from "./state";
import { minorOf } from "../../base/versions";
import { fluxRootOf, terraformFolderOf } from "../../model/layout/paths";
import type { Repository } from "../../repository/declared/repository";
import { moduleCalls, textOf } from "../../repository/terraform";
import { editedTree } from "../../base/tree";

export interface Running extends RunningVersions {
  /** The version for a slot's id, whichever AMI family it is of. */
  slot(id: string): string | undefined;
}

const EXACT = /^v?\d+(\.\d+){0,2}([-+][\w.+-]+)?$/;
const exact = (version: string | undefined): string | undefined => (EXACT.test(version ?? "") ? version : undefined);

const APP_FILE = /^kubernetes\/([^/]+)\/apps\/[^/]+\/([^/]+)\/.*\.ya?ml$/;

/** Where each kind of slot stands in an app's folder. */
const APP_SLOTS = {
  app: { file: "/app/helmrelease.yaml", object: "HelmRelease", at: ["spec", "chart", "spec", "version"] },
  git: { file: "/source.yaml", object: "GitRepository", at: ["spec", "ref", "tag"] },
};

function documentsOf(path: string, text: string): YamlDocument[] {
  return unlessRefused(() => parseYaml(path, text)) ?? [];
}

/** The versions in a cluster's Terraform, however it has been rearranged, and its Kubernetes. */
async function readDeclared(repository: Repository, key: string): Promise<Partial<Versions>> {
  const folders = await repository.terraform.foldersIn((folder) => folder === terraformFolderOf(key));
  const modules = folders.flatMap(moduleCalls).map(({ name, version }) => [`module:${name}`, version?.value] as const);
  const kubernetes = await repository.clusterWithKey(key).runningKubernetes();
  return { ...Object.fromEntries(modules), kubernetes: kubernetes?.value };
}

/** The range of each subnet that a cluster's Terraform declares outside the VPC module, by its label. */
async function readSubnets(repository: Repository, key: string): Promise<Map<string, string | undefined>> {
  const roots = await repository.terraform.rootsIn((folder) => folder === terraformFolderOf(key));
  const subnets = roots.flatMap(({ instances }) => instances).filter(({ type }) => type === "aws_subnet");
  return new Map(subnets.map((subnet) => [subnet.name, textOf(subnet.get("cidr_block"))]));
}

function countEfaInterfaces(path: string, text = ""): number {
  const interfaces = documentsOf(path, text).flatMap(({ value }) => listAt(value, "spec", "networkInterfaces"));
  return interfaces.filter((one) => textAt(one, "interfaceType") === "efa-only").length;
}

function readPlacementGroup(path: string, text = ""): ReturnType<RunningPlaces["placementGroup"]> {
  const specs = documentsOf(path, text).map(({ value }) => dig(value, "spec"));
  const [name] = specs.flatMap((spec) => textAt(spec, "placementGroupSelector", "name") ?? []);
  const requirements = specs.flatMap((spec) => listAt(spec, "template", "spec", "requirements"));
  const [zone] = textsAt(
    requirements.find((one) => textAt(one, "key") === ZONE_LABEL),
    "values",
  );
  return name && zone ? { name, zone } : undefined;
}

export async function readRunning(
  repository: Repository,
  state: State,
  renames: Map<string, string>,
): Promise<Map<string, Running>> {
  const clusters = repository.run.config?.clusters.map(({ key }) => key) ?? [];
  const tree = editedTree(
    repository.run.tree,
    new Map([...renames].map(([path, now]) => [path, repository.run.tree.read(now)])),
  );
  const textIn = (path: string): string | undefined => {
    const bytes = tree.read(path);
    return bytes && readSaved(bytes).text;
  };

  /** From the unedited file, else from its data, else, when it does not parse, from what is left of our lines. */
  function versionIn(path: string, id: string, parsed: (text: string) => string | undefined): string | undefined {
    const [base = "", text] = [state.bases.get(path), textIn(path)];
    const found =
      text === undefined ? parsed("") : (matchSlots(base, text)?.[id] ?? parsed(text) ?? versionsIn(base, text)[id]);
    return id.startsWith("git:") ? gitTag.safeParse(found).data : exact(found);
  }

  const appFiles = new Map<string, string[]>();
  for (const path of tree.paths()) {
    const [, cluster, app] = APP_FILE.exec(path) ?? [];
    if (app) appFiles.set(`${cluster}/${app}`, [...(appFiles.get(`${cluster}/${app}`) ?? []), path]);
  }
  const declared = new Map<string, Partial<Versions>>();
  for (const key of clusters) declared.set(key, await readDeclared(repository, key));

  const subnets = new Map<string, Map<string, string | undefined>>();
  for (const { key, settings } of repository.run.config?.clusters ?? []) {
    if (settings.nodeOnlyZones) subnets.set(key, await readSubnets(repository, key));
  }

  function runningIn(cluster: string): Running {
    /** Our own file comes first: an edited one may have been left behind when the app changed its namespace. */
    const filesOf = (app: string, name: string): string[] => {
      const rank = (path: string): number => (path.endsWith(name) ? 0 : 2) + (state.bases.has(path) ? 0 : 1);
      return (appFiles.get(`${cluster}/${app}`) ?? []).toSorted((a, b) => rank(a) - rank(b));
    };
    const objectsIn = (path: string, text: string, kind: string, name?: string): YamlDocument[] =>
      documentsOf(path, text).filter(
        ({ value }) => textAt(value, "kind") === kind && (!name || textAt(value, "metadata", "name") === name),
      );
    const inTerraform = (file: string, id: string): string | undefined =>
      versionIn(`${terraformFolderOf(cluster)}/${file}.tf`, id, () => declared.get(cluster)?.[id]);

    function inApp(kind: keyof typeof APP_SLOTS, name: string): string | undefined {
      const { file, object, at } = APP_SLOTS[kind];
      for (const path of filesOf(name, file)) {
        const version = versionIn(path, `${kind}:${name}`, (text) =>
          objectsIn(path, text, object, name)[0]?.sourceAt(at),
        );
        if (version) return version;
      }
      return undefined;
    }

    function alias(pool: string): { family: string; version: string } | undefined {
      const [id, name] = [`ami:${pool}`, `/config/${pool}.yaml`];
      const path = filesOf("karpenter", name).find((one) => one.endsWith(name));
      if (!path) return undefined;
      const written = new RegExp(`(\\w+)@${slot(id)}`).exec(state.bases.get(path) ?? "")?.[1];
      let family = written;
      const version = versionIn(path, id, (text) => {
        const terms = listAt(objectsIn(path, text, "EC2NodeClass")[0]?.value, "spec", "amiSelectorTerms");
        const [found, release] = terms.flatMap((term) => textAt(term, "alias")?.split("@") ?? []);
        family = found ?? written;
        return release;
      });
      // After a change of family by hand, the version is part of that edit and not ours to move.
      return version && family && family === (written ?? family) ? { family, version } : undefined;
    }

    /** A file that no longer parses may still hold our line. */
    function kubernetes(): string | undefined {
      const leftIn = (path: string): string | undefined => versionIn(path, "kubernetes", () => undefined);
      const version =
        declared.get(cluster)?.kubernetes ??
        leftIn(`${fluxRootOf(cluster)}/cluster.yaml`) ??
        leftIn(`${terraformFolderOf(cluster)}/eks.tf`);
      return version && minorOf(version);
    }

    /** Our last text comes before the file, so that only a change of the config changes the pool. */
    function readPool<T>(pool: string, read: (path: string, text?: string) => T): T | undefined {
      const isPoolFile = (path: string): boolean =>
        APP_FILE.exec(path)?.[1] === cluster && path.endsWith(`/karpenter/config/${pool}.yaml`);
      const path = [...state.bases.keys(), ...filesOf("karpenter", `/config/${pool}.yaml`)].find(isPoolFile);
      return path === undefined ? undefined : read(path, state.bases.get(path) ?? textIn(path));
    }

    const known = new Map<string, string | undefined>();
    function bySlot(id: string): string | undefined {
      const [kind, name = ""] = id.split(":");
      const read = (): string | undefined => {
        if (kind === "app" || kind === "git") return inApp(kind, name);
        if (kind === "ami") return alias(name)?.version;
        return kind === "module" ? inTerraform(name, id) : kubernetes();
      };
      if (!known.has(id)) known.set(id, read());
      return known.get(id);
    }

    return {
      places: {
        subnet: (zone) => subnets.get(cluster)?.get(labelZone(zone)),
        placementGroup: (pool) => readPool(pool, readPlacementGroup),
        efaInterfaces: (pool) => readPool(pool, countEfaInterfaces),
      },
      slot: bySlot,
      kubernetes: () => bySlot("kubernetes"),
      module: (name) => bySlot(`module:${name}`),
      app: (name) => bySlot(`app:${name}`),
      gitTag: (name) => bySlot(`git:${name}`),
      ami: (pool, family) => (alias(pool)?.family === family ? bySlot(`ami:${pool}`) : undefined),
    };
  }

  return new Map(clusters.map((cluster) => [cluster, runningIn(cluster)]));
}
