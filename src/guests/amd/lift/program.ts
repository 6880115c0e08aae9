import type { Assumption } from "../../../host/assumptions.js";
import type { ReadWord } from "../../../host/origins.js";
import { withFields } from "../../../support/lists.js";
import type { Lifted, ShaderEntry } from "../../guest.js";
import { ADDRESS_SPACE, type Stage } from "../../state.js";
import { CodeMap } from "../flow/code-map.js";
import { CodeSpace } from "../flow/code-space.js";
import type { FlowNode } from "../flow/graph.js";
import { recoverFlow } from "../flow/recover.js";
import { mergeTails } from "../flow/tails.js";
import { bypassCulling } from "../graphics/culling.js";
import { Decoder, type ReadOutside } from "../isa/decode.js";
import { bit, type Instruction } from "../isa/instruction.js";
import { indexesVgprs, setsRounding } from "../isa/writes.js";
import type { AmdState } from "../state.js";
import { inferComputeState, inferStage, inferTarget, inferWaveSize } from "./infer.js";
import { refuseOtherStage } from "./other-stages.js";
import { inferSharedVgprs } from "./shared-vgprs.js";
import { userSgprs } from "./user-data.js";

/** A state in which what the lifter always needs has been given or inferred. */
export interface ResolvedState extends AmdState {
  stage: Stage;
  waveSize: 32 | 64;
}

/** A shader's code as a graph, with the state that it runs under. */
export interface Program {
  readonly state: ResolvedState;
  /** What the front end inferred, beyond the loader's own assumptions. */
  readonly assumptions: Assumption[];
  /** What its instructions ask of the host. The lifter fills it in. */
  readonly needs: NonNullable<Lifted["needs"]>;
  /** In reverse postorder. */
  readonly nodes: readonly FlowNode[];
  /** Each reachable instruction once, in the order of the code. */
  readonly instructions: readonly Instruction[];
  /** Their number, counting those of a callee once for each call. */
  readonly instructionCount: number;
  /** What was read of the state to find them. */
  readonly specialized: readonly ReadWord[];
  /** Whether any of them may change how floats are rounded. */
  readonly setsRounding: boolean;
  /** Whether any of them chooses a VGPR by M0. */
  readonly indexesRegisters: boolean;
}

/** Of PGM_RSRC2. The packet processor sets it for a kernel. */
const TRAP_PRESENT = 6;

export function readProgram(bytes: Uint8Array, entry: ShaderEntry<AmdState>): Program {
  const { offset, state: given } = entry;
  const assumptions: Assumption[] = [];
  const infer = <Value>(assumption: Assumption & { value: Value }): Value => {
    assumptions.push(assumption);
    return assumption.value;
  };
  let code = explore(bytes, offset, given);
  const target = given.target === undefined ? inferTarget(inOrder(code)) : undefined;
  if (target !== undefined) code = explore(bytes, offset, { ...given, target: infer(target) });

  const stage = given.stage ?? infer(inferStage(inOrder(code)));
  const waveSize = given.waveSize ?? infer(inferWaveSize(inOrder(code)));
  const space = new CodeSpace(code.decoder, given, waveSize);
  const flow = recoverFlow(code, offset, space, given, userSgprs(given, stage, code.instructions));

  const instructions = inOrder(code);
  const state: ResolvedState = withFields(given, { stage, waveSize });
  const shared = given.rsrc3 === undefined ? inferSharedVgprs(instructions, state) : undefined;
  if (shared !== undefined) state.rsrc3 = infer(shared);
  if (stage === "compute") {
    for (const assumption of inferComputeState(instructions, state)) {
      Object.assign(state, { [assumption.field]: infer(assumption) });
    }
  }
  let nodes = mergeTails(flow.entry);
  const bypass = stage === "vertex" ? bypassCulling(nodes) : undefined;
  if (bypass !== undefined) {
    assumptions.push(bypass);
    nodes = mergeTails(flow.entry);
  }
  const isStated = given.stage !== undefined && !entry.assumptions.some(({ field }) => field === "stage");
  if ((stage === "compute" || stage === "vertex") && !isStated) refuseOtherStage(nodes, state);
  return {
    state,
    assumptions,
    needs: {},
    nodes,
    instructions,
    instructionCount: flow.instructions,
    specialized: space.wordsBuiltIn(instructions),
    setsRounding: instructions.some(setsRounding),
    indexesRegisters: instructions.some(({ opcode }) => indexesVgprs(opcode)),
  };
}

function explore(bytes: Uint8Array, start: number, state: AmdState): CodeMap {
  const { target, codeAddress = 0, readMemory, kernel, rsrc2 = 0 } = state;
  const readOutside: ReadOutside = (offset) => readMemory?.((codeAddress + offset + ADDRESS_SPACE) % ADDRESS_SPACE, 4);
  const code = new CodeMap(new Decoder(bytes, target, readOutside), kernel !== undefined || bit(rsrc2, TRAP_PRESENT));
  code.explore(start);
  return code;
}

function inOrder(code: CodeMap): Instruction[] {
  const { instructions } = code;
  const isSorted = instructions.every((inst, index) => index === 0 || instructions[index - 1]!.offset < inst.offset);
  return isSorted ? instructions : instructions.toSorted((a, b) => a.offset - b.offset);
}
