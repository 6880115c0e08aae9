/** The public API. It runs anywhere, and needs neither Node nor native code. */
export { compile } from "./compile.js";
export { type ErrorDetails, type ErrorKind, WaveliftError } from "./errors.js";
export type { CompileOptions, CompileResult, Stats } from "./options.js";
