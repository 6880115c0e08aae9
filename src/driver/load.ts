/** Recognises a file, by its content first and its name second, and takes the code out of its container. */

import type { DumpName } from "../formats/dump-names.js";
import { matchDumpName } from "../formats/dump-names.js";
import { isHexText, readHexText, typoInHex } from "../formats/hex-text.js";
import { conform } from "../formats/json.js";
import { isListing, readListing } from "../formats/listing.js";
import { Allowance, unpacked } from "../formats/packed.js";
import { decodeText } from "../formats/text.js";
import type { Container, Folder, Guest, InputFile, LoadedShader } from "../guests/guest.js";
import { singleProgram } from "../guests/guest.js";
import type { Isa, MachineState } from "../guests/index.js";
import { GUESTS, guestNamed } from "../guests/index.js";
import type { CommonState } from "../guests/state.js";
import { STAGES } from "../guests/state.js";
import type { Assumption } from "../host/assumptions.js";
import { ASSUMED, assumption } from "../host/assumptions.js";
import { isSpirvBinary } from "../spirv-binary/binary.js";
import { hasSignature, isElf, wordsOf } from "../support/bytes.js";
import { badUsage, NoShader, pastLimit } from "../support/errors.js";
import { LIMITS } from "../support/limits.js";
import { withFields } from "../support/lists.js";
import { settleEntry, withoutUndefined } from "./entries.js";
import { stateSchema } from "./state-schema.js";

export interface LoadOptions {
  /** What the user says of the shader. It overrides what the file says. */
  state?: MachineState;
  /** The file that lies beside the code: a PS5 shader's header, or a PS4 shader's fetch shader. */
  ps5Header?: Uint8Array;
  /** The only entry that will be used. */
  entry?: string;
  /** Where to look for the other files that it needs. */
  folder?: Folder;
}

/** As much as it takes to tell what kind of text a file is. */
const HEAD_BYTES = 8192;

/** `name` is the file's path, or empty: emulators put the stage in it. Throws `NoShader` for any other kind of file. */
export function loadShader(bytes: Uint8Array, name = "", options: LoadOptions = {}): LoadedShader<MachineState> {
  const allowance = new Allowance(checkSize(bytes).length);
  const given = withNames(withoutUndefined(options.state ?? {}));
  const dump = dumpNameOf(name);
  const file = new Input(
    checkSize(unpacked(bytes, allowance), "unpacked, the file"),
    options.ps5Header,
    given,
    options.folder,
    allowance,
    options.entry,
  );
  const { guest, container, guesses } = openContainer(file) ?? openBare(file, dump);
  const { format, code } = container;
  if (given.isa && container.entries.length > 0 && guest.name !== given.isa) {
    throw badUsage(`the file holds ${guest.name} code, not ${given.isa}`, { advice: "Leave out the isa." });
  }
  if (container.isDump && dump?.guest === guest) {
    for (const [field, value] of Object.entries(withoutUndefined(dump.state))) {
      guesses.push(assumption({ ...ASSUMED.fileName, field }, value, dump.reason));
    }
  }
  const entries = container.entries.map((entry) => settleEntry(entry, guesses, given));
  for (const { state } of entries) state.isa = guest.name as Isa;
  return { format, guest, isa: guest.name, code, entries };
}

/** The most bytes that a file with this start may have. */
export function sizeLimitOf(head: Uint8Array): number {
  const isArchive = GUESTS.some(({ archives }) => archives?.some((signature) => hasSignature(head, signature)));
  return isArchive ? LIMITS.archiveBytes : LIMITS.fileBytes;
}

function checkSize(bytes: Uint8Array, what = "the file"): Uint8Array {
  if (bytes.length <= LIMITS.fileBytes || bytes.length <= sizeLimitOf(bytes)) return bytes;
  throw pastLimit(`${what} exceeds ${sizeLimitOf(bytes) >> 20} MiB`);
}

/** A program's own state has not been through the schema, and may spell these as people do. */
function withNames(state: MachineState): MachineState {
  const { isa, stage } = state;
  if ((isa === undefined || guestNamed(isa)) && (stage === undefined || STAGES.includes(stage))) return state;
  return { ...state, ...withoutUndefined(conform(stateSchema(), { isa, stage }, "the state")) };
}

class Input implements InputFile {
  private text: string | undefined;
  /** Known once `head` is. */
  ender: Guest | undefined;

  constructor(
    readonly bytes: Uint8Array,
    readonly header: Uint8Array | undefined,
    readonly state: CommonState,
    readonly folder: Folder | undefined,
    readonly allowance: Allowance,
    readonly entry?: string,
  ) {}

