/** `npm run lock-step`: looks for lock-step programs that wavelift gets wrong, shrinks them, or packs them for a GPU. */
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { serialize } from "node:v8";
import { Command } from "commander";
import { packProgram } from "../../bench/gpu/carry.js";
import { check } from "../conformance/harness/suite.js";
import { lavapipe } from "../conformance/run/devices.js";
import { assembleAll } from "../corpus/lock-step/assemble.js";
import { parseListing, printListing } from "../corpus/lock-step/listing.js";
import { Undefined } from "../corpus/lock-step/machine.js";
import { guestOf, lockStepProgram, modelled, themeOf } from "../corpus/lock-step/programs.js";
import { assembled, PROGRAMS, seedsFrom } from "./batch.js";
import { HOSTS, type Host, jobOf, requireLockStep } from "./check.js";
import { faultOf, shrink } from "./shrink.js";

const NO_SUBGROUPS: Host = { ...HOSTS["32 lanes"]!, options: { host: { profile: { subgroupOperations: [] } } } };

const pattern = (text: string): RegExp => new RegExp(text);
const hostsOf = (names: RegExp): [string, Host][] =>
  Object.entries({ ...HOSTS, lavapipe: { device: lavapipe }, "no subgroups": NO_SUBGROUPS }).filter(([name]) =>
    names.test(name),
  );
const withHosts = (command: Command): Command =>
  command.option("--hosts <pattern>", "of 8 to 64 lanes, masks kept, lavapipe, and no subgroups", pattern, /lanes/);

const program = new Command("lock-step");

withHosts(program.command("search").description("lists the seeds that fail"))
  .option("--from <seed>", "the first seed", Number, 0)
  .option("--count <n>", "how many seeds", Number, 500)
  .option("--only <pattern>", 'only the seeds whose "GUEST THEME" matches', pattern, /^(?!.*ranks)/)
  .action(({ from, count, only, hosts }: { from: number; count: number; only: RegExp; hosts: RegExp }) => {
    const kindOf = (seed: number): string => `${guestOf(seed)} ${themeOf(seed)}`;
    const seeds = seedsFrom(from, count).filter((seed) => only.test(kindOf(seed)));
    let failures = 0;
    for (const each of assembled(seeds)) {
      const faults = hostsOf(hosts)
        .map(([name, host]) => check("", name, () => requireLockStep(each, each.code, host)))
        .filter(({ cause }) => cause);
      if (faults.length === 0) continue;
      failures++;
      console.log(
        `${each.seed} ${kindOf(each.seed)}: ${faults[0]!.cause} (${faults.map(({ variant }) => variant).join(", ")})`,
      );
    }
    console.log(`${failures} of ${seeds.length} fail`);
    process.exitCode = Number(failures > 0);
  });

withHosts(program.command("shrink").description("prints the shortest listing that fails as each one does"))
  .argument("<programs...>", "seeds, or files of listings")
  .option("--save <folder>", "writes each there, with its code and state for `wavelift compile`")
  .action((names: string[], { hosts, save }: { hosts: RegExp; save?: string }) => {
    for (const name of names) {
      const whole = /^\d+$/.test(name)
        ? lockStepProgram(Number(name)).listing
        : parseListing(readFileSync(name, "utf8"));
      const [hostName, host] = hostsOf(hosts).findLast(([, each]) => faultOf(whole, each)) ?? [];
      if (host === undefined) {
        const wanted = modelled(whole);
        console.log(`${name} ${wanted instanceof Undefined ? `is not defined: ${wanted.message}` : "passes"}`);
        continue;
      }
      const listing = shrink(whole, host);
      const { cause, detail = "" } = faultOf(listing, host)!;
      console.log(`${name}, ${hostName}: ${cause}; ${detail}\n${printListing(listing)}\n`);
      process.exitCode = 1;
      if (save === undefined) continue;
      const { code, state } = jobOf(listing, assembleAll([listing])[0]!).shaders[0]!;
      const stem = join(save, /(\w+)(\.s)?$/.exec(name)![1]!);
      mkdirSync(save, { recursive: true });
      writeFileSync(`${stem}.s`, `${printListing(listing)}\n`);
      writeFileSync(`${stem}.bin`, code);
      writeFileSync(`${stem}.bin.state.json`, JSON.stringify(state));
    }
  });

program
  .command("pack")
  .description("writes a folder that needs only Node and a Vulkan driver")
  .option("--out <folder>", "where to", "build/lock-step")
  .option("--count <n>", "how many programs to assemble. With 0, those that are there stay", Number, PROGRAMS)
  .action(({ out, count }: { out: string; count: number }) => {
    packProgram("tools/lock-step/packed.ts", out, "run.mjs");
    const codes = Array.from(assembled(seedsFrom(0, count)), ({ code }) => code);
    if (count > 0) writeFileSync(join(out, "codes.bin"), serialize(codes));
    console.log(`Run it with: node ${join(out, "run.mjs")}`);
  });

program.parse();
