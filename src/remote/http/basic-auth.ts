import { unescape } from "node:querystring";

export function basic(username: string, password: string): string {
  return `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}`;
}

/** The `user:password@` of a URL. */
export function loginOf(url: URL): { username: string; password: string } | undefined {
  if (!url.username && !url.password) return undefined;
  return { username: unescape(url.username), password: unescape(url.password) };
}

export function basicOf(url: URL): string | undefined {
  const login = loginOf(url);
  return login && basic(login.username, login.password);
}