  get head(): string {
    if (this.text === undefined) this.ender = guestByEnd(this.bytes);
    this.text ??= this.ender ? "" : decodeText(this.bytes.subarray(0, HEAD_BYTES));
    return this.text;
  }
}

interface Opened {
  guest: Guest;
  container: Container;
  guesses: Assumption[];
}

function openContainer(file: InputFile): Opened | undefined {
  for (const guest of GUESTS) {
    for (const open of guest.containers) {
      const container = open(file);
      if (container) return { guest, container, guesses: [] };
    }
  }
  return undefined;
}

function openBare({ bytes, head, ender, state, allowance }: Input, dump: NamedDump | undefined): Opened {
  const isHex = head !== "" && isHexText(head);
  const listing = head !== "" && !isHex && isListing(head) ? readListing(decodeText(bytes)) : undefined;
  const code = isHex ? codeFromHex(decodeText(bytes)) : (listing?.code ?? bytes);
  const inHex = isHex ? openContainer(new Input(code, undefined, state, undefined, allowance)) : undefined;
  if (inHex) return inHex;
  // A program for the processor may hold any word, and text that was read as code might even compile.
  if (isElf(code) || (code === bytes && isText(head))) throw noShader(bytes, head);
  const byEnd = state.isa ? undefined : (ender ?? guestByEnd(code));
  const container = withFields(singleProgram(isHex ? "hex-text" : listing ? "listing" : "raw", code, {}), {
    isDump: true,
  });
  if (listing?.entries.length) container.entries = listing.entries.map((entry) => ({ ...entry, state: {} }));
  const stated = guestNamed(state.isa);
  if (stated) return { guest: stated, container, guesses: [] };
  const named = dump && { isa: dump.guest.name, reason: dump.reason };
  const found = byEnd
    ? (byEnd.bareCode!.tellApart?.(code, { named, state }) ?? {
        isa: byEnd.name,
        reason: `the code holds ${byEnd.bareCode!.end}`,
      })
    : named;
  if (!found) throw noShader(bytes, "");
  return { guest: guestNamed(found.isa)!, container, guesses: [assumption(ASSUMED.isa, found.isa, found.reason)] };
}

/** The first end of a program decides, since any data may follow it. */
function guestByEnd(code: Uint8Array): Guest | undefined {
  let words = wordsOf(code);
  let found: Guest | undefined;
  for (const guest of GUESTS) {
    const end = guest.bareCode?.findEnd(words) ?? -1;
    if (end >= 0) [found, words] = [guest, words.subarray(0, end)];
  }
  return found;
}

/** Groups of eight digits are words, unless only the other byte order makes a program of them. */
function codeFromHex(text: string): Uint8Array {
  const asWords = readHexText(text);
  if (guestByEnd(asWords) || isSpirvBinary(asWords)) return asWords;
  const asBytes = readHexText(text, true);
  return guestByEnd(asBytes) ? asBytes : asWords;
}

interface NamedDump extends DumpName<CommonState> {
  guest: Guest;
  reason: string;
}

/** All that a file's name tells the loader. */
export function dumpNameOf(name: string): NamedDump | undefined {
  if (name === "") return undefined;
  for (const guest of GUESTS) {
    const dump = matchDumpName(name, guest.bareCode?.dumpNames ?? []);
    if (dump) return { ...dump, guest, reason: `the file is named as ${dump.source} names its dumps` };
  }
  return undefined;
}

/** Machine code does not decode. The last character may only be cut short. */
function isText(head: string): boolean {
  return /\w/.test(head) && !head.slice(0, -1).includes("\ufffd");
}

function noShader(bytes: Uint8Array, head: string): NoShader {
  if (bytes.length === 0) return new NoShader("the file is empty", { offset: 0, advice: "Copy or dump it again." });
  if (isText(head)) {
    const typo = typoInHex(head);
    if (typo) return new NoShader(typo, { advice: "Mend that word, or copy the hex again." });
    return new NoShader(
      `this is text, but neither hex nor a listing with encodings: it starts ${JSON.stringify(head.slice(0, 30))}`,
      {
        advice: "Give machine code, as a binary file or as hex in UTF-8. Assembly must be assembled first.",
      },
    );
  }
  const ends = new Set(GUESTS.flatMap(({ bareCode }) => bareCode?.end ?? []));
  return new NoShader(`this is no known container, and holds neither ${[...ends].join(" nor ")}`, {
    advice: "If it is raw code, check that it is whole, and name its guest with --isa.",
  });
}
