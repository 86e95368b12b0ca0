/** A place in a file. The path is relative to the repository; lines and columns start at 1. */
export interface Position {
  file: string;
  line: number;
  column: number;
}

/** A cause and its remedy, at a place. `file` is empty when the fault is in a flag or the environment. */
export interface Located extends Position {
  message: string;
  fix: string;
}

export const NOWHERE: Position = { file: "", line: 0, column: 0 };

export function startOf(file: string): Position {
  return { file, line: 1, column: 1 };
}

export function located({ file, line, column }: Position, message: string, fix: string): Located {
  return { file, line, column, message, fix };
}

export function byPosition(a: Position, b: Position): number {
  return a.file === b.file ? a.line - b.line || a.column - b.column : a.file < b.file ? -1 : 1;
}

/** Bad input, or a command that cannot run. The CLI prints every fault and exits 2. */
export class InputError extends Error {
  readonly errors: Located[];

  constructor(errors: Located[]) {
    super(errors.map((error) => error.message).join("\n"));
    this.name = "InputError";
    this.errors = errors;
  }
}

export function refusal(message: string, fix: string, at: Position = NOWHERE): InputError {
  return new InputError([located(at, message, fix)]);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a Node.js system error, such as `ENOENT`. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** Returns the InputError that `read` throws. */
export function orInputError<T>(read: () => T): T | InputError {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
}

/** Undefined when `read` throws an InputError. */
export function unlessRefused<T>(read: () => T): T | undefined {
  const result = orInputError(read);
  return result instanceof InputError ? undefined : result;
}

/** A value, with the place where it is written. */
export interface Sourced<T> {
  value: T;
  at: Position;
}
