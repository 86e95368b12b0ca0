// dist/index.mjs. Its types are those of src/index.ts.
import { bundle } from "./load";

export const { InputError, VERSION, init, generate, check, diff, bump, keepPullRequests } = bundle.api;
