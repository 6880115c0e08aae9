/** RDNA2 programs of any size, each growing in one way. s[0:3] describes a buffer. */
import { assemble } from "../../tools/corpus/llvm-mc.js";
import { CALL_LEVELS, type Families, type Guest, LIVE_REGISTERS, repeat } from "./families.js";

const mix = (to: number, from: number): string => `v_mad_u32_u24 v${to}, v${from}, 37, v${to}`;

function maskedIf(index: number, tested: number, body: string[]): string[] {
  const enter = [
    `v_cmp_lt_u32 vcc, ${index}, v${tested}`,
    "s_and_saveexec_b64 s[8:9], vcc",
    `s_cbranch_execz end${index}`,
  ];
  return [...enter, ...body, `end${index}: s_or_b64 exec, exec, s[8:9]`];
}

/** Each function calls the next twice, so the code doubles with each level once it is inlined. */
function callTree(instructions: number): string[] {
  const work = repeat(instructions / 2 ** CALL_LEVELS - 4, (index) => [mix(1 + (index % 3), 1 + ((index + 1) % 3))]);
  const link = (level: number): string => `s[${10 + 2 * level}:${11 + 2 * level}]`;
  const call = (level: number): string[] => (level < CALL_LEVELS ? [`s_call_b64 ${link(level)}, level${level}`] : []);
  const body = (level: number): string[] => [
    `level${level}:`,
    ...call(level + 1),
    ...work,
    ...call(level + 1),
    `s_setpc_b64 ${link(level)}`,
  ];
  return [...call(0), "s_branch done", ...repeat(CALL_LEVELS, body), "done:"];
}

const families: Families = {
  "straight code": (count) => repeat(count, (index) => [mix(1 + (index % 3), 1 + ((index + 1) % 3))]),
  "many blocks": (count) => repeat(count / 6, (index) => maskedIf(index, 1, [mix(1, 2), mix(2, 1)])),
  "many live registers": (count) => [
    ...repeat(LIVE_REGISTERS, (index) => [`v_add_nc_u32 v${4 + index}, ${index}, v0`]),
    ...repeat((count - 2 * LIVE_REGISTERS) / 12, (index) => {
      const register = (step: number): number => 4 + ((index * 8 + step) % LIVE_REGISTERS);
      return maskedIf(
        index,
        register(0),
        repeat(8, (step) => [mix(register(step), register(step + 50))]),
      );
    }),
    ...repeat(LIVE_REGISTERS, (index) => [mix(1, 4 + index)]),
  ],
  "a call tree": callTree,
};

const START = repeat(3, (index) => [`v_add_nc_u32 v${1 + index}, ${index}, v0`]);
const END = ["v_lshlrev_b32 v0, 4, v0", "buffer_store_dwordx3 v[1:3], v0, s[0:3], 0 offen", "s_endpgm"];

export const RDNA2: Guest = {
  families,
  build: (lines) => assemble([...START, ...lines, ...END].join("\n")),
  state: { isa: "rdna2", stage: "compute", waveSize: 64, workgroupSize: [64, 1, 1], rsrc2: 0x08 },
};
