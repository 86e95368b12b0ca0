/** Keeps the result of each piece of work by key, so that it is done once per run. */
export function oncePerKey<T>(): (key: string, work: () => T) => T {
  const results = new Map<string, T>();
  return (key, work) => {
    if (!results.has(key)) results.set(key, work());
    return results.get(key) as T;
  };
}

/** A function that works out its answer for each key once. */
export function memoize<T>(compute: (key: string) => T): (key: string) => T {
  const results = oncePerKey<T>();
  return (key) => results(key, () => compute(key));
}

/** A value that is worked out when it is first asked for. */
export function lazy<T>(compute: () => T): () => T {
  const result = memoize(compute);
  return () => result("");
}
