// Whether a version of Kubernetes, or of Flux, serves an object's API.
import { unique } from "../../base/data";
import { nearest } from "../../base/nearest";
import { lazy } from "../../base/once";
import { isBefore, minorOf } from "../../base/versions";
import { NEWEST_KUBERNETES, OLDEST_KUBERNETES } from "../../model/facts/kubernetes";
import { listFluxApis, listKubernetesApis, NEWEST_FLUX, type ApiLife } from "../../model/facts/served-apis";
import type { KubeObject } from "../../repository/flux/model";
import { groupOf } from "../../repository/flux/object";
import { isSlip } from "../crd/slips";

type Typed = Pick<KubeObject, "apiVersion" | "kind">;

export interface ApiFault {
  /** `likely` where the version is not known, and `unknown` where our table cannot tell. */
  certainty: "certain" | "likely" | "unknown";
  field: "apiVersion" | "kind";
  /** To follow the object's id. */
  problem: string;
  fix: string;
}

interface ApiTable {
  product: string;
  lives: ApiLife[];
  byApi: Map<string, ApiLife>;
  groups: Set<string>;
  /** No cluster runs an older minor, and the table knows no newer one. */
  oldest: string;
  newest: string;
}

function indexApis(product: string, lives: ApiLife[], oldest: string, newest: string): ApiTable {
  const byApi = new Map(lives.map((life) => [`${life.apiVersion}/${life.kind}`, life]));
  return { product, lives, byApi, groups: new Set(lives.map(({ apiVersion }) => groupOf(apiVersion))), oldest, newest };
}

const kubernetesTable = lazy(() => indexApis("Kubernetes", listKubernetesApis(), OLDEST_KUBERNETES, NEWEST_KUBERNETES));
const fluxTable = lazy(() => indexApis("Flux", listFluxApis(), "2.0", NEWEST_FLUX));

/** A CRD's group has a dot, so a group without one can only be meant as one of Kubernetes' own. */
export function isBuiltIn({ apiVersion }: Typed): boolean {
  const group = groupOf(apiVersion);
  return !group.includes(".") || kubernetesTable().groups.has(group);
}

export const isFluxKind = ({ apiVersion }: Typed): boolean => fluxTable().groups.has(groupOf(apiVersion));

const isServed = ({ since, until }: ApiLife, minor: string): boolean =>
  !(since && isBefore(minor, since)) && !(until && !isBefore(minor, until));

function suggestApi({ lives, newest }: ApiTable, kind: string, minor: string | undefined): string | undefined {
  const served = lives.filter((life) => life.kind === kind && isServed(life, minor ?? newest));
  const lasting = served.filter(({ until }) => !until);
  return (lasting.at(-1) ?? served.at(-1))?.apiVersion;
}

function judgeUnlisted(table: ApiTable, { apiVersion, kind }: Typed, minor: string | undefined): ApiFault {
  const { product, lives, newest } = table;
  const kinds = unique(lives.map((life) => life.kind));
  const near = kinds.includes(kind) ? undefined : nearest(kind, kinds);
  if (near && isSlip(kind, near))
    return {
      certainty: "certain",
      field: "kind",
      problem: `is no kind of ${product}'s`,
      fix: `Did you mean "${near}"?`,
    };
  const served = suggestApi(table, kind, minor);
  const isOwnGroup = !served || groupOf(served) === groupOf(apiVersion);
  // A cluster can turn on alpha and beta APIs, and EKS does so for a few.
  const isOptional = product === "Kubernetes" && /\/v\d+(alpha|beta)\d+$/.test(apiVersion);
  const isNewer = minor !== undefined && isBefore(newest, minor);
  const mayExist = isOwnGroup && table.groups.has(groupOf(apiVersion)) && (isOptional || isNewer);
  const typed = apiVersion ? `is ${apiVersion}, in which ${product} serves no ${kind}` : "has no apiVersion";
  return {
    certainty: mayExist ? "unknown" : "certain",
    field: "apiVersion",
    problem: mayExist
      ? `is ${apiVersion}, which ${product} ${minor ?? newest} is not known to serve by default`
      : typed,
    fix: served ? `Use ${served}.` : "Correct its apiVersion or its kind.",
  };
}

function judgeApi(table: ApiTable, object: Typed, version: string | undefined): ApiFault | undefined {
  const minor = version && minorOf(version);
  const life = table.byApi.get(`${object.apiVersion}/${object.kind}`);
  if (!life) return judgeUnlisted(table, object, minor);
  if (minor ? isServed(life, minor) : !life.until) return undefined;
  const { product, oldest } = table;
  const { apiVersion, kind, since, until } = life;
  const served = suggestApi(table, kind, minor);
  const isEarly = minor !== undefined && since !== undefined && isBefore(minor, since);
  const history = isEarly ? `serves only from ${since}` : `removed in ${until}`;
  const otherwise = isEarly ? `Upgrade ${product} first.` : "Remove it: no later API has this kind.";
  return {
    certainty: minor !== undefined || !isBefore(oldest, until ?? oldest) ? "certain" : "likely",
    field: "apiVersion",
    problem: `is ${apiVersion}, which ${product} ${history}${minor ? `, and the cluster has ${minor}` : ""}`,
    fix: served ? `Convert it to ${served}.` : otherwise,
  };
}

/** For an object of which `isBuiltIn` holds. `version` is undefined when the repository does not tell it. */
export const judgeKubernetesApi = (object: Typed, version: string | undefined): ApiFault | undefined =>
  judgeApi(kubernetesTable(), object, version);

/** For an object of which `isFluxKind` holds. */
export const judgeFluxApi = (object: Typed, version: string | undefined): ApiFault | undefined =>
  judgeApi(fluxTable(), object, version);
