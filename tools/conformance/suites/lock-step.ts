/** Seeded guest programs, which must leave what a wave in lock step leaves, on hosts that do not keep step. */
import { themeOf } from "../../corpus/lock-step/programs.js";
import { assembled, BATCH, PROGRAMS, seedsFrom } from "../../lock-step/batch.js";
import { HOSTS, requireLockStep } from "../../lock-step/check.js";
import { check, type Suite, seeds } from "../harness/suite.js";
import { lavapipe } from "../run/devices.js";

/** The interpreter does not run the SPIR-V itself, so one program in this many runs on lavapipe too. */
const LAVAPIPE_STRIDE = 49;

export const LOCK_STEP: Suite = {
  cases: seeds(Number(process.env.PROGRAMS ?? PROGRAMS) / BATCH),
  run: (batch) =>
    [...assembled(seedsFrom(Number(batch) * BATCH, BATCH))].flatMap((program) => {
      const { seed, listing, code } = program;
      const hosts = { ...HOSTS, ...(seed % LAVAPIPE_STRIDE === 0 && { lavapipe: { device: lavapipe } }) };
      const group = themeOf(seed) === "ranks" ? "ranks" : listing.guest;
      return Object.entries(hosts).map(([name, host]) =>
        check(`${seed}`, `${group}, ${name}`, () => requireLockStep(program, code, host)),
      );
    }),
};
