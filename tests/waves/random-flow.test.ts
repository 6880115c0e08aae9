/** Random per-thread graphs must leave the same words after the waves pass as the interpreter gets from them before it. */
import { expect, test } from "vitest";
import { verifyModule } from "../../src/analysis/verify.js";
import { VULKAN_HOST } from "../../src/host/options.js";
import { interpret } from "../../src/interpreter/index.js";
import { parseModule } from "../../src/ir/parse.js";
import { simplify } from "../../src/opt/simplify/index.js";
import { constructSsa } from "../../src/opt/ssa.js";
import { lowerPredicated } from "../../src/resources/predicated.js";
import { MemoryObjects } from "../../src/simt/races/objects.js";
import { lowerWaves } from "../../src/simt/waves/index.js";
import { structureModule } from "../../src/structure/ir/index.js";
import { Random } from "../../tools/corpus/random.js";

const THREADS = 40;

/** Each piece of work stirs ^h. `n` makes its names its own. */
const WORK = {
  nothing: () => "",
  stir: (n) => `%a${n}: u32 = imul %h${n}, 1664525
    %b${n}: u32 = iadd %a${n}, ${n}
    setVar<^h> %b${n}
    store %out, %b${n}`,
  // The two halves of shared memory take turns, so there is no race however the threads pair up.
  barrier: (n) => `%side${n}: u32 = getVar<^side>
    %mine${n}: ptr<Workgroup, u32> = accessChain @posts, %side${n}, %id
    store %mine${n}, %h${n}
    waveBarrier
    %theirs${n}: ptr<Workgroup, u32> = accessChain @posts, %side${n}, %partner
    %got${n}: u32 = load %theirs${n}
    %b${n}: u32 = iadd %got${n}, %h${n}
    setVar<^h> %b${n}
    %other${n}: u32 = bitXor %side${n}, 1
    setVar<^side> %other${n}
    store %out, %b${n}`,
  vote: (n) => `%c${n}: bool = slt %h${n}, 0
    %m${n}: u32 = ballot %c${n}
    %first${n}: u32 = readFirstLane %h${n}, true
    %a${n}: u32 = iadd %m${n}, %first${n}
    %b${n}: u32 = bitXor %a${n}, %id
    %stirred${n}: u32 = imul %b${n}, 0x9e3779b1
    setVar<^h> %stirred${n}
    store %out, %stirred${n}`,
};

/** A branch tests the thread's hash or the workgroup's id. One that goes back is taken at most twice. */
function ending(random, n, target, uniformShare) {
  if (target === n + 1) return `jump -> b${n + 1}`;
  const source = random.chance(uniformShare) ? "%group" : `%h${n}`;
  return `%bits${n}: u32 = bitAnd ${source}, ${random.between(1, 3) << (source === "%group" ? 0 : 20)}
    %test${n}: bool = ine %bits${n}, 0
    %turns${n}: u32 = getVar<^turns${n}>
    %more${n}: u32 = iadd %turns${n}, 1
    setVar<^turns${n}> %more${n}
    %fresh${n}: bool = ult %turns${n}, ${target <= n ? 2 : 1000}
    %go${n}: bool = and %test${n}, %fresh${n}
    branch %go${n} -> b${target}, b${n + 1}`;
}

function randomModule(seed, kinds, targetOf) {
  const random = new Random(seed);
  const blocks = Array.from({ length: random.between(2, 10) }, (_, n) => n);
  const uniformShare = random.pick([0, 0.5, 0.9]);
  const body = blocks.map(
    (n) => `b${n}:
    %h${n}: u32 = getVar<^h>
    ${WORK[random.pick(kinds)](n)}
    ${ending(random, n, targetOf(random, n, blocks.length), uniformShare)}`,
  );
  return `wave 32
    $row = array<u32, ${THREADS}>
    $posts = array<$row, 2>
    $words = array<u32> [ArrayStride 4]
    $Out = struct {$words [Offset 0]} [Block]
    @posts: ptr<Workgroup, $posts> = variable
    @out: ptr<StorageBuffer, $Out> = variable [DescriptorSet 0, Binding 0]
    entry GLCompute "main" &main [LocalSize ${THREADS} 1 1]
    func &main() {
      ${["h", "side", ...blocks.map((n) => `turns${n}`)].map((name) => `var ^${name}: u32`).join("\n")}
    start:
      ${["side", ...blocks.map((n) => `turns${n}`)].map((name) => `setVar<^${name}> 0`).join("\n")}
      %id: u32 = localId<0>
      %group: u32 = groupId<0>
      %partner: u32 = isub ${THREADS - 1}, %id
      %base: u32 = imul %group, ${THREADS}
      %index: u32 = iadd %base, %id
      %out: ptr<StorageBuffer, u32> = accessChain @out, 0, %index
      %seed: u32 = imul %index, 0x2545f491
      setVar<^h> %seed
      ${[0, 1].map((side) => `%post${side}: ptr<Workgroup, u32> = accessChain @posts, ${side}, %id\nstore %post${side}, %id`).join("\n")}
      jump -> b0
    ${body.join("\n")}
    b${blocks.length}:
      return
    }`;
}

function run(module, subgroupSize, reversed = false) {
  const words = new Uint32Array(4 * THREADS);
  const bindings = [{ set: 0, binding: 0, resources: [new Uint8Array(words.buffer)] }];
  interpret(module, { subgroupSize, reversed, groups: [4, 1, 1], bindings, stepLimit: 1e7 });
  return words;
}

function lowered(text, subgroupSize) {
  const module = parseModule(text);
  const [fn] = module.functions;
  constructSsa(fn);
  simplify(fn);
  const { mode } = lowerWaves(module, {
    profile: { ...VULKAN_HOST.profile, subgroupSize },
    whyMasked: null,
    objects: new MemoryObjects({}, new Uint8Array(), {}, false),
  });
  verifyModule(module, "waves", true);
  lowerPredicated(fn);
  structureModule(module);
  return { module, mode };
}

const seeds = (count) => Array.from({ length: Number(process.env.GRAPHS ?? count) }, (_, seed) => seed);

test("barriers anywhere in any graph become uniform, and pair up as they did", () => {
  const anywhere = (random, n, count) =>
    random.pick([n + 1, count, random.between(0, count), random.between(n + 1, count)]);
  for (const seed of seeds(150)) {
    const text = randomModule(seed, ["nothing", "stir", "barrier"], anywhere);
    const { module, mode } = lowered(text, 8);
    expect(mode).toBe("lane");
    // In subgroups of one, each thread waits for itself, wherever that is.
    expect(run(module, 8, seed % 2 === 1), `seed ${seed}`).toEqual(run(parseModule(text), 1));
  }
});

test("votes under branches hear the same lanes on a host of any size", () => {
  // Only the last block goes back, so there is no doubt where lanes meet again.
  const forward = (random, n, count) => (n === count - 1 ? 0 : random.between(n + 1, count - 1));
  for (const seed of seeds(60)) {
    const text = randomModule(seed, ["stir", "vote"], forward);
    const subgroupSize = [1, 4, 8, 16, 32, 64][seed % 6];
    expect(run(lowered(text, subgroupSize).module, subgroupSize), `seed ${seed}`).toEqual(run(parseModule(text), 32));
  }
});
