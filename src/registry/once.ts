/** Keeps the result of each piece of work by key, so that it is done once per run. */
export function oncePerKey<T>(): (key: string, work: () => T) => T {
  const results = new Map<string, T>();
  return (key, work) => {
    if (!results.has(key)) results.set(key, work());
    return results.get(key) as T;
  };
}
