/** What the driver asks of a back end. */

import type { Compilation, Pass } from "../driver/compilation.js";
import type { HostOptions } from "../host/options.js";
import type { Reflection } from "../host/reflection.js";
import type { Structurizer } from "../structure/index.js";

/** `Subject` is what its passes share while they work on one stage. */
export interface Target<Output, Subject = unknown> {
  /** As `--target` spells it. */
  name: string;
  defaultHost: HostOptions;
  /** Takes over a stage that has no guest operation left. */
  start(c: Compilation): Subject;
  /** These remove what the language lacks. */
  legalize: readonly Pass<Subject>[];
  /** Returns the number of guards that it added. */
  structure(subject: Subject, structurizer: Structurizer | undefined): number;
  afterStructure: readonly Pass<Subject>[];
  emit(subject: Subject): Output;
}

/** A target whose output a host can run, and so the command can save. */
export interface FileTarget<Output = unknown, Subject = unknown> extends Target<Output, Subject> {
  extension: string;
  files(output: Output): { code: Uint8Array; reflection: Reflection };
}
