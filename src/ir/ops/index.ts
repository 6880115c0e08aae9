/** The opcode table. Adding an opcode is adding a row to one of these families. */
import { compositeOps } from "./composite.js";
import { convertOps } from "./convert.js";
import { coreOps } from "./core.js";
import { floatOps } from "./float.js";
import { geometryOps } from "./geometry.js";
import { guestFloatOps } from "./guest-float.js";
import { guestGraphicsOps } from "./guest-graphics.js";
import { guestMemoryOps } from "./guest-memory.js";
import { imageOps } from "./image.js";
import { integerOps } from "./integer.js";
import { logicOps } from "./logic.js";
import { memoryOps } from "./memory.js";
import { packingOps } from "./packing.js";
import { shaderCallOps } from "./shader-calls.js";
import { stageOps } from "./stage.js";
import { subgroupOps } from "./subgroup.js";
import { waveOps } from "./wave.js";

export const op = {
  ...coreOps,
  ...integerOps,
  ...floatOps,
  ...logicOps,
  ...convertOps,
  ...compositeOps,
  ...geometryOps,
  ...packingOps,
  ...memoryOps,
  ...imageOps,
  ...subgroupOps,
  ...shaderCallOps,
  ...waveOps,
  ...guestMemoryOps,
  ...guestGraphicsOps,
  ...guestFloatOps,
  ...stageOps,
};
