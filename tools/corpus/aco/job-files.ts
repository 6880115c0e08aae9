/** Writes a dispatch as a job that `wavelift run` replays. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { GuestDispatch } from "./bind.js";

/** Returns the job's path. The buffer at binding N is saved as `out-N.bin`. */
export function writeJob(folder: string, dispatch: GuestDispatch): string {
  mkdirSync(folder, { recursive: true });
  const bindings = new Map(Object.entries(dispatch.addresses).map(([binding, address]) => [address, binding]));
  const memory = dispatch.memory.map(({ address, bytes }, index) => {
    const binding = bindings.get(address);
    const file = binding === undefined ? `table-${index}.bin` : `in-${binding}.bin`;
    writeFileSync(join(folder, file), bytes);
    return { address: `0x${address.toString(16)}`, file, save: binding && `out-${binding}.bin` };
  });
  writeFileSync(join(folder, "code.bin"), dispatch.code);
  writeFileSync(join(folder, "code.bin.state.json"), JSON.stringify(dispatch.state));
  const job = { shader: "code.bin", state: dispatch.state, groups: dispatch.groups, memory };
  const path = join(folder, "job.json");
  writeFileSync(path, `${JSON.stringify(job, null, 2)}\n`);
  return path;
}
