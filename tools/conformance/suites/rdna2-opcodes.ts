/** Each of AMD's opcodes, executed on edge values and judged by a model written from the manual. */
import { GCN_PROBE_SETS } from "../gcn/sets.js";
import { check, Mismatch, type Result, type Suite } from "../harness/suite.js";
import { checkFragment } from "../rdna2/probes/fragment.js";
import { runProbes } from "../rdna2/probes/probe.js";
import { PROBE_SETS } from "../rdna2/probes/sets.js";
import { interpreter, lavapipe } from "../run/devices.js";

type Host = "interpreter" | "lavapipe";

export function hostsOf(name: string): Host[] {
  return PROBE_SETS.get(name)!.needsDriver ? ["lavapipe"] : ["interpreter", "lavapipe"];
}

export function runOn(host: Host, name: string, sets = PROBE_SETS): Result[] {
  const set = sets.get(name)!;
  const device = host === "lavapipe" ? lavapipe() : interpreter(set.waveSize);
  let faults: (string | undefined)[] = [];
  const whole = check(name, host, () => {
    faults = runProbes(set, device, {
      flushesDenormals: host === "lavapipe" || (set.floatMode === 0 && !set.exactDenormals),
      keepsNegativeZero: host === "lavapipe",
    });
  });
  if (whole.outcome === "failed") return [whole];
  return set.probes.map(({ opcodes }, index) =>
    check(`${name}: ${opcodes.join(", ")}`, host, () => {
      if (faults[index] !== undefined) throw new Mismatch("wrong result", faults[index]);
    }),
  );
}

export const runFragment = (): Result => check("fragment", "lavapipe", () => checkFragment(lavapipe()));

export const GCN_OPCODES: Suite = {
  cases: () => [...GCN_PROBE_SETS.keys()],
  run: (name) => [...runOn("interpreter", name, GCN_PROBE_SETS), ...runOn("lavapipe", name, GCN_PROBE_SETS)],
};

export const RDNA2_OPCODES: Suite = {
  cases: () => [...PROBE_SETS.keys(), "fragment"],
  run: (name) => (name === "fragment" ? [runFragment()] : hostsOf(name).flatMap((host) => runOn(host, name))),
};
