// A range moves only when a version lies outside it, and that is always a major step.
import { admitsVersion, widenRange } from "../../../base/ranges";
import { newestFirst, type Version } from "../../../base/versions";
import type { Pin } from "../../../repository/pins/pin";
import type { Published } from "./catalog";
import { findDatasource } from "./datasources";
import type { Objection } from "./objection";

export const isOutsideRange = ({ range, slot }: Pin, version: Version): boolean =>
  range !== undefined && !admitsVersion(slot.text, range, version);

export const isInsideRange = (pin: Pin, version: Version): boolean =>
  pin.range !== undefined && !isOutsideRange(pin, version);

/** A range with the version that it gives today. Any other pin stays as it is. */
export function resolveRange(pin: Pin, published: Published[]): Pin {
  const { short, text } = pin.version;
  const isShortRange = short && findDatasource(pin).shortIsRange && !published.some((one) => one.text === text);
  if (!pin.range && !isShortRange) return pin;
  const ranged: Pin = { ...pin, range: pin.range ?? "helm" };
  const [newest] = published.filter((one) => !one.short && isInsideRange(ranged, one)).sort(newestFirst);
  return { ...ranged, version: newest ?? { ...pin.version, short: false } };
}

export function rangeObjection(pins: Pin[]): Objection {
  return (version) => {
    const stuck = pins.find(
      (pin) => pin.range && isOutsideRange(pin, version) && !widenRange(pin.slot.text, pin.range, version),
    );
    return (
      stuck && `it lies outside "${stuck.slot.text}" at ${stuck.file}:${stuck.line}, which cannot be widened to it`
    );
  };
}
