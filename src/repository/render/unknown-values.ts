// Values for the variables that only the cluster knows, for a chart that refuses the text `${NAME}`.
import { dig, isDataMap, unique, type Data, type DataMap } from "../../base/data";
import type { Release } from "../flux/model";
import { listVariables } from "../flux/substitute";
import { leavesOf } from "../flux/values";
import type { Chart } from "./model";

const VARIABLE = /\$\{#?([A-Za-z_]\w*)[^}]*\}/g;
const TEXT = "stand-in";
const BY_TYPE: Record<string, Data> = { string: TEXT, boolean: false, array: [], object: {} };

/** The variables that are left in a release's values because its Kustomization takes some from outside the repository. */
export function listUnknownVariables({ object, values }: Release): string[] {
  return object.owner.hasUnknownVariables ? unique(leavesOf(values).flatMap(listVariables)) : [];
}

/** What the chart says of one place in its values. */
interface Place {
  schema: unknown;
  fallback: unknown;
  chart?: Chart;
}

const placeAtTop = (chart: Chart): Place => ({ schema: chart.schema, fallback: chart.defaults, chart });

function enterPlace({ schema, fallback, chart }: Place, key: string): Place {
  const subchart = chart && Object.hasOwn(chart.subcharts, key) ? chart.subcharts[key] : undefined;
  return subchart ? placeAtTop(subchart) : { schema: dig(schema, "properties", key), fallback: dig(fallback, key) };
}

function guessValue({ schema, fallback }: Place): Data | undefined {
  const stated = [fallback, dig(schema, "default"), dig(schema, "enum", 0)].find((one) => (one ?? "") !== "");
  if (stated !== undefined) return stated as Data;
  const [type] = [dig(schema, "type") ?? (dig(schema, "pattern") && "string")].flat();
  if (type === "integer" || type === "number") return (dig(schema, "minimum") as Data | undefined) ?? 1;
  return typeof type === "string" ? (dig(BY_TYPE, type) as Data | undefined) : undefined;
}

/** Puts stand-ins into a release's values. */
export type Guess = (values: DataMap) => DataMap;

interface Tactic {
  /** The variables to leave unset where the chart tells no type. */
  absent: string[];
  /** Also replace a variable where the chart takes text, as when it wants a pattern. */
  replacesText: boolean;
}

function createGuess(names: string[], chart: Chart, { absent, replacesText }: Tactic): Guess {
  function guessText(text: string, place: Place): Data {
    const [first] = [...text.matchAll(VARIABLE)].filter(([, name = ""]) => names.includes(name));
    if (first?.[0] === text) {
      const value = guessValue(place);
      if (value === undefined && absent.includes(first[1] ?? "")) return null;
      if (value !== undefined && (replacesText || typeof value !== "string")) return value;
    }
    if (!replacesText) return text;
    return text.replace(VARIABLE, (written, name: string) => (names.includes(name) ? TEXT : written));
  }
  function guess(value: Data, place: Place): Data {
    if (typeof value === "string") return guessText(value, place);
    if (Array.isArray(value)) {
      return value.map((item) => guess(item, { schema: dig(place.schema, "items"), fallback: undefined }));
    }
    if (!isDataMap(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, guess(item, enterPlace(place, key))]));
  }
  return (values) => guess(values, placeAtTop(chart)) as DataMap;
}

/**
 * The guesses worth a rendering, from the one that invents least. A variable that is a whole value takes the chart's
 * default, or a value of its schema's type. `refusal` is helm's message, which often names the variable at fault.
 */
export function listGuesses(values: DataMap, names: string[], chart: Chart, refusal: string): Guess[] {
  const blamed = names.filter((name) => refusal.includes(`\${${name}`));
  const tactics: Tactic[] = [
    { absent: blamed, replacesText: false },
    { absent: [], replacesText: true },
    { absent: blamed.length > 0 ? blamed : names, replacesText: true },
  ];
  const seen = new Set([JSON.stringify(values)]);
  return tactics
    .map((tactic) => createGuess(names, chart, tactic))
    .filter((guess) => {
      const text = JSON.stringify(guess(values));
      return !seen.has(text) && seen.add(text);
    });
}
