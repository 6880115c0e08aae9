import { selectEntry } from "../../driver/entries.js";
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
import { describeAssumption, jsonText, print } from "../terminal.js";

interface EntryFacts {
  name: string;
  stage?: Stage;
  offset?: number;
  instructions?: number;
  /** With what was inferred, as a state file would have it. */
  state?: Record<string, unknown>;
  arguments?: KernelArgument[];
  assumptions: Assumption[];
  /** Why it cannot be compiled. */
  unsupported?: Failure;
}

interface Inspection {
  version: 1;
  format: string;
  isa: string;
  codeBytes: number;
  entries: EntryFacts[];
}

export function inspectCommand(input: string, flags: InputFlags & { json?: boolean }): void {
  const shader = loadInput(input, flags);
  const { format, isa, code } = shader;
  const entries = blaming(input, () => entriesOf(shader, flags.entry));
  const inspection: Inspection = { version: 1, format, isa, codeBytes: code.length, entries };
  print(flags.json ? jsonText(inspection) : `${describe(inspection).map(printable).join("\n")}\n`);
}

function entriesOf(shader: LoadedShader, name: string | undefined): EntryFacts[] {
  if (shader.entries.length > 0) {
    return (name === undefined ? shader.entries : [selectEntry(shader, name)]).map((entry) =>
      guestFacts(shader, entry),
    );
  }
  return runPasses(shader, { entry: name }, "lift").module.entryPoints.map((entry) => {
    const { state, instructions } = runPasses(shader, { entry: entry.name }, "lift").lifted;
    return { name: entry.name, stage: state.stage, instructions, assumptions: [] };
  });
}

function guestFacts(shader: LoadedShader, entry: ShaderEntry): EntryFacts {
  const facts = (state: CommonState, assumptions: Assumption[]): EntryFacts => ({
    name: entry.name,
    stage: state.stage,
    offset: entry.offset,
    state: asStateFile(state),
    arguments: entry.arguments,
    assumptions,
  });
  try {
    const { state, assumptions, lifted } = runPasses(shader, { entry: entry.name }, "lift");
    return { ...facts(state, assumptions), instructions: lifted.instructions };
  } catch (error) {
    if (!(error instanceof WaveliftError) || error.kind !== "unsupported") throw error;
    return { ...facts(entry.state, entry.assumptions), unsupported: failureOf(error) };
  }
}

/** Registers and addresses read best in hex. */
function asStateFile(state: CommonState): Record<string, unknown> {
  const { shape } = stateSchema();
  const inHex = (value: unknown): unknown => (Array.isArray(value) ? value.map(inHex) : hex(value as number));
  const known = Object.entries(state).filter(([name, value]) => value !== undefined && name in shape);
  return Object.fromEntries(known.map(([name, value]) => [name, holdsBits(shape[name]!) ? inHex(value) : value]));
}

function describe({ format, isa, codeBytes, entries }: Inspection): string[] {
  const head = `${format}, ${isa}, ${codeBytes} bytes of code, ${entries.length} ${entries.length === 1 ? "entry" : "entries"}`;
  return [head, ...entries.flatMap((entry) => ["", entry.name, ...describeEntry(entry).map((line) => `  ${line}`)])];
}

function describeEntry({
  stage,
  offset,
  instructions,
  state,
  arguments: parameters = [],
  assumptions,
  unsupported,
}: EntryFacts): string[] {
  const fields = Object.entries({
    stage,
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
    ...assumptions.map(describeAssumption),
    ...(unsupported ? `unsupported: ${describeFailure(unsupported)}`.split("\n") : []),
  ];
}
