/** PAL's pipelines. Version 2 of the metadata lists registers by number; version 3 names their fields. */

import type { AmdState } from "../state.js";
import type { NamedFields, PipelineMetadata, StageMetadata } from "./code-object-metadata.js";
import { Context, type HardwareStage, RSRC1, Sh, stateFromRegisters } from "./registers.js";

/** PAL numbers registers across all banks. */
const SH_BASE = 0x2c00;
const CONTEXT_BASE = 0xa000;

/** The first bit of each field that bears on a result. */
type Layout = Readonly<Record<string, number>>;

const numbered = (count: number, name: (index: number) => string, first: number, width = 1): Layout =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [name(index), first + width * index]));

const PIXEL_INPUTS =
  `persp_sample persp_center persp_centroid persp_pull_model linear_sample linear_center linear_centroid
  line_stipple_tex pos_x_float pos_y_float pos_z_float pos_w_float front_face ancillary sample_coverage pos_fixed_pt`.split(
    /\s+/,
  );
const INPUT_LAYOUT = numbered(16, (index) => `${PIXEL_INPUTS[index]}_ena`, 0);

const GRAPHICS_REGISTERS: Readonly<Record<string, readonly [register: number, layout: Layout]>> = {
  spi_ps_input_ena: [Context.psInputEna, INPUT_LAYOUT],
  spi_ps_input_addr: [Context.psInputAddr, INPUT_LAYOUT],
  spi_ps_in_control: [Context.psInControl, { num_interps: 0, ps_w32_en: 15 }],
  spi_baryc_cntl: [Context.barycCntl, { pos_float_location: 16, pos_float_ulc: 20, front_face_all_bits: 24 }],
  spi_shader_z_format: [Context.depthExportFormat, {}],
  spi_shader_col_format: [Context.colorExportFormat, numbered(8, (index) => `col_${index}_export_format`, 0, 4)],
  cb_shader_mask: [Context.cbShaderMask, numbered(8, (index) => `output${index}_enable`, 0, 4)],
  db_shader_control: [
    Context.dbShaderControl,
    {
      z_export_enable: 0,
      stencil_test_val_export_enable: 1,
      stencil_op_val_export_enable: 2,
      kill_enable: 6,
      coverage_to_mask_enable: 7,
      mask_export_enable: 8,
      depth_before_shader: 12,
      pre_shader_depth_coverage_enable: 23,
    },
  ],
  pa_cl_vs_out_cntl: [
    Context.vsOutCntl,
    {
      ...numbered(8, (index) => `clip_dist_ena_${index}`, 0),
      ...numbered(8, (index) => `cull_dist_ena_${index}`, 8),
      use_vtx_point_size: 16,
      use_vtx_render_target_indx: 18,
      use_vtx_viewport_indx: 19,
      use_vtx_kill_flag: 20,
      vs_out_misc_vec_ena: 21,
      vs_out_cc_dist0_vec_ena: 22,
      vs_out_cc_dist1_vec_ena: 23,
    },
  ],
  vgt_shader_stages_en: [
    Context.shaderStages,
    { es_stage_en: 3, gs_stage_en: 5, vs_stage_en: 6, gs_fast_launch: 19, hs_w32_en: 21, gs_w32_en: 22, vs_w32_en: 23 },
  ],
};

const INPUT_CONTROL: Layout = { offset: 0, default_val: 8, flat_shade: 10, pt_sprite_tex: 17 };
const STREAM_OUT: Layout = { ...numbered(4, (index) => `vs_so_base${index}_en`, 8), vs_so_en: 12 };
const SYSTEM_REGISTERS: Layout = { tgid_x_en: 7, tgid_y_en: 8, tgid_z_en: 9, tg_size_en: 10, tidig_comp_cnt: 11 };

export function palStageState(pipeline: PipelineMetadata, stage: HardwareStage, fields: StageMetadata): AmdState {
  const registers = new Map(Object.entries(pipeline[".registers"] ?? {}).map(([key, value]) => [Number(key), value]));
  const named = [
    ...stageRegisters(pipeline, stage, fields),
    ...graphicsRegisters(pipeline[".graphics_registers"] ?? {}),
  ];
  for (const [register, value] of named) if (!registers.has(register)) registers.set(register, value);
  const bank = (base: number) => (register: number) => registers.get(base + register);
  const state = stateFromRegisters(stage, bank(SH_BASE), bank(CONTEXT_BASE));
  state.waveSize = fields[".wavefront_size"] ?? state.waveSize;
  state.scratchBytes = fields[".scratch_memory_size"];
  if (stage === "cs") {
    state.workgroupSize ??= fields[".threadgroup_dimensions"];
    if (pipeline[".registers"] === undefined) state.sharedBytes = fields[".lds_size"];
  }
  return state;
}

function packed(fields: unknown, layout: Layout): number {
  if (typeof fields === "number") return fields;
  const of = (name: string): number => Number((fields as NamedFields | undefined)?.[`.${name}`] ?? 0);
  return Object.entries(layout).reduce((word, [name, first]) => word | (of(name) << first), 0) >>> 0;
}

function graphicsRegisters(named: NamedFields): [register: number, value: number][] {
  const controls = named[".spi_ps_input_cntl"];
  return [
    ...Object.entries(GRAPHICS_REGISTERS)
      .filter(([name]) => `.${name}` in named)
      .map(([name, [register, layout]]) => [register, packed(named[`.${name}`], layout)] as const),
    ...(Array.isArray(controls) ? controls.slice(0, 32) : []).map(
      (control, index) => [Context.psInputCntl + index, packed(control, INPUT_CONTROL)] as const,
    ),
  ].map(([register, value]) => [CONTEXT_BASE + register, value]);
}

/** Each is left out where the metadata lacks the heart of it, so that it is inferred and reported. */
function stageRegisters(pipeline: PipelineMetadata, stage: HardwareStage, fields: StageMetadata): [number, number][] {
  const registers: [number, number][] = [];
  const { ".user_sgprs": userSgprs, ".vgpr_count": vgprs = 256, ".shared_vgpr_cnt": shared } = fields;
  if (".float_mode" in fields || ".ieee_mode" in fields) {
    const granules = Math.ceil(vgprs / (fields[".wavefront_size"] === 32 ? 8 : 4));
    const mode = packed(
      { ".float_mode": 0xc0, ".dx10_clamp": true, ...fields },
      { float_mode: 12, dx10_clamp: 21, ieee_mode: 23 },
    );
    registers.push([RSRC1[stage], mode | Math.min(Math.max(granules - 1, 0), 63)]);
  }
  const system = pipeline[".compute_registers"];
  if (userSgprs !== undefined && (stage !== "cs" || system !== undefined)) {
    const common = packed(fields, { scratch_en: 0, trap_present: 6 }) | ((userSgprs & 31) << 1);
    const own = stage === "cs" ? packed(system, SYSTEM_REGISTERS) : ((userSgprs >> 5) << 27) | ((shared ?? 0) << 28);
    registers.push([
      RSRC1[stage] + 1,
      (common | own | (stage === "vs" ? packed(pipeline[".graphics_registers"], STREAM_OUT) : 0)) >>> 0,
    ]);
  }
  if (stage === "cs" && shared !== undefined) registers.push([Sh.computeRsrc3, shared]);
  return registers.map(([register, value]) => [SH_BASE + register, value]);
}
