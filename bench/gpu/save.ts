/** Writes a kernel's builds as the files that the `wavelift` command takes. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { disassembleSpirv } from "../../tools/corpus/spirv-tools.js";
import { inputsOf, type KernelCase, withInputs } from "./cases.js";

export function saveKernel(folder: string, kernel: KernelCase): void {
  mkdirSync(join(folder, "data"), { recursive: true });
  const write = (file: string, contents: string | Uint8Array): string => {
    writeFileSync(join(folder, file), contents);
    return file;
  };
  const name = kernel.set === "game" ? kernel.name : `${kernel.name}-${kernel.set}`;
  write(`${name}.source.spvasm`, disassembleSpirv(kernel.originals[32]!));
  for (const [build, bare] of Object.entries(kernel.builds)) {
    const stem = `${name}.${build.replace("rdna2 ", "")}`;
    const { code, state, groups, memory, addresses, constantBuffers = [] } = withInputs(bare, inputsOf(kernel.launch));
    const banks = [...constantBuffers].map(([bank, bytes]) => [bank, write(`data/${stem}.bank${bank}`, bytes)]);
    const regions = memory.map(({ address, bytes }, index) => ({
      address: `0x${address.toString(16)}`,
      file: write(`data/${stem}.region${index}`, bytes),
      save: address === addresses[kernel.output.binding] ? `data/${stem}.out` : undefined,
    }));
    const shader = write(`${stem}.bin`, code);
    const bound = banks.length > 0 && { constantBuffers: Object.fromEntries(banks) };
    write(`${shader}.state.json`, JSON.stringify({ ...state, ...bound }, null, 2));
    write(`${stem}.job.json`, JSON.stringify({ shader, groups, memory: regions, ...bound }, null, 2));
  }
}
