// How long AWS lets names be.
export const LONGEST_NAMES = { cluster: 100, group: 63, role: 64 } as const;

/** Terraform adds this many characters to a name's prefix. */
export const RANDOM_ENDING = 26;
