/** A job's shader with a state file of its own, as an emulator would send it. */
import { compile } from "../../src/api/compile.js";
import { parseState } from "../../src/driver/state-file.js";
import type { Job, JobShader } from "../../src/jobs/job.js";
import { hex } from "../../src/support/bytes.js";

export interface StatedShader {
  code: Uint8Array;
  /** JSON. Memory that the compiler does not read is left out. */
  state: object;
}

const hexOf = (bytes: Uint8Array): string => Buffer.from(bytes).toString("hex");

export function stated({ code, state }: JobShader, job: Pick<Job, "memory" | "constantBuffers">): StatedShader {
  const { memory = [], constantBuffers = [] } = job;
  const regions = memory.map(({ address, bytes }) => ({ address: hex(address), hex: hexOf(bytes) }));
  const banks = [...constantBuffers].map(([bank, bytes]) => [bank, { hex: hexOf(bytes) }]);
  const file = JSON.parse(
    JSON.stringify({ ...state, memory: regions }, (_, value) =>
      typeof value === "number" && value >= 2 ** 32 ? hex(value) : value,
    ),
  );
  if (banks.length > 0) file.constantBuffers = Object.fromEntries(banks);

  const whole = parseState(file);
  const read = new Set<number>();
  const readMemory = (at: number, length: number): Uint8Array | undefined => {
    read.add(memory.findIndex(({ address, bytes }) => at >= address && at < address + bytes.length));
    return whole.readMemory!(at, length);
  };
  compile(code, { state: { ...whole, readMemory } });
  return { code, state: { ...file, memory: regions.filter((_, index) => read.has(index)) } };
}
