import { distance } from "fastest-levenshtein";

export const fold = (word: string): string => word.toLowerCase().replace(/[-_]/g, "");

/** The known word that `typed` is most likely a slip for, if any is close. */
export function nearest(typed: string, known: Iterable<string>): string | undefined {
  const wanted = fold(typed);
  let best: string | undefined;
  let least = Infinity;
  for (const word of known) {
    const candidate = fold(word);
    const edits = distance(wanted, candidate);
    const shorter = Math.min(wanted.length, candidate.length);
    const extends_ = shorter >= 4 && (wanted.startsWith(candidate) || candidate.startsWith(wanted));
    const close = extends_ || edits <= Math.max(shorter >= 4 ? 2 : 1, Math.floor(wanted.length / 3));
    if (close && edits < least) [best, least] = [word, edits];
  }
  return best;
}
