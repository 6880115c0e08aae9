/** The start of a draw program: a register for each of a reflection's origins. */
import { ADDRESS_SPACE } from "../../guests/state.js";
import { hex } from "../../support/bytes.js";
import { badInput } from "../../support/errors.js";
import { describeOrigin, guestAddress, type Origin, originOperands, placeOf } from "../origins.js";
import type { Assembler } from "./assembler.js";
import { HOST_VALUES, type Note, Op, type Peek } from "./program.js";
import { type Register, row, type Value } from "./value.js";

/** The most that one row reads. A native host has a buffer of this size. */
const RUN_WORDS = 256;

/** Words that one row can read together: where they come from, and the place of each there, in bytes. */
function runOf(origin: Origin): [source: string, place: number] | undefined {
  if (origin.op === "userData") return ["userData", 4 * origin.index];
  return origin.op === "load" ? [`${origin.low} ${origin.high}`, origin.offset] : undefined;
}

export class OriginRows {
  private readonly registers: Register[] = [];
  /** Those that an earlier row has shown not to be missing. */
  private readonly checked = new Set<number>();

  constructor(
    private readonly asm: Assembler,
    private readonly origins: readonly Origin[],
  ) {
    const places = new Map(origins.map((origin, index) => [`${runOf(origin)}`, index]));
    for (const [index, origin] of origins.entries()) {
      const run = runOf(origin);
      if (!run) this.registers[index] = asm.hold(this.valueOf(origin));
      else if (!this.registers[index]) this.readRun(index, (step) => places.get(`${[run[0], run[1] + 4 * step]}`));
    }
  }

  at(origin: number): Register {
    return this.registers[origin]!;
  }

  all(origins: readonly number[]): Register[] {
    return origins.map((origin) => this.at(origin));
  }

  /** `offset` bytes past a pointer. */
  address([low, high]: readonly [number, number], offset = 0): Value {
    return row(Op.address, this.at(low), this.at(high), (offset + ADDRESS_SPACE) % ADDRESS_SPACE);
  }

  chain(origin: number): string {
    return describeOrigin(this.origins, origin);
  }

  /** The draw fails where one is missing. */
  need(origins: readonly number[]): void {
    const fresh = origins.filter((origin) => !this.checked.has(origin) && this.origins[origin]!.op !== "constant");
    if (fresh.length > 0) this.asm.need(this.all(fresh), this.lack(fresh));
  }

  /** The note of a row that needs them. */
  lack(origins: readonly number[]): Note {
    for (const origin of origins) this.checked.add(origin);
    return {
      kind: "fault",
      text: "a word that the shader needs was not given, or lies outside guest memory",
      explain: (peek) => this.blame(origins.find((origin) => peek(this.at(origin)) === undefined)!, peek),
    };
  }

  private valueOf(origin: Origin): Value | number {
    switch (origin.op) {
      case "constant":
        return origin.value >>> 0;
      case "bank":
        return row(Op.bank, origin.offset, origin.bank);
      case "host": {
        const { name, half, otherwise } = placeOf(origin.word);
        const word = row(Op.host, HOST_VALUES.indexOf(name), half);
        return otherwise === undefined ? word : word.orElse(otherwise);
      }
      case "select":
        return this.at(origin.condition).choose(this.at(origin.a), this.at(origin.b));
      default:
        return row(Op[origin.op], ...this.all(originOperands(origin)));
    }
  }

  /** Reads a word together with its neighbours, as those of a descriptor, a table or code are. */
  private readRun(index: number, neighbour: (step: number) => number | undefined): void {
    const run = [index];
    for (const direction of [-1, 1]) {
      for (let step = direction; run.length < RUN_WORDS; step += direction) {
        const next = neighbour(step);
        if (next === undefined || this.registers[next]) break;
        run.splice(direction < 0 ? 0 : run.length, 0, next);
      }
    }
    const first = this.origins[run[0]!] as Origin & { op: "load" | "userData" };
    const start = first.op === "load" ? this.address([first.low, first.high], first.offset) : first.index;
    for (const [position, register] of this.asm.read(Op[first.op], run.length, start).entries()) {
      this.registers[run[position]!] = register;
    }
  }

  /** Blames the first link of the chain that has no value. */
  private blame(wanted: number, peek: Peek): Error {
    let link = wanted;
    for (let next: number | undefined = link; next !== undefined; ) {
      link = next;
      next = originOperands(this.origins[link]!).find((operand) => peek(this.at(operand)) === undefined);
    }
    const origin = this.origins[link]!;
    const needed = link === wanted ? this.chain(link) : `${this.chain(link)}, on the way to ${this.chain(wanted)},`;
    if (origin.op === "load") {
      return outsideMemory(
        needed,
        guestAddress(peek(this.at(origin.low))!, peek(this.at(origin.high))!, origin.offset),
      );
    }
    const field =
      origin.op === "host" ? origin.word.split(".")[0] : origin.op === "bank" ? "constantBuffers" : "userData";
    return badInput(`${needed} is needed but was not given`, { advice: `Supply it in \`${field}\`.` });
  }
}

export function outsideMemory(what: string, address: number): Error {
  return badInput(`${what} lies at ${hex(address)}, outside the given memory`, {
    advice: "Add the table to `memory`, or correct the pointer that leads to it.",
  });
}
