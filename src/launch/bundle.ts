// The entry point of dist/bundle.cjs, which holds all of the program. A module in it runs only when it is imported.
export { main } from "../cli/main";
export * as api from "../index";
