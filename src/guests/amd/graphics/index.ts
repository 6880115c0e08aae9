/** The instructions that only graphics stages have. */

import { exportFields } from "../isa/fields.js";
import { bit, bits } from "../isa/instruction.js";
import type { Opcode } from "../isa/opcode.js";
import type { Lift } from "../lift/lifter.js";
import { INTERPOLATIONS } from "./attributes.js";
import { exportFromFragment } from "./fragment.js";
import { exportFromVertex } from "./vertex.js";

const Message = { geometry: 2, geometryDone: 3 } as const;

/** An interrupt; saving, stalling or halting waves; freeing or allocating room for vertices; a message to the system. */
const UNHEARD_MESSAGES = [1, 4, 5, 6, 8, 9, 15];

const exportChannels: Lift = (cx, inst) => {
  const { enabled, sources, compressed } = exportFields(inst);
  const channels = sources.map((source, index) =>
    bit(enabled, index) ? cx.read(compressed ? sources[index >> 1]! : source) : undefined,
  );
  const { stage } = cx.state;
  if (stage === "fragment") exportFromFragment(cx, inst, channels);
  else if (stage !== "vertex") throw cx.invalid(`a ${stage} shader has nothing to export to`);
  else if (compressed) throw cx.unsupported("it compresses a vertex's outputs");
  else exportFromVertex(cx, inst, channels);
};

/** The host allocates room for vertices itself, and has no debugger. */
const sendMessage: Lift = (cx, inst) => {
  const message = bits(inst.simm16, 0, 4);
  if (UNHEARD_MESSAGES.includes(message)) return;
  const emits = message === Message.geometry || message === Message.geometryDone;
  throw cx.unsupported(emits ? "it is part of a geometry shader" : `message ${message} is for the guest's GPU`);
};

export function graphicsLift({ name, encoding }: Opcode): Lift | undefined {
  if (encoding === "EXP") return exportChannels;
  return name.startsWith("s_sendmsg") ? sendMessage : INTERPOLATIONS[name];
}
