/** Runs the programs of the waves conformance suite on the device at hand. */
import type { Device } from "../../src/runtime/device.js";
import { runOnce } from "../../tools/conformance/run/launch.js";
import { recompiledDispatch } from "../../tools/conformance/run/recompiled.js";
import { RESULTS } from "../../tools/corpus/wave-programs/program.js";
import type { WaveCheck } from "./cases.js";

/** A line for each program that leaves other words than its reference. */
export function waveFaults(device: Device, checks: readonly WaveCheck[]): string[] {
  return checks.flatMap(({ name, guest, expected }) => {
    try {
      const found = runOnce(recompiledDispatch(device, guest))[RESULTS]!;
      return Buffer.compare(found, expected) === 0 ? [] : [`- ${name}: wrong result`];
    } catch (error) {
      return [`- ${name}: ${error instanceof Error ? error.message : String(error)}`];
    }
  });
}
