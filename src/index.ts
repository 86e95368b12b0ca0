export { InputError, type Located, type Position } from "./report/located";
export { VERSION } from "./version";
