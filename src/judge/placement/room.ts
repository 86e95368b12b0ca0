// The room that is left for a pod on one kind of node, type by type.
import { oncePerKey } from "../../base/once";
import { estimateCapacity } from "../../model/cluster/allocatable";
import { exactly, subtractAmounts, type Amount } from "../../model/cluster/quantity";
import { all, type Truth } from "../../model/cluster/truth";
import { instanceType } from "../../model/facts/instance-types";
import { findOffer, type OfferFacts } from "./offers";
import { readRequest, type Requests } from "./requests";

/** Undefined stands for a type that the repository does not tell. */
export type TypeName = string | undefined;

export interface RoomFacts extends OfferFacts {
  /** What the DaemonSets take. */
  daemons: Requests;
  /** A pool's limits. Undefined for a group, whose nodes exist whatever fits on them. */
  limits: Record<string, number> | undefined;
}

/** Why Karpenter never starts a type that a pool's requirements allow. */
export interface Barrier {
  cause: "limit" | "daemons" | "interfaces";
  resource: string;
}

export interface Room {
  /** The types that can become nodes. */
  usable: TypeName[];
  findBarrier(type: TypeName): Barrier | undefined;
  /** What a node counts for against its pool's limit on a resource. */
  weigh(type: TypeName, resource: string): number;
  findFree(type: TypeName, resource: string): Amount;
  /** A resource of which the DaemonSets alone ask for more than the node has. */
  findOverrun(type: TypeName): string | undefined;
  facts: RoomFacts;
  /** The usable types on which these requests fit for certain, and those on which they may. */
  sortTypes(requests: Requests): { sure: TypeName[]; possible: TypeName[] };
}

/** Every pod also takes one of the node's places for pods. */
export const listNeeds = (requests: Requests): [string, Amount][] => [
  ...Object.entries(requests),
  ["pods", exactly(1)],
];

function createRoom(types: readonly TypeName[], facts: RoomFacts): Room {
  const { setup, daemons, limits, overlaid } = facts;
  const known = oncePerKey<Amount>();
  const findLeft: Room["findFree"] = (type, resource) =>
    known(`${type} ${resource}`, () =>
      subtractAmounts(findOffer(type, facts, resource), readRequest(daemons, resource)),
    );
  const findOverrun: Room["findOverrun"] = (type) =>
    Object.keys(daemons).find((resource) => findLeft(type, resource).most < 0);

  // Where the daemons do not all fit, the repository does not tell which of them stay out.
  const findFree: Room["findFree"] = (type, resource) => {
    const left = findLeft(type, resource);
    return left.most < 0 ? { least: 0, most: findOffer(type, facts, resource).most } : left;
  };

  const weigh: Room["weigh"] = (name, resource) => {
    const type = instanceType(name ?? "");
    if (resource === "nodes") return 1;
    return readRequest(overlaid, resource).least || (type ? estimateCapacity(type, setup, resource).least : 0);
  };

  function findBarrier(type: TypeName): Barrier | undefined {
    if (!limits) return undefined;
    const efa = instanceType(type ?? "")?.efaInterfaces ?? Infinity;
    if (efa < (setup.efaInterfaces ?? 0)) return { cause: "interfaces", resource: "" };
    const exceeded = Object.entries(limits).find(([resource, limit]) => weigh(type, resource) > limit);
    if (exceeded) return { cause: "limit", resource: exceeded[0] };
    if (facts.view === "running") return undefined;
    const resource = findOverrun(type) ?? (findLeft(type, "pods").most < 1 ? "pods" : undefined);
    return resource === undefined ? undefined : { cause: "daemons", resource };
  }

  function fits(type: TypeName, needs: [string, Amount][]): Truth {
    return all(
      needs.map(([resource, { least, most }]) => {
        const free = findFree(type, resource);
        return most <= free.least || (least > free.most ? false : undefined);
      }),
    );
  }

  const usable = types.filter((type) => !findBarrier(type));
  const sorted = oncePerKey<ReturnType<Room["sortTypes"]>>();
  const sortTypes: Room["sortTypes"] = (requests) =>
    sorted(JSON.stringify(requests), () => {
      const needs = listNeeds(requests);
      const answers = usable.map((type) => fits(type, needs));
      return {
        sure: usable.filter((_, index) => answers[index]),
        possible: usable.filter((_, index) => answers[index] !== false),
      };
    });
  return { usable, facts, findBarrier, weigh, findFree, findOverrun, sortTypes };
}

const rooms = new WeakMap<readonly string[], ReturnType<typeof oncePerKey<Room>>>();

/** Sets that are alike share their lists of types, and so their rooms. */
export function openRoom(types: readonly string[], facts: RoomFacts): Room {
  const known = rooms.get(types) ?? oncePerKey<Room>();
  rooms.set(types, known);
  return known(JSON.stringify(facts), () => createRoom(types.length > 0 ? types : [undefined], facts));
}
