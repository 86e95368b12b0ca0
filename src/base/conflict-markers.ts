/** The line on which an unfinished merge starts, or ends if someone has removed its start. */
export function findConflictMarker(text: string): number | undefined {
  const index = text.search(/^(?:<{7}|>{7})(?: |\r?$)/m);
  return index < 0 ? undefined : text.slice(0, index).split("\n").length;
}
