/** What the steps of linking share. */
import type { Assumption, AssumptionRow } from "../host/assumptions.js";
import { ASSUMED, assume } from "../host/assumptions.js";
import type { HostOptions } from "../host/options.js";
import type { DrawReflection } from "../host/reflection.js";
import { ExecutionMode } from "../spirv-binary/enums.js";
import { ASSEMBLIES, type Assembly, INPUT_MODES, OUTPUT_MODES } from "./primitives.js";
import type { HostStage } from "./stage.js";
import type { PipelineState } from "./state.js";

export class Pipeline {
  /** What the host must do differently from the guest. */
  readonly draw: DrawReflection = {};

  constructor(
    /** In the hardware's order. Linking changes them into the host's. */
    readonly stages: HostStage[],
    readonly state: PipelineState,
    /** Otherwise each stage keeps the guest's locations, for neighbours that are compiled apart, and none can be added. */
    readonly isLinked: boolean,
    readonly shared: { host: HostOptions; assumptions: Assumption[]; takenSlots: Set<string> },
  ) {}

  get features(): HostOptions["profile"]["features"] {
    return this.shared.host.profile.features;
  }

  /** The last stage before the rasteriser. */
  get last(): HostStage | undefined {
    return this.stages.findLast(({ stage }) => stage !== "fragment" && stage !== "tess-control" && stage !== "compute");
  }

  find(stage: HostStage["stage"]): HostStage | undefined {
    return this.stages.find((each) => each.stage === stage);
  }

  addAfter(before: HostStage, added: HostStage): HostStage {
    this.stages.splice(this.stages.indexOf(before) + 1, 0, added);
    return added;
  }

  assume<Value>(row: AssumptionRow, field: keyof PipelineState, value: Value, reason: string): Value {
    return assume(this.shared.assumptions, { ...row, field: `pipeline.${field}` }, value, reason);
  }

  /** How the primitives that reach a geometry stage are made, whether or not there is one. */
  get assembly(): Assembly {
    const evaluation = this.find("tess-evaluation");
    if (evaluation?.mode(ExecutionMode.PointMode) !== undefined) return ASSEMBLIES.points;
    if (evaluation) return ASSEMBLIES[evaluation.mode(ExecutionMode.Isolines) === undefined ? "triangles" : "lines"];
    const { topology } = this.state;
    if (topology && topology !== "patches") return ASSEMBLIES[topology];
    const geometry = this.find("geometry");
    const taken = Object.entries(INPUT_MODES).find(([, { mode }]) => geometry?.mode(mode) !== undefined)?.[0];
    const list = (taken ?? "triangles") as keyof typeof INPUT_MODES;
    return ASSEMBLIES[this.assume(ASSUMED.fixedFunction, "topology", list, "the output assembles the primitives")];
  }

  /** Whether points are known to be what is rasterised. */
  get drawsPoints(): boolean {
    const { last } = this;
    if (last?.stage === "geometry") return last.mode(OUTPUT_MODES.points.mode) !== undefined;
    if (last?.stage === "tess-evaluation") return last.mode(ExecutionMode.PointMode) !== undefined;
    return (this.draw.topology ?? this.state.topology) === "points";
  }
}
