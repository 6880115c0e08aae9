/** What GLSL's passes share while they work on one stage. */
import type { Compilation } from "../../driver/compilation.js";
import type { Reflection } from "../../host/reflection.js";
import type { Inst } from "../../ir/inst.js";
import type { Decorated, Global } from "../../ir/module.js";

export class GlslStage {
  /** That of the SPIR-V, from before any pass changes how the code reads. */
  reflection!: Reflection;
  /** What the file and the user call things, by their places in the guest's state. */
  readonly names: ReadonlyMap<string, string>;
  /** Those of the user's that go by the identifiers that things would get. */
  readonly renames: ReadonlyMap<string, string>;
  /** Where the guest has each resource. It is printed beside the declaration. */
  readonly notes = new Map<Decorated, string>();
  /** The instructions that a value has taken the place of, for their offsets. */
  readonly standsFor = new Map<Inst, Inst[]>();
  /** What values are to be called, if they get a name at all. */
  readonly suggestions = new Map<Inst, string>();
  /** The blocks whose members were made from the code's reads. */
  readonly fieldBlocks = new Set<Global>();

  constructor(readonly c: Compilation) {
    const users = Object.entries(c.options.names ?? {});
    this.renames = new Map(users.filter(([key]) => !/\W|^(in|out)put\d+$/.test(key)));
    this.names = new Map([...Object.entries(c.entry.names?.() ?? {}), ...users]);
  }

  /** Code objects come from languages that promise IEEE 754's results, and SPIR-V input says what it wants. */
  get isExact(): boolean {
    const { c } = this;
    return c.options.exact === true || !c.isMachineCode || c.entry.arguments !== undefined;
  }
}
