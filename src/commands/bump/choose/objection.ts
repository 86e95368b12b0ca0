import type { Version } from "../../../base/versions";

/** One ground for holding a version back: gives the reason, or undefined when it has none. */
export type Objection = (version: Version) => string | undefined | Promise<string | undefined>;
