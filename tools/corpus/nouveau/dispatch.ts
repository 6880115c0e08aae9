/** GLSL compute shaders to Maxwell code, by Mesa's OpenGL driver. A real launch is recorded, and pointed at our buffers. */

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import type { MachineState } from "../../../src/guests/index.js";
import { addressWords, type ComputeInputs, type GuestDispatch, GuestMemory } from "../aco/bind.js";
import { bytesOf } from "../bytes.js";
import { cachedFile } from "../cache.js";
import { Refusal } from "../programs.js";
import { mesaVersion, runOnNouveau } from "./link.js";
import { listedBuffers, STORAGE_BUFFERS } from "./resources.js";

/** The driver's library of double-precision routines fills the end of the code segment. */
export const LIBRARY = { address: 0x7f100, bytes: 0x700 };

interface Recording {
  code: Uint8Array;
  state: MachineState;
  banks: Map<number, Uint8Array>;
  library: Uint8Array;
}

/** Each binding's buffer gets a size of its own, by which its place in the driver's bank is found. */
function markOf(binding: number): number {
  return 16 * (binding + 1);
}

function record(script: string): Recording {
  const stored = cachedFile("nouveau", [mesaVersion(), script], "recording", (cwd) => {
    const path = join(cwd, "launch.shader_test");
    writeFileSync(path, script);
    let recording: Recording | undefined;
    const output = runOnNouveau(path, ({ shaders: [shader] }) => {
      const { readMemory, readConstantBank, texturePool, ...state } = shader!.state!;
      const banks = new Map([...shader!.constantBuffers!].map(([bank, bytes]) => [bank, trimmed(bytes)]));
      recording = { code: shader!.code, state, banks, library: readMemory!(LIBRARY.address, LIBRARY.bytes)! };
      return new Map();
    });

    if (!recording) throw new Refusal(`nouveau gave no code\n${output}`);
    return serialize(recording);
  });
  return deserialize(stored);
}

function trimmed(bank: Uint8Array): Uint8Array {
  return bank.slice(0, Math.max(bank.findLastIndex(Boolean) + 4, 0x800) & ~3);
}

/** The source is `#version 430`, with storage buffers alone. */
export function nouveauDispatch(source: string, { groups, buffers }: ComputeInputs): GuestDispatch {
  const bindings = Object.keys(buffers).map(Number);
  const commands = [...bindings.map((binding) => `ssbo ${binding} ${markOf(binding)}`), `compute ${groups.join(" ")}`];
  const script = ["[require]", "GL >= 4.3", "GLSL >= 4.30", "[compute shader]", source, "[test]", ...commands, ""];
  const { code, state, banks, library } = record(script.join("\n"));
  const memory = new GuestMemory();
  const addresses = Object.fromEntries(bindings.map((binding) => [binding, memory.place(buffers[binding]!)]));
  const driverBank = banks.get(state.textureBank!)!;
  for (const [slot, { size }] of listedBuffers(driverBank, STORAGE_BUFFERS).entries()) {
    const binding = bindings.find((each) => markOf(each) === size);
    if (binding === undefined) continue;
    const descriptor = Uint32Array.of(...addressWords(addresses[binding]!), buffers[binding]!.byteLength);
    driverBank.set(bytesOf(descriptor), STORAGE_BUFFERS[0] + 16 * slot);
  }
  const regions = [...memory.regions, { address: LIBRARY.address, bytes: library }];
  return { code, state, groups, memory: regions, addresses, constantBuffers: banks };
}
