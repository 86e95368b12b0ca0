import { posix } from "node:path";

/** What source-controller leaves out of every artifact. */
const ALWAYS = [".gitignore", ".gitmodules", ".gitattributes"];

/** It leaves these out too, but only while the source has no pattern of its own. */
const BY_DEFAULT = `*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .travis.yml .gitlab-ci.yml
  appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml codeship-steps.yml .goreleaser.yml .sops.yaml
  .flux.yaml`.split(/\s+/);

/** The source of a regular expression for a glob, in which only `**` crosses folders. */
export function globSource(glob: string): string {
  return glob.replace(/\*\*\/|\*+|\?|\[[!^]?[\w.-]+\]|\\.|[^\w/]/gsu, (token) => {
    if (token === "**/") return "(?:.*/)?";
    if (token.startsWith("*")) return token === "*" ? "[^/]*" : ".*";
    if (token === "?") return "[^/]";
    if (token.length > 2 && token.startsWith("[")) {
      const set = token.replace("[!", "[^");
      const reversed = [...set.matchAll(/([\w.])-([\w.])/g)].some(([, from = "", to = ""]) => from > to);
      return reversed ? "(?!)" : set;
    }
    return literal(token.replace(/^\\(?=.)/s, ""));
  });
}

export const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

function patternSource(folder: string, pattern: string): string {
  const glob = pattern.replace(/\/$/, "");
  const start = folder === "." ? "^" : `^${literal(folder)}/`;
  const anywhere = glob.includes("/") ? "" : "(?:.*/)?";
  return `${start}${anywhere}${globSource(glob.replace(/^\//, ""))}${pattern.endsWith("/") ? "/" : "(?:/|$)"}`;
}

const compileNames = (globs: string[]): RegExp =>
  new RegExp(`(?:^|/)(?:${globs.map((glob) => globSource(glob) + (glob.endsWith("/") ? "" : "$")).join("|")})`);

const [ALWAYS_IGNORED, IGNORED_BY_DEFAULT] = [compileNames(ALWAYS), compileNames([...ALWAYS, ...BY_DEFAULT])];

function parseRules(folder: string, text: string): { keep: boolean; test: RegExp }[] {
  return text
    .split("\n")
    .map((line) => line.trimEnd())
    .filter((line) => line && !line.startsWith("#"))
    .map((line) => ({ keep: line.startsWith("!"), test: new RegExp(patternSource(folder, line.replace(/^!/, ""))) }));
}

/**
 * Tells the paths that reach Flux; a folder's ends in `/`. `ignore` is a GitRepository's, which wins over the files'.
 * Unlike in git, a later `!` pattern can bring back a file from an ignored folder.
 */
export function compileIgnore(
  paths: string[],
  textOf: (path: string) => string,
  ignore = "",
): (path: string) => boolean {
  const rules = paths
    .filter((path) => path === ".sourceignore" || path.endsWith("/.sourceignore"))
    .sort((a, b) => a.length - b.length)
    .flatMap((file) => parseRules(posix.dirname(file), textOf(file)))
    .concat(parseRules(".", ignore));
  const otherwise = rules.length > 0 ? ALWAYS_IGNORED : IGNORED_BY_DEFAULT;
  return (path) => rules.findLast((rule) => rule.test.test(path))?.keep ?? !otherwise.test(path);
}
