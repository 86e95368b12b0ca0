import { unique } from "../../base/data";

export const HIDDEN = "(hidden)";

/** Shorter text occurs by chance in almost any word, so it is hidden only where it is the whole value. */
const SHORTEST_PART = 4;
/** A secret of many lines may be quoted in part, but its short lines are any YAML file's. */
const SHORTEST_LINE = 16;

/** The spellings that our own messages may give a secret. What a chart makes of one is found with stand-ins. */
function spellingsOf(secret: string): string[] {
  const base64 = Buffer.from(secret).toString("base64");
  const lines = secret
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => line.length >= SHORTEST_LINE);
  const escaped = [JSON.stringify(secret).slice(1, -1), encodeURIComponent(Buffer.from(secret).toString())];
  return [secret, base64, ...escaped, ...lines, secret.toLowerCase(), secret.toUpperCase()];
}

/** A password in any URL, or a token in place of a web address's user. */
const URL_LOGIN = /(?<=:\/\/[^\s/:@]{0,100}:)[^\s/]+(?=@)|(?<=https?:\/\/)[^\s/:@]+(?=@)/gi;

export function replaceLogins(text: string, replace: (login: string) => string): string {
  return text.includes("@") ? text.replace(URL_LOGIN, (login) => replace(login)) : text;
}

/** Other programs' YAML parsers quote what they cannot read, which is often a password that starts with a sign. */
const QUOTED_INPUT =
  /(?<=invalid map key: |extra characters: |Unresolved tag: ).+|(?<=cannot (?:decode|unmarshal) !!\w+ `).*(?=`)/g;

export const hideQuotedInput = (message: string): string => message.replace(QUOTED_INPUT, HIDDEN);

/** Returns a function that takes each of `secrets`, and any URL's password, out of a text. */
export function hiderOf(secrets: string[]): (text: string) => string {
  const whole = new Set(secrets.filter(Boolean));
  const parts = unique([...whole].filter((secret) => secret.length >= SHORTEST_PART).flatMap(spellingsOf))
    .filter((part) => part.length >= SHORTEST_PART)
    .sort((a, b) => b.length - a.length);
  return (text) => {
    if (whole.has(text)) return HIDDEN;
    const present = parts.filter((part) => text.includes(part));
    // NUL stands in until the end, so that a later secret cannot match inside the marker.
    const marked = present.reduce((rest, part) => rest.replaceAll(part, "\0"), text);
    return replaceLogins(present.length > 0 ? marked.replace(/\0+/g, HIDDEN) : text, () => HIDDEN);
  };
}
