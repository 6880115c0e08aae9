/** Recognises a file, by its content first and its name second, and takes the code out of its container. */
import { closest } from "fastest-levenshtein";
import { type ContainedEntry, type Container, singleProgram } from "../formats/container.js";
import { hintsFromName, isShadPs4Name, type NameHints } from "../formats/dump-names.js";
import { ElfFile, isAmdgpuElf, isElf } from "../formats/elf.js";
import { isHexText, readHexText } from "../formats/hex-text.js";
import { decodeText, headOfText } from "../formats/text.js";
import { readCodeObject } from "../guests/amd/containers/code-object.js";
import { isPs5Header, readPs5Shader } from "../guests/amd/containers/ps5.js";
import { guessIsa, hasGcnEncoding, hasPs4Trailer, type IsaEvidence } from "../guests/amd/containers/raw-code.js";
import { isSharpEmuListing, readSharpEmuListing } from "../guests/amd/containers/sharpemu.js";
import { isDksh, readDksh } from "../guests/maxwell/containers/dksh.js";
import type { LoadedShader, ShaderEntry } from "../guests/program.js";
import type { Assumption, Isa, MachineState } from "../guests/state.js";
import { isSpirvAssembly, isSpirvBinary } from "../spirv-binary/binary.js";
import { badInput, badUsage, pastLimit, unsupported } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";

export interface LoadOptions {
  /** What the user says of the shader. It overrides what the file says. */
  state?: MachineState;
  /** The `.header` file that goes with a PS5 `.code` file. */
  ps5Header?: Uint8Array;
}

/** `name` is the file's path, or empty: emulators put the stage in it. */
export function loadShader(bytes: Uint8Array, name = "", options: LoadOptions = {}): LoadedShader {
  const shader = recogniseShader(bytes, name, options);
  if (shader) return shader;
  if (bytes.length === 0) throw badInput("the file is empty", { offset: 0, advice: "Copy or dump it again." });
  if (isPs5Header(bytes)) {
    throw badInput("this is a PS5 shader header without its code", { advice: "Put its .code file beside it." });
  }
  const head = headOfText(bytes);
  if (head !== undefined && !isHexText(head)) {
    throw badInput(
      `this is text, but neither hex nor a SharpEmu listing: it starts ${JSON.stringify(head.slice(0, 30))}`,
      {
        advice: "Give machine code, as a binary file or as hex in UTF-8. Assembly must be assembled first.",
      },
    );
  }
  throw badInput("this is no known container, and holds neither RDNA2's s_endpgm nor Maxwell's EXIT", {
    advice: "If it is raw code, check that it is whole, and name its guest with --isa.",
  });
}

/** As `loadShader`, but a file that is no shader at all gives `undefined`. */
export function recogniseShader(bytes: Uint8Array, name: string, options: LoadOptions): LoadedShader | undefined {
  if (bytes.length > LIMITS.fileBytes) throw pastLimit(`the file exceeds ${LIMITS.fileBytes >> 20} MiB`);
  const given = withoutUndefined(options.state ?? {});
  const container = openContainer(bytes, options);
  if (!container) return undefined;
  const { format, code } = container;
  if (format === "spirv" || isSpirvBinary(code)) return { format: "spirv", isa: "spirv", code, entries: [] };

  const stated = container.entries[0]!.state.isa;
  if (stated && given.isa && stated !== given.isa) {
    throw badUsage(`the file holds ${stated} code, not ${given.isa}`, { advice: "Leave out the isa." });
  }
  const bare = format === "raw" || format === "hex-text";
  if (bare) refuseGcn(code, name, given.isa);
  const hints = bare || format === "sharpemu-listing" ? hintsFromName(name) : undefined;
  const evidence = stated || given.isa ? undefined : (guessIsa(code) ?? isaFromName(hints));
  const isa = stated ?? given.isa ?? evidence?.isa;
  if (!isa) return undefined;
  const guesses = [
    ...(evidence ? [{ field: "isa", value: isa, reason: evidence.reason }] : []),
    ...(hints?.state.isa === isa ? guessesFromName(hints) : []),
  ];
  return { format, isa, code, entries: container.entries.map((entry) => settleEntry(entry, guesses, given)) };
}

/** The entry of that name, or the only one. SPIR-V has none here: its front end chooses. */
export function selectEntry(shader: LoadedShader, name?: string): ShaderEntry {
  const { entries } = shader;
  const entry = name === undefined && entries.length === 1 ? entries[0] : entries.find((e) => e.name === name);
  if (entry) return entry;
  const names = entries.map((candidate) => candidate.name);
  const advice = `Choose one with --entry: ${names.join(", ")}.`;
  if (name === undefined) throw badUsage(`the file has ${names.length} entries`, { advice });
  throw badUsage(`the file has no entry "${name}"; the nearest is "${closest(name, names)}"`, { advice });
}

