/** How a chart's templates use its values, as far as their text shows. */
export interface References {
  /** Every dotted path that some template names, and each path above one. */
  named: Set<string>;
  /** Paths whose whole map is printed, looped over or handed on, so that any key below may count. */
  whole: Set<string>;
  /** `.Values` itself is handed on, so any word of the templates may be a key. Empty otherwise. */
  words: Set<string>;
}

const ACTION = /\{\{(.*?)\}\}/gs;
const COMMENT = /^-?\s*\/\*/;
const REFERENCE = /\.Values\b((?:\.\w+)*)/g;
/** A condition reads only whether a map is empty, unless it calls something that looks inside. */
const CONDITION = /^-?\s*(?:else\s+)?if\s/;
const LOOKS_INSIDE = /\b(?:hasKey|index|get|dig|pluck|include|keys|tpl|to[A-Z]\w+)\b|:=/;
const PRINTS = /\b(?:to[A-Z]\w+|range)\b/;

export function referencesIn(texts: string[]): References {
  const references: References = { named: new Set(), whole: new Set(), words: new Set() };
  const actions = texts.flatMap((text) => [...text.matchAll(ACTION)].map(([, action = ""]) => action));
  let handedOn = false;
  for (const written of actions) {
    if (COMMENT.test(written)) continue;
    // `(.Values.a).b` is the way to read a key of a map that may be absent.
    const action = written.replace(/\)+(?=\.\w)/g, "");
    const onlyTests = CONDITION.test(action) && !LOOKS_INSIDE.test(action);
    for (const [, dotted = ""] of action.matchAll(REFERENCE)) {
      const keys = dotted
        .split(".")
        .slice(1)
        .filter((key) => key !== "AsMap");
      keys.forEach((_, i) => references.named.add(keys.slice(0, i + 1).join(".")));
      if (onlyTests) continue;
      if (keys.length > 0 || (PRINTS.test(action) && !/sha\d+sum/.test(action))) references.whole.add(keys.join("."));
      else handedOn = true;
    }
    // The values under another name: `index . "Values"`, or the dotted paths that Bitnami's helpers take.
    if (/"Values"|"(?:key|keys|valueKey|providedValues)"/.test(action)) handedOn = true;
  }
  if (handedOn)
    for (const action of actions) for (const [word] of action.matchAll(/[\w-]+/g)) references.words.add(word);
  return references;
}
