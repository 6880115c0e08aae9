import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { runJob } from "../../src/runtime/job/run.js";
import { interpreter } from "../../tools/conformance/run/devices.js";
import { assembleAll } from "../../tools/corpus/lock-step/assemble.js";
import { parseListing } from "../../tools/corpus/lock-step/listing.js";
import { modelled, themeOf } from "../../tools/corpus/lock-step/programs.js";
import { assembled, seedsFrom } from "../../tools/lock-step/batch.js";
import { HOSTS, jobOf, requireLockStep } from "../../tools/lock-step/check.js";
import { faultOf, shrink } from "../../tools/lock-step/shrink.js";

test("seeded programs leave what a wave in lock step leaves, on every host", () => {
  const programs = [...assembled(seedsFrom(0, 65).filter((seed) => themeOf(seed) !== "ranks"))];
  for (const program of programs) {
    for (const [name, host] of Object.entries(HOSTS)) {
      expect(() => requireLockStep(program, program.code, host), `seed ${program.seed}, ${name}`).not.toThrow();
    }
  }
  expect(programs).toHaveLength(60);
});

const SHRUNK = new URL("lock-step/", import.meta.url);

test.each(readdirSync(SHRUNK))("%s leaves what a wave in lock step leaves", (file) => {
  const program = parseListing(readFileSync(new URL(file, SHRUNK), "utf8"));
  expect(modelled(program)).toHaveLength(3);
  for (const name of ["8 lanes", "32 lanes", "64 lanes"]) expect(faultOf(program, HOSTS[name]), name).toBeUndefined();
});

const listing = (threads, ...lines) => ({
  guest: "wave32",
  threads,
  data: 1,
  lines: ["v_lshlrev_b32 v1, 2, v0", ...lines],
});
const KEEP = "buffer_store_dword v2, v1, s[0:3], 0 offen";
const swapped = (bytes) => ["ds_write_b32 v1, v0", `v_xor_b32 v3, ${bytes}, v1`, "ds_read_b32 v2, v3", KEEP];

test.each([
  ["two waves race", listing(64, ...swapped(128))],
  ["it uses what was never written", listing(32, ...swapped(128))],
  ["two lanes store to one address", listing(32, "v_mov_b32 v1, 0", "v_mov_b32 v2, v0", KEEP)],
  ["it may not end", listing(32, "label0:", "s_branch label0")],
])("the model drops a program because %s", (reason, program) => {
  const bothWrite =
    program.threads > 32 ? { lines: program.lines.toSpliced(1, 0, "ds_write_b32 v1, v0", "s_barrier") } : {};
  expect(modelled({ ...program, ...bothWrite }).message).toBe(reason);
});

test("the model lets a lane read what its neighbour stored", () => {
  const words = new Uint32Array(modelled(listing(32, ...swapped(4)))[0].buffer);
  expect([...words.subarray(0, 4)]).toEqual([1, 0, 3, 2]);
});

/** The host, but it runs the output without its barriers. */
function withoutBarriers(host) {
  const device = (program) => {
    const real = host.device(program);
    const prepareDispatch = (dispatch) => {
      for (const block of dispatch.shader.module.functions.flatMap(({ blocks }) => blocks)) {
        block.insts = block.insts.filter(({ op }) => op.name !== "controlBarrier");
      }
      return real.prepareDispatch(dispatch);
    };
    return { ...real, prepareDispatch };
  };
  return { device };
}

test("a lost barrier shows only where lanes do not keep step, and the program shrinks to what needed it", () => {
  const needed = listing(32, ...swapped(4));
  const padded = { ...needed, lines: needed.lines.toSpliced(2, 0, "v_not_b32 v5, v0", "s_mov_b32 s16, 3") };
  const careless = withoutBarriers(HOSTS["32 lanes"]);
  expect(faultOf(padded, HOSTS["32 lanes"])).toBeUndefined();
  expect(faultOf(padded, withoutBarriers({ device: () => interpreter(32) }))).toBeUndefined();
  expect(faultOf(padded, careless).cause).toMatch(/^wrong result/);
  expect(shrink(padded, careless).lines).toEqual(needed.lines);
});

test("pointers with no size into one allocation are bound as aliased, so that no driver caches what they read", () => {
  const program = parseListing(readFileSync(new URL("pointers-with-no-size.s", SHRUNK), "utf8"));
  const { shaders } = runJob(jobOf(program, assembleAll([program])[0]), interpreter(32));
  expect(shaders[0].reflection.ssbos.filter(({ aliased }) => aliased)).toHaveLength(2);
});