function openContainer(bytes: Uint8Array, { state, ps5Header }: LoadOptions): Container | undefined {
  if (isSpirvBinary(bytes)) return singleProgram("spirv", bytes);
  if (isAmdgpuElf(bytes)) return openElf(new ElfFile(bytes), state?.codeAddress);
  if (isDksh(bytes)) return readDksh(bytes);
  if (ps5Header) return readPs5Shader(ps5Header, bytes);
  if (isElf(bytes) || isPs5Header(bytes)) return undefined;
  const head = guessIsa(bytes) ? undefined : headOfText(bytes);
  if (head === undefined) return singleProgram("raw", bytes);
  if (isSpirvAssembly(bytes)) return singleProgram("spirv", bytes);
  if (isSharpEmuListing(head)) return readSharpEmuListing(decodeText(bytes));
  return isHexText(head) ? singleProgram("hex-text", codeFromHex(decodeText(bytes))) : undefined;
}

function openElf(elf: ElfFile, codeAddress: number | undefined): Container {
  const header = elf.sectionNamed(".shader_header");
  if (!header) return readCodeObject(elf, codeAddress);
  const text = elf.sectionNamed(".shader_text");
  if (!text) throw badInput("the PS5 package has a .shader_header section and no .shader_text");
  return readPs5Shader(elf.contents(header), elf.contents(text));
}

/** Groups of eight digits are words, unless only the other byte order makes a program of them. */
function codeFromHex(text: string): Uint8Array {
  const asWords = readHexText(text);
  if (guessIsa(asWords) || isSpirvBinary(asWords)) return asWords;
  const asBytes = readHexText(text, true);
  return guessIsa(asBytes) ? asBytes : asWords;
}

function refuseGcn(code: Uint8Array, name: string, isa: Isa | undefined): void {
  const advice = "wavelift reads RDNA2 (PS5) and Maxwell code, and would misread this.";
  if (hasPs4Trailer(code)) throw unsupported("this is GCN (PS4) code: it has the OrbShdr trailer", { advice });
  if (isa !== undefined) return;
  const guess = guessIsa(code)?.isa;
  const named = isShadPs4Name(name) && guess !== "maxwell";
  if (named || (guess === "rdna2" && hasGcnEncoding(code))) {
    throw unsupported(`this is GCN (PS4) code: ${named ? "it has a shadPS4 dump's name" : "it uses GCN's encodings"}`, {
      advice: `${advice} If it is RDNA2 after all, say --isa rdna2.`,
    });
  }
}

function isaFromName(hints: NameHints | undefined): IsaEvidence | undefined {
  return hints && { isa: hints.state.isa!, reason: nameReason(hints) };
}

function guessesFromName(hints: NameHints): Assumption[] {
  const { isa, ...fields } = withoutUndefined(hints.state);
  return Object.entries(fields).map(([field, value]) => ({ field, value, reason: nameReason(hints) }));
}

function nameReason(hints: NameHints): string {
  return `the file is named as ${hints.source} names its dumps`;
}

/** The user's word counts first, then the file's, then a guess. */
function settleEntry(entry: ContainedEntry, guesses: readonly Assumption[], given: MachineState): ShaderEntry {
  const stated = withoutUndefined(entry.state);
  const open = guesses.filter(({ field }) => !(field in stated));
  const state: MachineState = Object.assign(
    Object.fromEntries(open.map(({ field, value }) => [field, value])),
    stated,
    given,
  );
  checkSizes(state);
  const [ownBank, givenBank] = [stated.readConstantBank, given.readConstantBank];
  if (ownBank && givenBank) state.readConstantBank = (...where) => givenBank(...where) ?? ownBank(...where);
  const assumptions = [...open, ...(entry.guesses ?? [])].filter(({ field }) => !(field in given));
  return { name: entry.name, offset: entry.offset, state, assumptions };
}

/** State files are checked as they are read, but a container's fields and a program's own state are not. */
function checkSizes({ workgroupSize }: MachineState): void {
  if (!workgroupSize) return;
  const invocations = workgroupSize.reduce((product, length) => product * length);
  if (invocations < 2 ** 32 && workgroupSize.every((length) => Number.isInteger(length) && length > 0)) return;
  throw badInput(`a workgroup cannot be ${workgroupSize.join(" x ")} invocations`, {
    advice: 'Dump the shader again, or give "workgroupSize" in its state.',
  });
}

function withoutUndefined(state: MachineState): MachineState {
  const defined: Record<string, unknown> = {};
  for (const field in state) {
    const value = state[field as keyof MachineState];
    if (value !== undefined && Object.hasOwn(state, field)) defined[field] = value;
  }
  return defined;
}
