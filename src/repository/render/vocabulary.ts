// The words that a chart itself holds, which anyone who has the chart can read.
import { unique } from "../../base/data";
import type { Chart } from "./model";

interface Vocabulary {
  words: Set<string>;
  /** What its templates and its schema have in quotes. */
  choices: Set<string>;
}

const splitWords = (text: string): string[] => text.match(/[\p{L}\p{N}]+/gu) ?? [];

function listSources({ files, subcharts }: Chart): string[] {
  const own = [...files].filter(([path]) => /^(?:templates\/|values\.schema\.json$|Chart\.yaml$)/.test(path));
  return [...own.map(([, content]) => content.toString()), ...unique(Object.values(subcharts)).flatMap(listSources)];
}

const vocabularies = new WeakMap<Chart, Vocabulary>();

function readVocabulary(chart: Chart): Vocabulary {
  let vocabulary = vocabularies.get(chart);
  if (!vocabulary) {
    const text = listSources(chart).join("\n");
    vocabulary = { words: new Set(splitWords(text)), choices: new Set(text.match(/(?<=")[\w./-]+(?=")/g)) };
    vocabularies.set(chart, vocabulary);
  }
  return vocabulary;
}

/** Such a value, as `"ha"` in `if eq .Values.mode "ha"`, decides what renders. */
export const isChartChoice = (chart: Chart, text: string): boolean => readVocabulary(chart).choices.has(text);

/** Whether a text has only the words of the chart and of `more`. Single signs do not count, since they spell anything. */
export function isChartText(chart: Chart, text: string, more: string): boolean {
  const [{ words }, others, own] = [readVocabulary(chart), splitWords(more), splitWords(text)];
  return own.length > 0 && own.every((word) => others.includes(word) || (/^\D./.test(word) && words.has(word)));
}
