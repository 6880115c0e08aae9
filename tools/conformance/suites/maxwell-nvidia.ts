/** The shaders that NVIDIA's own compiler made. They have no sources, so they are compiled and validated, not run. */
import { compile } from "../../../src/api/compile.js";
import { bankReader } from "../../../src/formats/memory.js";
import type { MachineState } from "../../../src/guests/index.js";
import { HEADER_BYTES } from "../../../src/guests/maxwell/header.js";
import { displayShaders } from "../../corpus/nvidia-display.js";
import { check, type Result, type Suite } from "../harness/suite.js";
import { requireMsl, requireValid } from "../run/compare.js";

function run(name: string): Result[] {
  const { code, constants } = displayShaders()[Number(name)]!;
  const build = (bytes: Uint8Array, state: MachineState = {}): Uint32Array => compile(bytes, { state }).spirv;
  const withBank = (): Uint32Array =>
    build(code, { readConstantBank: bankReader(new Map(constants && [[1, constants]])) });
  return [
    check(name, "validates", () => requireValid(withBank())),
    check(name, "becomes MSL", () => requireMsl(withBank())),
    check(name, "validates with no bank and no header", () => requireValid(build(code.subarray(HEADER_BYTES)))),
  ];
}

export const suite: Suite = { goal: 1, cases: () => displayShaders().map(({ name }) => name), run };
