import type { CallLayout, SplitCallsResult } from "../../src/index.js";
import type { Device } from "../../src/runtime/device.js";
import { bytesOf, wordsOf } from "../../src/support/bytes.js";
import { type Launch, prepareCompute, storageBinding, withTables } from "./launch.js";

const POISON = 0xdeadbeef;

interface Invocation {
  /** Byte offset of its registers in the state buffer. Its stack follows them. */
  base: number;
  piece: number | undefined;
  open: { resume: number; frame: number }[];
}

export function runPieces(device: Device, launch: Launch, { pieces, layout }: SplitCallsResult, depth: number): void {
  const [width, height, slices] = launch.tables.launchSize;
  const stride = layout.registerBytes + (depth + 1) * Math.max(...layout.shaders.map((shader) => shader.frameBytes));
  const count = width * height * slices;
  const calls = new Map(layout.shaders.flatMap((shader) => shader.calls.map((call) => [call.resume, call])));
  let words: Uint32Array = new Uint32Array((count * stride) / 4).fill(POISON);
  const at = ({ base }: Invocation, register: string): number => (base + layout.registers[register]!) / 4;

  const invocations = Array.from({ length: count }, (_, index) => {
    const invocation: Invocation = { base: index * stride, piece: layout.shaders[0]!.start, open: [] };
    words.set(
      [index % width, Math.floor(index / width) % height, Math.floor(index / width / height)],
      at(invocation, "launchId"),
    );
    words.set(launch.tables.launchSize, at(invocation, "launchSize"));
    words[at(invocation, "frame")] = invocation.base + layout.registerBytes;
    return invocation;
  });

  const step = (invocation: Invocation): void => {
    const [action, next, resume, frame] = ["action", "next", "resume", "frame"].map(
      (name) => words[at(invocation, name)]!,
    );
    if (action === layout.actions.return) {
      const caller = invocation.open.pop();
      invocation.piece = caller?.resume;
      words[at(invocation, "frame")] = caller?.frame ?? 0;
      return;
    }
    if (action === layout.actions.missingEntry) throw new Error("a table has no such entry");
    invocation.piece = next;
    if (action !== layout.actions.call) return;
    if (invocation.open.push({ resume: resume!, frame: frame! }) > depth) throw new Error("the calls go too deep");
    poisonOutsideSlots(words.subarray(frame! / 4, (invocation.base + stride) / 4), calls.get(resume!)!);
    words[at(invocation, "frame")] = frame! + calls.get(resume!)!.frameBytes;
  };

  const [state, queue] = [device.createBuffer(words.byteLength), device.createBuffer(4 + 4 * count)];
  const bindings = withTables(device, launch, layout.tables);
  bindings.push(storageBinding(layout.state.set, layout.state.binding, state));
  bindings.push(storageBinding(layout.queue.set, layout.queue.binding, queue));
  const groups = [Math.ceil(count / layout.workgroupSize[0]), 1, 1] as const;
  const resources = { bindings, pushConstants: launch.pushConstants };
  const dispatches = pieces.map(({ piece, spirv }) => ({
    piece,
    prepared: prepareCompute(device, spirv, groups, resources),
  }));
  while (invocations.some(({ piece }) => piece !== undefined)) {
    for (const { piece, prepared } of dispatches) {
      const waiting = invocations.filter((invocation) => invocation.piece === piece);
      if (waiting.length === 0) continue;
      state.write(bytesOf(words));
      queue.write(bytesOf(Uint32Array.from([waiting.length, ...waiting.map(({ base }) => base)])));
      prepared.run();
      words = wordsOf(state.read());
      waiting.forEach(step);
    }
  }
  for (const made of [...dispatches.map(({ prepared }) => prepared), state, queue]) made.destroy();
}

/** `stack` starts at the caller's frame. */
function poisonOutsideSlots(stack: Uint32Array, { slots }: CallLayout): void {
  const kept = new Uint32Array(stack.length);
  for (const { offset, bit, bits } of slots) {
    for (let index = 8 * offset + bit; index < 8 * offset + bit + bits; index++) kept[index >> 5]! |= 1 << (index & 31);
  }
  for (const [index, mask] of kept.entries()) stack[index] = (stack[index]! & mask) | (POISON & ~mask);
}
