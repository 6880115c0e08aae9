/** NVN's shaders. Each is a section of code and a control section, which says what the code is. */
import { ByteReader, hasSignature } from "../../../support/bytes.js";
import { badInput, NoShader, unsupported } from "../../../support/errors.js";
import type { InputFile } from "../../guest.js";
import { readHeader } from "../header.js";
import type { Collection, FoundShader } from "./collection.js";
import { conventionalNames, NVN } from "./conventions.js";
import { computeState, STAGE_OF_TYPE } from "./dksh.js";

export const CODE_SIGNATURE = "\x78\x56\x34\x12";
export const CONTROL_SIGNATURE = "\x34\x12\x76\x98";
const GRAPHICS_START = 0x30;
/** As much of a control section as is read. */
const CONTROL_BYTES = 0x768;

const Control = {
  version: 0x04,
  programBytes: 0x6f8,
  literalBytes: 0x6fc,
  literals: 0x700,
  codeBytes: 0x704,
  program: 0x708,
  stage: 0x714,
  earlyTests: 0x718,
  postDepthCoverage: 0x719,
  compute: 0x748,
} as const;

export function readNvnShader(codeBytes: Uint8Array, controlBytes: Uint8Array): FoundShader {
  const code = new ByteReader(codeBytes, "the NVN code");
  const control = new ByteReader(controlBytes, "the NVN control section");
  if (!hasSignature(controlBytes, CONTROL_SIGNATURE)) throw badInput("the NVN control section lacks its magic number");
  const version = `${control.u32(Control.version)}.${control.u32(Control.version + 4)}`;
  if (!version.startsWith("1.")) throw unsupported(`the NVN control section has the unknown version ${version}`);
  const stage = STAGE_OF_TYPE[control.u32(Control.stage)];
  if (!stage) throw badInput(`the NVN control section of version ${version} names no stage`, { offset: Control.stage });
  const state: FoundShader["state"] = { stage, header: stage !== "compute", textureBank: NVN.textureBank };
  const literalBytes = control.u32(Control.literalBytes);
  if (literalBytes > 0) state.literals = code.slice(control.u32(Control.literals), literalBytes);
  if (stage === "compute") Object.assign(state, computeState(control, Control.compute));
  if (stage === "fragment") {
    state.earlyFragmentTests = control.u8(Control.earlyTests) !== 0;
    state.postDepthCoverage = control.u8(Control.postDepthCoverage) !== 0;
  }
  return { code: code.slice(control.u32(Control.program), control.u32(Control.programBytes)), state };
}

function add(found: Collection, prefix: string, shader: FoundShader): void {
  const { stage } = shader.state;
  found.add(shader, { name: prefix + stage }, () => conventionalNames(NVN, stage));
}

/** Four offsets: the controls of a fragment and a vertex shader, and then their code. */
export function isPack(bytes: Uint8Array): boolean {
  if (bytes.length < 16 || !hasSignature(bytes, "\x10\0\0\0")) return false;
  const file = new ByteReader(bytes, "the pack");
  const leadsTo = (signature: string, index: number): boolean => hasSignature(bytes, signature, file.u32(4 * index));
  return [CONTROL_SIGNATURE, CONTROL_SIGNATURE, CODE_SIGNATURE, CODE_SIGNATURE].some(leadsTo);
}

export function readPack(bytes: Uint8Array, prefix: string, found: Collection): void {
  const file = new ByteReader(bytes, "the pack");
  const section = (index: number): Uint8Array => bytes.subarray(file.u32(4 * index));
  for (const [index, stage] of ["fragment", "vertex"].entries())
    found.attempt(prefix + stage, () => add(found, prefix, readNvnShader(section(2 + index), section(index))));
}

/** The code and then the control, each after its size. */
export function isEpicsh(bytes: Uint8Array): boolean {
  return hasSignature(bytes, `\0\0\0\0${CODE_SIGNATURE}`, 4);
}

export function readEpicsh(bytes: Uint8Array, prefix: string, found: Collection): void {
  const file = new ByteReader(bytes, "the epicsh file");
  const size = file.i64(0);
  add(found, prefix, readNvnShader(file.slice(8, size), file.slice(16 + size, file.i64(8 + size))));
}

/** `folder` is where the code lies: on a disk, or in an archive. */
export function readCode(
  bytes: Uint8Array,
  prefix: string,
  found: Collection,
  { header, folder }: Pick<InputFile, "header" | "folder">,
): void {
  const control = header ?? (folder && findControl(bytes, folder));
  add(found, prefix, control ? readNvnShader(bytes, control) : withoutControl(bytes));
}

/** Nothing then says where its literals are, so the host binds them. */
function withoutControl(bytes: Uint8Array): FoundShader {
  const code = bytes.subarray(GRAPHICS_START);
  const stage = readHeader(code)?.stage;
  if (stage) return { code, state: { stage, header: true, textureBank: NVN.textureBank } };
  throw badInput("this NVN code has no program header, so only its control section can say where it starts", {
    advice: "Put the control file in the same folder.",
  });
}

export function loneControl(): NoShader {
  return new NoShader("this is an NVN control section, which has no code", {
    advice: "Give the file of code that lies beside it.",
  });
}

/** The two files have no fixed names. Where several controls fit and disagree, the name that is most alike decides. */
function findControl(code: Uint8Array, folder: NonNullable<InputFile["folder"]>): Uint8Array | undefined {
  const fitting = folder.heads(CONTROL_SIGNATURE, CONTROL_BYTES).filter(([, control]) => fits(code, control));
  const words = (name: string): string[] => name.toLowerCase().match(/[a-z]+|\d+/g) ?? [];
  const own = words(folder.ownName);
  const likeness = fitting.map(([name]) => words(name).filter((word) => own.includes(word)).length);
  const most = likeness.reduce((a, b) => Math.max(a, b), 0);
  const best = fitting.filter((_, index) => likeness[index] === most);
  if (new Set(best.map(([, control]) => control.subarray(Control.programBytes).join())).size <= 1)
    return best[0] && folder.read(best[0][0]);
  throw badInput(`the control files ${best[0]![0]} and ${best[1]![0]} both fit this NVN code, and they differ`, {
    advice: "Give the code and its control the same name, with different endings.",
  });
}

function fits(code: Uint8Array, controlBytes: Uint8Array): boolean {
  if (controlBytes.length < CONTROL_BYTES) return false;
  const control = new ByteReader(controlBytes, "the NVN control section");
  const [start, literals] = [control.u32(Control.program), control.u32(Control.literals)];
  const end = start + control.u32(Control.programBytes);
  const literalBytes = control.u32(Control.literalBytes);
  const used = literalBytes > 0 ? literals + literalBytes : end;
  const isPadding = (from: number, to: number): boolean => code.subarray(from, to).every((byte) => byte === 0);
  return (
    used <= code.length &&
    STAGE_OF_TYPE[control.u32(Control.stage)] === (readHeader(code.subarray(start))?.stage ?? "compute") &&
    !isPadding(end - 32, end) &&
    isPadding(used, code.length) &&
    (literalBytes === 0 || isPadding(end, literals))
  );
}
