/**
 * Instructions that change no result: they pace the wave, fill caches or feed a profiler. The debug branches
 * are among them, since they jump only under a debugger.
 */
export const HINTS: ReadonlySet<string> = new Set([
  "s_nop",
  "s_waitcnt",
  "s_waitcnt_vmcnt",
  "s_waitcnt_expcnt",
  "s_waitcnt_lgkmcnt",
  "s_waitcnt_depctr",
  "s_wait_idle",
  "s_clause",
  "s_inst_prefetch",
  "s_icache_inv",
  "s_atc_probe",
  "s_atc_probe_buffer",
  "s_setprio",
  "s_sleep",
  "s_wakeup",
  "s_version",
  "s_incperflevel",
  "s_decperflevel",
  "s_ttracedata",
  "s_ttracedata_imm",
  "s_cbranch_cdbgsys",
  "s_cbranch_cdbguser",
  "s_cbranch_cdbgsys_or_user",
  "s_cbranch_cdbgsys_and_user",
  "v_nop",
  "v_pipeflush",
  "v_clrexcp",
  "ds_nop",
]);
