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

/** The same by an object's identity, without keeping the object alive. */
export function memoizeWeakly<K extends object, T>(compute: (key: K) => T): (key: K) => T {
  const results = new WeakMap<K, T>();
  return (key) => {
    if (!results.has(key)) results.set(key, compute(key));
    return results.get(key) as T;
  };
}

/** A value that is worked out when it is first asked for. */
export function lazy<T>(compute: () => T): () => T {
  const result = memoize(compute);
  return () => result("");
}
