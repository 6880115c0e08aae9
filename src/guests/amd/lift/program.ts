import type { Assumption } from "../../../host/assumptions.js";
import type { ReadWord } from "../../../host/origins.js";
import { alignUp, bytesOf, concatBytes } from "../../../support/bytes.js";
import { badInput } from "../../../support/errors.js";
import { withFields } from "../../../support/lists.js";
import type { Lifted, ShaderEntry } from "../../guest.js";
import { ADDRESS_SPACE, type Stage } from "../../state.js";
import { CodeMap } from "../flow/code-map.js";
import { CodeSpace } from "../flow/code-space.js";
import type { FlowNode } from "../flow/graph.js";
import { type Flow, recoverFlow } from "../flow/recover.js";
import { mergeTails } from "../flow/tails.js";
import { branchRoundVectors, setsVectorSkip } from "../flow/vector-skips.js";
import { chipOf, type Generation, generationOf } from "../generation.js";
import { bypassCulling } from "../graphics/culling.js";
import { emptyFetch, fetchCallOf, inferVertexInputs, isInMemory, refuseLoneFetch } from "../graphics/fetch.js";
import { withTopology } from "../graphics/topology.js";
import { Decoder, type ReadOutside } from "../isa/decode.js";
import { S_ENDPGM } from "../isa/encodings.js";
import { bit, type Instruction } from "../isa/instruction.js";
import { indexesVgprs, setsRounding } from "../isa/writes.js";
import { markReleases } from "../memory/order.js";
import type { AmdState } from "../state.js";
import { inferComputeState, inferStage, inferTarget, inferWaveSize } from "./infer.js";
import { refuseEarlierHalf, refuseOtherStage } from "./other-stages.js";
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
  /** The call of a fetch shader for which the host's vertex inputs stand in. */
  readonly emptyFetchCall: Instruction | undefined;
}

/** Of PGM_RSRC2. The packet processor sets it for a kernel. */
const TRAP_PRESENT = 6;

export function readProgram(bytes: Uint8Array, entry: ShaderEntry<AmdState>): Program {
  const { offset } = entry;
  const generation = generationOf(entry.state);
  const given = generation.fixed ? withFixed(entry.state, generation) : entry.state;
  const assumptions: Assumption[] = [];
  const infer = <Value>(assumption: Assumption & { value: Value }): Value => {
    assumptions.push(assumption);
    return assumption.value;
  };
  let code = explore(bytes, offset, given);
  const target = given.target === undefined ? inferTarget(inOrder(code)) : undefined;
  if (target !== undefined) code = explore(bytes, offset, { ...given, target: infer(target) });

  const call = generation.fetchesVertices ? fetchCallOf(inOrder(code)) : undefined;
  if (call) code.explore(call.end, call);

  const stage = given.stage ?? infer(inferStage(inOrder(code)));
  if (stage === "vertex" && generation.fetchesVertices) refuseLoneFetch(inOrder(code));
  const lacksFetch =
    call && stage !== "compute" && stage !== "fragment" && !given.fetchShader && !isInMemory(call, given);
  const vertexInputs = lacksFetch ? infer(inferVertexInputs(inOrder(code), given)) : undefined;
  const fetch = lacksFetch ? emptyFetch(call) : given.fetchShader;
  if (call && fetch) {
    // It goes after the file, behind an end for any branch that leaves that.
    const end = alignUp(bytes.length, 4);
    const tail = bytesOf(Uint32Array.of(S_ENDPGM, ...fetch));
    code = explore(concatBytes([bytes, new Uint8Array(end - bytes.length), tail]), offset, given);
    code.linked.set(call.offset, end + 4);
  }
  const waveSize = given.waveSize ?? infer(inferWaveSize(inOrder(code)));
  const space = new CodeSpace(code.decoder, given, waveSize);
  const recover = (): Flow => recoverFlow(code, offset, space, given, userSgprs(given, stage, code.instructions));
  let flow = recover();
  if (code.instructions[0]!.isGfx7 && markReleases(inOrder(code))) {
    code.forgetBlocks();
    flow = recover();
  }

  const instructions = inOrder(code);
  const state: ResolvedState = withFields(given, { stage, waveSize });
  if (vertexInputs) state.vertexInputs = vertexInputs;
  if (given.primitiveType !== undefined) state.pipeline = withTopology(given);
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
  if (stage === "vertex" && generation.fetchesVertices) refuseEarlierHalf(instructions);
  if (instructions[0]!.isGfx7 && instructions.some(setsVectorSkip)) nodes = branchRoundVectors(nodes);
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
    emptyFetchCall: lacksFetch ? instructions.find((inst) => inst.offset === call.offset) : undefined,
  };
}

function withFixed(state: AmdState, { title, fixed }: Generation): AmdState {
  const wrong = state.ngg ? "ngg" : (state.waveSize ?? fixed!.waveSize) !== fixed!.waveSize ? "waveSize" : undefined;
  if (wrong) throw badInput(`${title} has no such \`${wrong}\``, { advice: "Check the state, and its `isa`." });
  return { ...state, waveSize: fixed!.waveSize };
}

function explore(bytes: Uint8Array, start: number, state: AmdState): CodeMap {
  const { codeAddress = 0, readMemory, kernel, rsrc2 = 0 } = state;
  const readOutside: ReadOutside = (offset) => readMemory?.((codeAddress + offset + ADDRESS_SPACE) % ADDRESS_SPACE, 4);
  const code = new CodeMap(
    new Decoder(bytes, chipOf(state), readOutside),
    kernel !== undefined || bit(rsrc2, TRAP_PRESENT),
  );
  code.explore(start);
  return code;
}

function inOrder(code: CodeMap): Instruction[] {
  const { instructions } = code;
  const isSorted = instructions.every((inst, index) => index === 0 || instructions[index - 1]!.offset < inst.offset);
  return isSorted ? instructions : instructions.toSorted((a, b) => a.offset - b.offset);
}
