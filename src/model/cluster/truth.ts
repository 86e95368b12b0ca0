// Yes, no, or the repository does not tell.

/** Undefined when the repository does not tell. */
export type Truth = boolean | undefined;

export const all = (truths: Truth[]): Truth =>
  truths.includes(false) ? false : truths.includes(undefined) ? undefined : true;

export const any = (truths: Truth[]): Truth =>
  truths.includes(true) ? true : truths.includes(undefined) ? undefined : false;

/** The answer that all cases share, if they do. */
export const agreed = (truths: Truth[]): Truth => all(truths) || (any(truths) === false ? false : undefined);
