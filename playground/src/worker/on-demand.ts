/** What the worker needs beside the compiler, and fetches only when it is first asked for. */
export { chartOf } from "./flowchart.js";
export { run } from "./run.js";
