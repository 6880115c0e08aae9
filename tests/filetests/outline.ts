/** What a compiled shader does and binds, in the words that file tests use. */
import { describeOrigin } from "../../src/host/origins.js";
import { readBinary } from "../../src/spirv-binary/binary.js";
import { disassemble } from "../../src/spirv-binary/disassemble.js";
import { bytesOf } from "../../src/support/bytes.js";

const MEMORIES = { StorageBuffer: "", PhysicalStorageBuffer: "", Workgroup: "shared-" };
const ACCESSES = { load: /^OpLoad$/, store: /^OpStore$/, atomic: /^OpAtomic/ };
const OPERATIONS = {
  loop: /^OpLoopMerge$/,
  if: /^OpSelectionMerge$/,
  switch: /^OpSwitch$/,
  select: /^OpSelect$/,
  barrier: /^OpControlBarrier$/,
  subgroup: /^OpGroupNonUniform/,
};

export const EVENTS = [
  ...Object.keys(OPERATIONS),
  ...Object.keys(ACCESSES).flatMap((kind) => [kind, `shared-${kind}`]),
];

const kindOf = (kinds, opcode) => Object.keys(kinds).find((kind) => kinds[kind].test(opcode));

/** The events of a module in its order, each with the constructs around it: `loop`, and `if` for any selection. */
export function eventsOf(spirv) {
  const events = [];
  const memoryOf = new Map();
  const aroundLabel = new Map();
  let around = [];
  let blockStart = 0;
  for (const line of disassemble(readBinary(bytesOf(spirv)))) {
    const [, result, opcode, rest] = /^\s*(?:(\S+) = )?(\w+) ?(.*)/.exec(line);
    const operands = rest.split(" ");
    memoryOf.set(result, opcode === "OpTypePointer" ? MEMORIES[operands[0]] : memoryOf.get(operands[0]));
    if (opcode === "OpLabel") [around, blockStart] = [aroundLabel.get(result) ?? [], events.length];
    const [access, memory] = [kindOf(ACCESSES, opcode), memoryOf.get(operands[result ? 1 : 0])];
    const kind = access && memory !== undefined ? memory + access : kindOf(OPERATIONS, opcode);
    // A header's own instructions come before its merge instruction, and run in every turn.
    if (kind === "loop") for (const event of events.slice(blockStart)) event.around = [...around, kind];
    if (kind) events.push({ kind, around });
    const opens = kind === "loop" || kind === "if";
    if (opens) aroundLabel.set(operands[0], around);
    if (opens) around = [...around, kind];
    if (kind === "loop") aroundLabel.set(operands[1], around);
    if (!/^Op(Branch|Switch)/.test(opcode)) continue;
    for (const label of operands) if (!aroundLabel.has(label)) aroundLabel.set(label, around);
  }
  return events;
}

const SOURCES = {
  memory: ({ address }, spell) => spell(address[0]),
  words: ({ words }, spell) => spell(words[0]),
  bank: ({ bank }) => `bank ${bank}`,
  table: ({ address, offset, stride }, spell) => `table at ${spell(address[0])} + ${offset} by ${stride}`,
  "bank-table": ({ bank, offset, stride }) => `table at c[${bank}][${offset}] by ${stride}`,
};

/** Such as `ssbo [s4 + 0x10] readonly`: a binding's type, the origin of its first word, and its flags. */
export function bindingsOf({ ssbos, ubos, separate_images, images, separate_samplers, origins }) {
  const spell = (origin) => describeOrigin(origins, origin);
  const from = ({ source }) => SOURCES[source.kind]?.(source, spell) ?? source.kind;
  const flags = (binding) => ["readonly", "aliased"].filter((flag) => binding[flag]);
  return [
    ...ssbos.map((binding) => ["ssbo", from(binding), ...flags(binding)].join(" ")),
    ...ubos.map((binding) => `ubo ${from(binding)}`),
    ...[...separate_images, ...images].map((binding) => `${binding.type} ${from(binding)}`),
    ...separate_samplers.map((binding) => `sampler ${from(binding)}`),
  ];
}
