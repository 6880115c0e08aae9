/** The algebraic identities, by opcode index. */
import { ALL_OPS } from "../op.js";
import { op } from "../ops/index.js";
import { convertIdentities } from "./convert.js";
import { fieldIdentities } from "./fields.js";
import { integerIdentities } from "./integer.js";
import { logicIdentities } from "./logic.js";
import type { Identity } from "./rule.js";

export const IDENTITIES: (Identity | undefined)[] = ALL_OPS.map(() => undefined);

for (const identities of [integerIdentities, fieldIdentities, logicIdentities, convertIdentities]) {
  for (const [name, identity] of Object.entries(identities)) IDENTITIES[op[name as keyof typeof op].index] = identity;
}
