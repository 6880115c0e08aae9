/** A module: functions, and everything that SPIR-V declares outside them. */
import type { Value } from "./bits.js";
import type { Func } from "./func.js";
import type { SourceLine, SpirvSource } from "./source.js";
import { pointerType, type Type } from "./types.js";

/** An operand outside a function: a literal word, or a reference. */
export type Operand = number | Type | Global | Func;

/** A decoration or an execution mode, with its operands. */
export interface Annotation {
  readonly kind: number;
  readonly operands: readonly Operand[];
  /** The instruction that declares it, where that is one of the forms for ids or strings. */
  readonly opcode?: number;
}

export interface Decorated {
  name: string | null;
  decorations: Annotation[];
}

/** The first operand of a decoration or mode, 0 where it has none, and undefined where it is absent. */
export function annotationValue(annotations: readonly Annotation[], kind: number): number | undefined {
  for (const each of annotations) if (each.kind === kind) return (each.operands[0] as number | undefined) ?? 0;
  return undefined;
}

export function annotation(kind: number, ...operands: Operand[]): Annotation {
  return { kind, operands };
}

/** A module-level value. Functions reach it through `Func.global`. */
export class Global implements Decorated {
  name: string | null = null;
  decorations: Annotation[] = [];
  /** A variable's first value. */
  initializer: Global | null = null;
  /** A constant's value, or a specialisation constant's default. */
  value: Value | null = null;
  /** The SPIR-V instruction of an opaque declaration, such as a specialisation constant or debug information. */
  opcode = 0;
  operands: Operand[] = [];

  /** A variable's `type` is the pointer to it. */
  constructor(
    readonly kind: "variable" | "constant" | "opaque",
    public type: Type,
  ) {}
}

export interface EntryPoint {
  name: string;
  /** SPIR-V's execution model. */
  model: number;
  func: Func;
  modes: Annotation[];
  /** Variables that belong to its interface even where no instruction uses them. */
  interface: Global[];
}

export class Module {
  functions: Func[] = [];
  globals: Global[] = [];
  entryPoints: EntryPoint[] = [];
  /** Capabilities and extensions beyond those that a back end can tell from the instructions. */
  capabilities = new Set<number>();
  extensions = new Set<string>();
  /** Lanes in the guest's wave; 0 for SPIR-V input. */
  waveSize = 0;
  /** The guest's shared memory for a workgroup, and its scratch memory for a lane. */
  sharedBytes = 0;
  scratchBytes = 0;
  /** Set for SPIR-V input, whose capabilities and extensions are taken as they stand: a pass adds what it needs. */
  source: SpirvSource | null = null;
  /** Source lines, by `Inst.offset` or by declaration. */
  lines = new Map<number | Func | Global, SourceLine>();

  addVariable(storage: number, pointee: Type, name: string | null, decorations: Annotation[] = []): Global {
    const variable = new Global("variable", pointerType(storage, pointee));
    variable.name = name;
    variable.decorations = decorations;
    this.globals.push(variable);
    return variable;
  }

  addConstant(type: Type, value: Value): Global {
    const constant = new Global("constant", type);
    constant.value = value;
    this.globals.push(constant);
    return constant;
  }
}
