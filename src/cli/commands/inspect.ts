import { hashOf, selectEntries, selectEntry } from "../../driver/entries.js";
import { runPasses } from "../../driver/index.js";
import { stateSchema } from "../../driver/state-schema.js";
import { holdsBits } from "../../formats/fields.js";
import type { LoadedShader, ShaderEntry } from "../../guests/guest.js";
import type { CommonState, KernelArgument, Stage } from "../../guests/state.js";
import type { Assumption } from "../../host/assumptions.js";
import { hex } from "../../support/bytes.js";
import { blaming, WaveliftError } from "../../support/errors.js";
import { describeFailure, type Failure, failureOf, printable } from "../failure.js";
import type { InputFlags } from "../flags.js";
import { loadInput } from "../input.js";
import { columns, describeAssumption, jsonText, print } from "../terminal.js";

interface EntryFacts {
  name: string;
  stage?: Stage;
  /** What a replacement of it is named by. */
  hash?: string;
  /** Every name that an archive has for it, with the options of that program. */
  uses?: { name: string; options?: Record<string, string> }[];
  offset?: number;
  instructions?: number;
  /** With what was inferred, as a state file would have it. */
  state?: Record<string, unknown>;
  arguments?: KernelArgument[];
  assumptions: Assumption[];
  /** Why it cannot be compiled. */
  unsupported?: Failure;
  damaged?: Failure;
}

interface Inspection {
  version: 1;
  format: string;
  isa: string;
  codeBytes: number;
  entries: EntryFacts[];
}

/** More members of an archive than this are only listed, and their code is not looked into. */
const MOST_DESCRIBED = 8;

export function inspectCommand(input: string, flags: InputFlags & { json?: boolean }): void {
  const shader = loadInput(input, flags);
  const { format, isa, code } = shader;
  const entries = blaming(input, () => entriesOf(shader, flags.entry));
  const inspection: Inspection = { version: 1, format, isa, codeBytes: code.length, entries };
  const isList = entries.length > MOST_DESCRIBED && shader.entries[0]?.member !== undefined;
  print(flags.json ? jsonText(inspection) : `${describe(inspection, isList).map(printable).join("\n")}\n`);
}

function entriesOf(shader: LoadedShader, name: string | undefined): EntryFacts[] {
  if (shader.entries.length > 0) {
    const entries = selectEntries(shader, name);
    return entries.map((entry) =>
      guestFacts(shader, entry, entries.length > MOST_DESCRIBED && entry.member !== undefined),
    );
  }
  return runPasses(shader, { entry: name }, "lift").module.entryPoints.map((entry) => {
    const { state, instructions } = runPasses(shader, { entry: entry.name }, "lift").lifted;
    return {
      name: entry.name,
      stage: state.stage,
      hash: hashOf(shader, selectEntry(shader)),
      instructions,
      assumptions: [],
    };
  });
}

function guestFacts(shader: LoadedShader, entry: ShaderEntry, isListed: boolean): EntryFacts {
  const uses = entry.member?.uses ?? [];
  const hasUses = uses.length > 1 || uses[0]?.options !== undefined;
  const facts = (state: CommonState, assumptions: Assumption[]): EntryFacts => ({
    name: entry.name,
    stage: state.stage,
    hash: hashOf(shader, entry) || undefined,
    uses: hasUses
      ? uses.map(({ name, options }) => ({ name, options: isListed ? undefined : options?.() }))
      : undefined,
    offset: entry.offset,
    state: asStateFile(state),
    arguments: entry.arguments,
    assumptions,
  });
  const failing = (error: WaveliftError): EntryFacts => ({
    ...facts(entry.state, entry.assumptions),
    [error.kind === "unsupported" ? "unsupported" : "damaged"]: failureOf(error),
  });
  if (entry.error) return failing(entry.error);
  if (isListed) return facts(entry.state, entry.assumptions);
  try {
    const { state, assumptions, lifted } = runPasses(shader, { entry: entry.name }, "lift");
    return { ...facts(state, assumptions), instructions: lifted.instructions };
  } catch (error) {
    if (!(error instanceof WaveliftError) || error.kind === "bug") throw error;
    if (error.kind !== "unsupported" && (!entry.member || shader.entries.length === 1)) throw error;
    return failing(error);
  }
}

let shape: ReturnType<typeof stateSchema>["shape"];

/** Registers and addresses read best in hex. */
function asStateFile(state: CommonState): Record<string, unknown> {
  shape ??= stateSchema().shape;
  const inHex = (value: unknown): unknown => (Array.isArray(value) ? value.map(inHex) : hex(value as number));
  const known = Object.entries(state).filter(([name, value]) => value !== undefined && name in shape);
  return Object.fromEntries(known.map(([name, value]) => [name, holdsBits(shape[name]!) ? inHex(value) : value]));
}

function describe({ format, isa, codeBytes, entries }: Inspection, isList: boolean): string[] {
  const head = `${format}, ${isa}, ${codeBytes} bytes of code, ${entries.length} ${entries.length === 1 ? "entry" : "entries"}`;
  if (isList)
    return [
      head,
      "",
      ...columns(entries.map(listEntry), 4).map((line) => line.trimEnd()),
      "",
      "--entry NAME tells more of one.",
    ];
  return [head, ...entries.flatMap((entry) => ["", entry.name, ...describeEntry(entry).map((line) => `  ${line}`)])];
}

function listEntry({ name, stage, hash = "", uses = [], unsupported, damaged }: EntryFacts): string[] {
  return [name, stage ?? "", hash, (unsupported ?? damaged)?.message ?? (uses.length > 1 ? `${uses.length} uses` : "")];
}

function describeEntry({
  stage,
  hash,
  uses = [],
  damaged,
  offset,
  instructions,
  state,
  arguments: parameters = [],
  assumptions,
  unsupported,
}: EntryFacts): string[] {
  const fields = Object.entries({
    stage,
    hash,
    offset: offset === undefined ? undefined : hex(offset),
    instructions,
    ...state,
  });
  return [
    ...fields.flatMap(([name, value]) =>
      value === undefined ? [] : `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
    ),
    ...parameters.map(
      ({ kind, size, typeName, name }, i) =>
        `args[${i}]: ${[typeName, name, `(${kind}, ${size} bytes)`].filter(Boolean).join(" ")}`,
    ),
    ...uses.map(({ name, options = {} }) => {
      const choices = Object.entries(options).map((option) => option.join("="));
      return `used as: ${[name, ...choices].join(",")}`;
    }),
    ...assumptions.map(describeAssumption),
    ...(unsupported ? `unsupported: ${describeFailure(unsupported)}`.split("\n") : []),
    ...(damaged ? `damaged: ${describeFailure(damaged)}`.split("\n") : []),
  ];
}
