/** What the interpreter does where Vulkan leaves things undefined, or a shader never ends. */
import { expect, test } from "vitest";
import { interpret } from "../../src/interpreter/index.js";
import { AddressSpace } from "../../src/interpreter/memory.js";
import { parseModule } from "../../src/ir/parse.js";

/** Runs 128 invocations, each of which has its index in %id and a pointer to its result in %out. */
function run(body, options = {}) {
  const module = parseModule(`$words = array<u32> [ArrayStride 4]
    $Out = struct {$words [Offset 0]} [Block]
    @out: ptr<StorageBuffer, $Out> = variable [DescriptorSet 0, Binding 0]
    entry GLCompute "main" &main [LocalSize 128 1 1]
    func &main() {
    start:
      %id: u32 = localId<0>
      %out: ptr<StorageBuffer, u32> = accessChain @out, 0, %id
      ${body}
    end:
      return
    }`);
  const words = new Uint32Array(128);
  const bindings = [{ set: 0, binding: 0, resources: [new Uint8Array(words.buffer)] }];
  interpret(module, { subgroupSize: 64, groups: [1, 1, 1], bindings, ...options });
  return [...words];
}

test("a barrier that part of the workgroup misses is an error", () => {
  const body = `%few: bool = ult %id, 70
      branch %few -> wait, end
    wait:
      controlBarrier 2, 2, 264
      jump -> end`;
  expect(() => run(body)).toThrow("only 70 of a workgroup's 128 invocations reach a barrier together");
});

test("a shuffle from a lane that is not active gives poison", () => {
  const body = `%few: bool = ult %id, 40
      branch %few -> swap, end
    swap:
      %other: u32 = subgroupShuffleXor 3, %id, 32
      store %out, %other
      jump -> end`;
  expect(run(body).slice(6, 10)).toEqual([38, 39, 0xcdcdcdcd, 0xcdcdcdcd]);
});

test("a loop that never ends meets the step limit", () => {
  const body = `jump -> spin
    spin:
      branch true -> spin, end`;
  expect(() => run(body, { stepLimit: 1e5 })).toThrow(expect.objectContaining({ exitCode: 4 }));
});

test("a subgroup that spins lets another release it", () => {
  const body = `%flag: ptr<StorageBuffer, u32> = accessChain @out, 0, 127
      %isFirst: bool = ult %id, 64
      branch %isFirst -> spin, release
    spin:
      %seen: u32 = atomicLoad %flag, 1, 0
      store %out, %seen
      %waits: bool = ieq %seen, 0
      branch %waits -> spin, end
    release:
      atomicStore %flag, 1, 0, 9
      jump -> end`;
  expect(run(body)[0]).toBe(9);
});

test.each([
  [2, "is misaligned"],
  [16, "lies in no buffer"],
])("a word %i bytes into a buffer of 16 %s", (offset, fault) => {
  const addresses = new AddressSpace();
  const body = `%pointer: ptr<PhysicalStorageBuffer, u32> = toPointer ${addresses.map(new Uint8Array(16)) + BigInt(offset)}:u64
      store %pointer, %id
      jump -> end`;
  expect(() => run(body, { addresses })).toThrow(fault);
});

test("what it cannot execute is exit 3", () => {
  expect(() => run("%slope: f32 = dPdx 1:f32\njump -> end")).toThrow("the interpreter cannot execute OpDPdx");
});
