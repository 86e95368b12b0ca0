import { micromark } from "micromark";
import { gfm, gfmHtml } from "micromark-extension-gfm";

/** GitHub-flavoured Markdown as HTML. Raw HTML is let through, so that a test sees any that escaped. */
export const render = (markdown: string) =>
  micromark(markdown, { allowDangerousHtml: true, extensions: [gfm()], htmlExtensions: [gfmHtml()] }).trim();

export const tagsOf = (html: string) => [...html.matchAll(/<([a-z!][\w-]*)/gi)].map(([, name]) => name!);

const ENTITIES: Record<string, string> = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&" };
const decoded = (html: string) => html.replace(/&(lt|gt|quot|amp);/g, (entity) => ENTITIES[entity]!);

/** What a reader sees. */
export const shownText = (html: string) => decoded(html.replace(/<[^>]*>/g, "")).replaceAll("\u200B", "");

/** The text, and the targets of links to GitHub, in which it looks for mentions and references. */
export const outsideCode = (html: string) =>
  decoded(html.replace(/<code[^>]*>[^]*?<\/code>| href="https?:\/\/(?!(?:www\.)?github\.com)[^"]*"/gi, " "));
