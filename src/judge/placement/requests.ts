// What a pod asks for in all, as the scheduler adds it up.
import { dig, listAt, mapAt, textAt, unique, type KeyPath } from "../../base/data";
import { NONE, parseAmount, type Amount } from "../../model/cluster/quantity";

/** By resource. A resource of which it asks for nothing is left out. */
export type Requests = Readonly<Record<string, Amount>>;

const listNamed = (holder: unknown): string[] =>
  ["requests", "limits"].flatMap((bound) => Object.keys(mapAt(holder, "resources", bound)));

/** The API server takes a limit for the request when there is none. */
const findWritten = (holder: unknown, resource: string): unknown =>
  dig(holder, "resources", "requests", resource) ?? dig(holder, "resources", "limits", resource);

/** `unknown` stands for each amount that is a variable. */
function sumResource(spec: unknown, resource: string, unknown: number): number {
  const read = (written: unknown): number =>
    written === undefined || written === null ? 0 : (parseAmount(resource, written) ?? unknown);
  let [sidecars, peak] = [0, 0];
  for (const container of listAt(spec, "initContainers")) {
    const own = read(findWritten(container, resource));
    peak = Math.max(peak, sidecars + own);
    if (textAt(container, "restartPolicy") === "Always") sidecars += own;
  }
  const running = listAt(spec, "containers").reduce<number>((sum, one) => sum + read(findWritten(one, resource)), 0);
  const ofContainers = Math.max(peak, running + sidecars);
  // The pod's own request replaces its containers', and its limit stands in only where they ask for nothing.
  const ofPod = dig(spec, "resources", "requests", resource);
  const total = ofPod === undefined ? ofContainers || read(findWritten(spec, resource)) : read(ofPod);
  return total + read(dig(spec, "overhead", resource));
}

export function sumRequests(spec: unknown): Requests {
  const holders = [spec, ...listAt(spec, "containers"), ...listAt(spec, "initContainers")];
  const resources = unique([...holders.flatMap(listNamed), ...Object.keys(mapAt(spec, "overhead"))]).sort();
  const amounts = resources.map((resource): [string, Amount] => [
    resource,
    { least: sumResource(spec, resource, 0), most: sumResource(spec, resource, Infinity) },
  ]);
  return Object.fromEntries(amounts.filter(([, { most }]) => most > 0));
}

/** Where in a pod's spec the largest request for a resource is written. */
export function locateRequest(spec: unknown, resource: string): KeyPath {
  const holders: KeyPath[] = ["containers", "initContainers"].flatMap((key) =>
    listAt(spec, key).map((_, index) => [key, index]),
  );
  const weigh = (path: KeyPath): number => parseAmount(resource, findWritten(dig(spec, ...path), resource)) ?? 0;
  const [holder = []] = [...holders, []].sort((a, b) => weigh(b) - weigh(a));
  const bound = dig(spec, ...holder, "resources", "requests", resource) === undefined ? "limits" : "requests";
  return [...holder, "resources", bound, resource];
}

export const readRequest = (requests: Requests, resource: string): Amount =>
  (Object.hasOwn(requests, resource) && requests[resource]) || NONE;

export function addRequests(a: Requests, b: Requests): Requests {
  const sums = unique([...Object.keys(a), ...Object.keys(b)]).map((resource): [string, Amount] => {
    const [first, second] = [readRequest(a, resource), readRequest(b, resource)];
    return [resource, { least: first.least + second.least, most: first.most + second.most }];
  });
  return Object.fromEntries(sums);
}
