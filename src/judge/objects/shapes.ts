// The forms that Kubernetes demands of names, labels and other text.
import { isIP } from "node:net";
import { isRecord } from "../../base/data";
import { parseQuantity } from "../../model/cluster/quantity";
import type { ValueCheck } from "../crd/violation";

/** A value that is no text, or is empty, is left to the schema. */
export function shapeText(fits: (text: string) => boolean, problem: string, fix?: string): ValueCheck {
  return (value) => (typeof value === "string" && value !== "" && !fits(value) ? [{ path: [], problem, fix }] : []);
}

const shapeName = (pattern: RegExp, longest: number, rule: string): ValueCheck =>
  shapeText((text) => text.length <= longest && pattern.test(text), `must be at most ${longest} ${rule}`);

const LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const SUBDOMAIN = new RegExp(`^${LABEL}(\\.${LABEL})*$`);
const WORD = /^[A-Za-z0-9]([-\w.]*[A-Za-z0-9])?$/;
const ENDS = "with a letter or digit at each end";

export const dnsLabel = (longest = 63): ValueCheck =>
  shapeName(new RegExp(`^${LABEL}$`), longest, `lower-case letters, digits and "-", ${ENDS}`);

export const dnsName = (longest = 253): ValueCheck =>
  shapeName(SUBDOMAIN, longest, `lower-case letters, digits, "-" and ".", ${ENDS}`);

export const hostName = shapeText(
  (text) => SUBDOMAIN.test(text.replace(/^\*\./, "")) && isIP(text) === 0,
  "must be a DNS name in lower case, without a scheme, port or path",
);

export const portName = shapeName(
  /^(?=.*[a-z])[a-z0-9]+(-[a-z0-9]+)*$/,
  15,
  'lower-case letters, digits and single "-", with at least one letter',
);

export const labelValue = shapeName(WORD, 63, `letters, digits, "-", "_" and ".", ${ENDS}`);

function isQualified(key: string): boolean {
  const [name = "", prefix, ...rest] = key.split("/").reverse();
  const hasPrefix = prefix === undefined || (prefix.length <= 253 && SUBDOMAIN.test(prefix));
  return rest.length === 0 && hasPrefix && name.length <= 63 && WORD.test(name);
}

const KEY_RULE = 'must be a name of at most 63 letters, digits, "-", "_" and ".", after an optional domain and "/"';
export const labelKey = shapeText(isQualified, KEY_RULE);
export const annotationKey = shapeText((text) => isQualified(text.toLowerCase()), KEY_RULE);

export const dataKey = shapeName(/^(?!\.$|\.\.)[-\w.]+$/, 253, 'letters, digits, "-", "_" and "."');

export const base64 = shapeText(
  (text) => /^[A-Za-z0-9+/]*={0,2}$/.test(text.replace(/[\r\n]/g, "")) && text.replace(/[\r\n]/g, "").length % 4 === 0,
  "is not base64",
  "Encode it. A Secret takes plain text under stringData.",
);

export const relativePath = shapeText(
  (text) => !text.startsWith("/") && !text.split("/").includes(".."),
  'must be a relative path without ".."',
);

export const podField = shapeText(
  (text) =>
    /^(metadata\.(name|namespace|uid|(labels|annotations)(\['.+'\])?)|spec\.(host|nodeName|serviceAccountName)|status\.(host|pod)IPs?)$/.test(
      text,
    ),
  "is no field that a pod can read of itself, such as metadata.name or spec.nodeName",
);

export const cidr = shapeText((text) => {
  const [address = "", bits = ""] = text.trim().split("/");
  return /^\d+$/.test(bits) && isIP(address) !== 0 && Number(bits) <= (isIP(address) === 4 ? 32 : 128);
}, "must be an address range, such as 10.0.0.0/16");

export const quantity: ValueCheck = (value) =>
  typeof value === "string" && parseQuantity(value) === undefined
    ? [{ path: [], problem: "is not a quantity", fix: "Write it like 500m, 2, 512Mi or 4Gi." }]
    : [];

export const port: ValueCheck = (value) => {
  if (typeof value === "string" && /^\d+$/.test(value))
    return [{ path: [], problem: "is a number in quotes, and so is taken for a name", fix: "Take the quotes away." }];
  const isOutside = typeof value === "number" && (value < 0 || value > 65535);
  return isOutside ? [{ path: [], problem: "must be between 1 and 65535" }] : portName(value);
};

export const countOrPercent: ValueCheck = (value) => {
  const fits = typeof value === "string" ? /^\d+%$/.test(value) : typeof value !== "number" || value >= 0;
  return fits ? [] : [{ path: [], problem: "must be a whole number without quotes, or a percentage such as 25%" }];
};

/** Applies checks to each key of a map, and to each of its values. */
export function shapeMap(checkKey: ValueCheck, checkValue?: ValueCheck): ValueCheck {
  return function* (map) {
    for (const [key, value] of Object.entries(isRecord(map) ? map : {})) {
      for (const found of checkKey(key)) yield { ...found, path: [key], problem: `has a key that ${found.problem}` };
      for (const found of checkValue?.(value) ?? []) yield { ...found, path: [key] };
    }
  };
}

export const labels = shapeMap(labelKey, labelValue);
