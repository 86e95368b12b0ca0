import { EVENT_ID, type Event } from "js-yaml";

/** Where a node stands in the one around it. */
export interface Parent<State> {
  /** What the visit of that node returned. */
  state: State;
  type: Event["type"];
  /** The number of the node among its children, of which a map's keys and values take turns. */
  index: number;
}

export const isKeyOf = (parent: Parent<unknown> | undefined): boolean =>
  parent?.type === EVENT_ID.MAPPING && parent.index % 2 === 0;

/** Visits each document and node in js-yaml's flat list of events, in the order of the text. */
export function walkEvents<State>(
  events: Event[],
  visit: (event: Event, parent: Parent<State> | undefined) => State,
): void {
  const open: Parent<State>[] = [];
  for (const event of events) {
    if (event.type === EVENT_ID.POP) {
      open.pop();
      continue;
    }
    const parent = open.at(-1);
    const state = visit(event, parent);
    if (parent) parent.index++;
    if (event.type !== EVENT_ID.SCALAR && event.type !== EVENT_ID.ALIAS)
      open.push({ state, type: event.type, index: 0 });
  }
}
