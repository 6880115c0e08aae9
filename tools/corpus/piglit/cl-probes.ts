/** The functions by which piglit's own tester judges a float, from its library. They print each value that fails. */
import koffi from "koffi";
import { buildC } from "../native.js";
import { piglitPath } from "./files.js";

type Probe = (found: number, wanted: number, ulps: number) => boolean;

let probes: Record<2 | 4 | 8, Probe> | undefined;

function load(): Record<2 | 4 | 8, Probe> {
  koffi.load(buildC(new URL("cl-test-config.c", import.meta.url), ["-shared", "-fPIC"]), { global: true });
  // The OpenCL library names this one without a path, and finds it only if it is loaded.
  koffi.load(piglitPath("lib/libpiglitutil.so.0"));
  const library = koffi.load(piglitPath("lib/libpiglitutil_cl.so.0"));
  return {
    2: library.func("bool piglit_cl_probe_half(uint16_t, uint16_t, uint32_t)"),
    4: library.func("bool piglit_cl_probe_floating(float, float, uint32_t)"),
    8: library.func("bool piglit_cl_probe_double(double, double, uint64_t)"),
  };
}

/** Halves are given as their bits. */
export function piglitAccepts(bytes: 2 | 4 | 8, found: number, wanted: number, ulps: number): boolean {
  probes ??= load();
  return probes[bytes](found, wanted, ulps);
}
