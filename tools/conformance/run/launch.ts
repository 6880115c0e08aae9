import type { Destroyable, Prepared } from "../../../src/runtime/device.js";

/** A dispatch or draw that is ready to run, whether of the original SPIR-V or of recompiled guest code. */
export interface Launch<Output> extends Prepared {
  read(): Output;
}

/** The final contents of a compute shader's buffers, by binding. */
export type Buffers = Record<number, Uint8Array>;

/** Far above what any case takes, even on a busy machine. */
export const TIME_LIMIT_MS = 120_000;

export function runOnce<Output>(launch: Launch<Output>): Output {
  try {
    launch.run(TIME_LIMIT_MS);
    return launch.read();
  } finally {
    launch.destroy();
  }
}

/** Builds a launch that owns whatever `make` passes to `keep`. */
export function buildLaunch<Output>(
  make: (keep: <Kept extends Destroyable>(kept: Kept) => Kept) => { prepared: Prepared; read(): Output },
): Launch<Output> {
  const owned: Destroyable[] = [];
  const destroy = (): void => {
    for (const each of owned.splice(0)) each.destroy();
  };
  try {
    const { prepared, read } = make((kept) => {
      owned.unshift(kept);
      return kept;
    });
    owned.unshift(prepared);
    return { creationMs: prepared.creationMs, run: (limit) => prepared.run(limit), read, destroy };
  } catch (error) {
    destroy();
    throw error;
  }
}
