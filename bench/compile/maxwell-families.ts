/** The like for Maxwell. c[0][0] holds the address of a buffer. */
import { assembleMaxwell } from "../../tools/corpus/maxwell-assembler.js";
import { CALL_LEVELS, type Guest, LIVE_REGISTERS, nested, repeat, steps } from "./families.js";

const mix = (to: number, from: number): string => `ISCADD R${to}, R${from}, R${to}, 0x5`;
const work = (count: number): string[] => repeat(count, (index) => [mix(1 + (index % 3), 1 + ((index + 1) % 3))]);

function divergentIf(index: number, tested: number, body: string[]): string[] {
  const enter = [`ISETP.LT.AND P0, PT, R${tested}, ${index}, PT`, `SSY end${index}`, "@P0 SYNC"];
  return [...enter, ...body, "SYNC", `end${index}:`];
}

function callTree(instructions: number): string[] {
  const call = (level: number): string[] => (level < CALL_LEVELS ? [`CAL level${level}`] : []);
  const own = work(instructions / 2 ** CALL_LEVELS - 2);
  const body = (level: number): string[] => [`level${level}:`, ...call(level + 1), ...own, ...call(level + 1), "RET"];
  return [...call(0), "BRA done", ...repeat(CALL_LEVELS, body), "done:"];
}

const MIX = mix(1, 2);
const TEST = "ISETP.LT.AND P0, PT, R1, #, PT";
const pointer = (offset: number): string =>
  `SHL R6, R1, 0x2;IADD.CC R4, R6, c[0][${offset}];IADD.X R5, RZ, c[0][${offset + 4}]`;

const families: Guest["families"] = {
  "straight code": work,
  "many blocks": (count) => repeat(count / 6, (index) => divergentIf(index, 1, [mix(1, 2), mix(2, 1)])),
  "many live registers": (count) => [
    ...repeat(LIVE_REGISTERS, (index) => [`IADD R${4 + index}, R0, ${index}`]),
    ...repeat((count - 2 * LIVE_REGISTERS) / 12, (index) => {
      const register = (step: number): number => 4 + ((index * 8 + step) % LIVE_REGISTERS);
      return divergentIf(
        index,
        register(0),
        repeat(8, (step) => [mix(register(step), register(step + 50))]),
      );
    }),
    ...repeat(LIVE_REGISTERS, (index) => [mix(1, 4 + index)]),
  ],
  "a call tree": callTree,
  calls: steps(`CAL f#;BRA on#;f#: ${MIX};${mix(2, 1)};RET;on#: ${MIX}`),
  predicates: steps(`${TEST};@P0 ${MIX};@!P0 ${mix(2, 1)}`),
  exits: steps(`${TEST};@P0 EXIT;${MIX};${mix(2, 1)}`),
  "branches to one end": (count) => [...steps(`${TEST};@P0 BRA end;${MIX};${mix(2, 1)}`)(count), "end:"],
  "breaks and continues": (count) => [
    "PBK end",
    "top: PCNT top",
    ...steps(`${TEST};@P0 BRK;${MIX};${TEST};@P0 CONT;${mix(2, 1)}`)(count),
    "CONT",
    "end:",
  ],
  loops: steps(`PBK on#;top#: ${MIX};${TEST};@P0 BRK;BRA top#;on#: ${mix(2, 1)}`),
  "loops with two entries": steps(`${TEST};@P0 BRA b#;a#: ${MIX};b#: ${mix(2, 1)};${TEST};@P0 BRA a#`),
  "nested loops": nested("top#: NOP", `${TEST};@P0 BRA top#`, work),
  "nested branches": nested(`${TEST};@P0 BRA on#`, "on#: NOP", work),
  "loads and stores": steps(`${pointer(0)};LDG.E R2, [R4];${MIX};STG.E [R4], R1`),
  "checked loads": steps(
    `${pointer(0)};IADD R7, R6, 0x4;ISETP.GT.U32.AND P0, PT, R7, c[0][8], PT;@!P0 LDG.E R2, [R4];${MIX}`,
  ),
  buffers: steps((index) => `${pointer(16 * (index % 4000))};LDG.E R2, [R4];${MIX};${mix(2, 1)};STG.E [R4], R1`),
  pointers: steps(`LDG.E.64 R2, [R2];STG.E [R2+0x8], R1;${MIX}`),
  banks: steps((index) => `LDC R2, c[0x2][R1+${4 * (index % 4000)}];IADD R1, R2, c[0x3][${4 * (index % 16000)}]`),
  textures: steps((index) => `TEX.2D.LZ R2, R2, RZ, 0x1, PT, ${index % 8000};${MIX};${mix(3, 1)}`),
  "local memory": steps(`LOP.AND R4, PT, R1, 0xfc;STL [R4], R1;LDL R2, [R4+0x4];${MIX}`),
  "shared memory": steps(`LOP.AND R4, PT, R1, 0xfc;STS [R4], R1;LDS R2, [R4+0x4];${MIX}`),
  barriers: steps(`SHL R4, R0, 0x2;STS [R4], R1;BAR.SYNC 0x0, 0x0, PT;LDS R2, [R4+0x4];BAR.SYNC 0x0, 0x0, PT;${MIX}`),
  "barriers under branches": steps(
    `${TEST};@P0 BRA on#;STS [R4], R1;BAR.SYNC 0x0, 0x0, PT;LDS R1, [R4+0x4];on#: SHL R4, R0, 0x2`,
  ),
  "other lanes": steps(`SHFL.BFLY R2, PT, R1, 0x1, 0x1f;${MIX}`),
};

const START = ["S2R R0, SR_TID.X", ...repeat(3, (index) => [`IADD R${1 + index}, R0, ${index}`])];
const END = ["SHL R4, R0, 0x4", "IADD.CC R4, R4, c[0][0]", "IADD.X R5, RZ, c[0][4]", "STG.E.128 [R4], R0", "EXIT"];

export const MAXWELL: Guest = {
  families,
  build: (lines) => assembleMaxwell([...START, ...lines, ...END].join("\n")),
  state: { isa: "maxwell", stage: "compute", workgroupSize: [64, 1, 1] },
};

export const MAXWELL_PIXELS: Guest = {
  families: {
    inputs: steps((index) => `IPA R1, a[${0x80 + 4 * (index % 128)}], R9, RZ, PT;FFMA R0, R0, R1, R0`),
    lookups: steps("TEX.2D R0, R0, RZ, 0x3, PT, 0x28;FMUL R0, R0, R1"),
    derivatives: steps("SHFL.BFLY R1, PT, R0, 0x1, 0x1c03;FSWZADD R1, R1, R0, 0x99;FFMA R0, R0, R1, R0"),
    discards: steps("FSETP.LT.AND P0, PT, R0, R1, PT;@P0 KIL;FFMA R0, R0, R1, R0"),
  },
  build: (lines) =>
    assembleMaxwell(
      ["IPA.PASS R9, a[0x7c], RZ, RZ, PT;MUFU.RCP R9, R9;MOV R0, R9, 0xf;FADD R1, R9, R9", ...lines, "EXIT"].join("\n"),
    ),
  state: { isa: "maxwell", stage: "fragment", header: false },
};
