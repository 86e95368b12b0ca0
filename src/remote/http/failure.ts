import { InputError, located, NOWHERE } from "../../base/located";

/**
 * `missing`: the server says that there is no such repository, chart or version. `denied`: it wants credentials.
 * `unreachable`: no usable answer came. `invalid`: the address or the answer is malformed, corrupt or past a limit.
 */
export type FailureKind = "missing" | "denied" | "unreachable" | "invalid";

/** A failed lookup or download. Its text never holds a credential. */
export class DownloadError extends InputError {
  readonly kind: FailureKind;
  readonly fix: string;

  constructor(kind: FailureKind, message: string, fix: string) {
    super([located(NOWHERE, message, fix)]);
    this.kind = kind;
    this.fix = fix;
  }
}

export const TELL_PUBLISHER = "Try again later. If it stays that way, tell whoever publishes it.";

export const invalid = (message: string, fix = TELL_PUBLISHER): DownloadError =>
  new DownloadError("invalid", message, fix);

/** A URL that is safe to print: passwords and signed queries are left out. */
export function shown(url: URL | string): string {
  return String(url)
    .replace(/^([^/]*\/\/)?[^/]*@/, "$1")
    .replace(/[?#].*/s, "");
}
