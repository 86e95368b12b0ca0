/** RE2 syntax that JavaScript accepts with another meaning. */
const GO_ONLY = /\[:\^?[a-z]+:\]|\\[AzQC]|\\[pP][^{]|\\x\{/;

/** A Go regular expression as a JavaScript one. Throws when the two could disagree. */
export function goPattern(pattern: string, flags = ""): RegExp {
  const source = pattern.replace(/^\(\?i\)/, "").replaceAll("(?P<", "(?<");
  const all =
    flags + (source !== pattern && pattern.startsWith("(?i)") ? "i" : "") + (/\\p\{/i.test(source) ? "u" : "");
  try {
    if (!GO_ONLY.test(source)) return new RegExp(source, all);
  } catch {
    // Reported below, in words that do not depend on the Node.js version.
  }
  throw new Error(`the pattern ${pattern} uses syntax that only Go has`);
}
