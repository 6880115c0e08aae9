/** NVIDIA's Maxwell, the Switch's GPU. See docs/maxwell.md. */

import type { Guest } from "../guest.js";
import { openDksh } from "./containers/dksh.js";
import { BARE_CODE, hashOfProgram } from "./containers/raw-code.js";
import { ARCHIVE_SIGNATURES, openSwitchFile } from "./containers/switch-files.js";
import { HEADERS } from "./descriptors/decoding.js";
import { disassembleMaxwell } from "./disassemble.js";
import { recognizeMaxwellIdioms } from "./idioms/index.js";
import { LAUNCHER } from "./launch/index.js";
import { liftMaxwell } from "./lift/index.js";
import { maxwellOp } from "./ops.js";
import { planMaxwell } from "./pipeline.js";
import { RESOURCE_RULES } from "./resources.js";
import type { MaxwellState } from "./state.js";
import { MAXWELL_FIELDS } from "./state.js";

export const MAXWELL: Guest<MaxwellState> = {
  name: "maxwell",
  title: "Maxwell",
  stateFields: MAXWELL_FIELDS,
  containers: [openDksh, openSwitchFile],
  archives: ARCHIVE_SIGNATURES,
  hash: (code, { offset, state }) => hashOfProgram(code.subarray(offset), state.literals),
  bareCode: BARE_CODE,
  disassemble: disassembleMaxwell,
  lift: liftMaxwell,
  stagesOf: planMaxwell,
  ops: maxwellOp,
  passes: { idioms: [{ name: "idioms", ordered: true, run: recognizeMaxwellIdioms }] },
  resources: () => RESOURCE_RULES,
  headers: HEADERS,
  launcher: LAUNCHER,
};
