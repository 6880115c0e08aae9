/** The same families for Maxwell. c[0][0] holds the address of a buffer. */
import { assembleMaxwell } from "../../tools/corpus/maxwell-assembler.js";
import { CALL_LEVELS, type Families, type Guest, LIVE_REGISTERS, repeat } from "./families.js";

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

const families: Families = {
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
};

const START = ["S2R R0, SR_TID.X", ...repeat(3, (index) => [`IADD R${1 + index}, R0, ${index}`])];
const END = ["SHL R4, R0, 0x4", "IADD.CC R4, R4, c[0][0]", "IADD.X R5, RZ, c[0][4]", "STG.E.128 [R4], R0", "EXIT"];

export const MAXWELL: Guest = {
  families,
  build: (lines) => assembleMaxwell([...START, ...lines, ...END].join("\n")),
  state: { isa: "maxwell", stage: "compute", workgroupSize: [64, 1, 1] },
};
