/** Our own few C programs: building them, and talking to them. */

import { spawn } from "node:child_process";
import { closeSync, openSync, readFileSync, readSync, writeSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { cached } from "./cache.js";
import { attempt, execute, inScratch, SETUP_ADVICE } from "./programs.js";

/** The path of the program or library that `source` builds to. */
export function buildC(source: URL, flags: readonly string[]): string {
  const path = fileURLToPath(source);
  const folder = cached("native", [readFileSync(path), ...flags], (cwd) => {
    const { status, stderr } = attempt("gcc", ["-O1", "-o", "built", path, ...flags], { cwd });
    if (status !== 0) throw new Error(`Cannot build ${path}. ${SETUP_ADVICE}\n${stderr}`);
  });
  return join(folder, "built");
}

/** Node's own pipes cannot be read synchronously; a named one can. */
export function blockingPipe(): [read: number, write: number] {
  return inScratch((folder) => {
    const path = join(folder, "pipe");
    execute("mkfifo", [path]);
    // Opening either end alone would wait for the other.
    const bothEnds = openSync(path, "r+");
    const ends: [number, number] = [openSync(path, "r"), openSync(path, "w")];
    closeSync(bothEnds);
    return ends;
  });
}

/** Sends a line of fields, and says whether the answer was yes. */
export type Ask = (fields: readonly string[]) => boolean;

/** Starts a program that answers each line of its input with `y` or `n`. It runs until this process ends. */
export function startServer(program: string, args: readonly string[], env: Record<string, string> = {}): Ask {
  const [childInput, requests] = blockingPipe();
  const [answers, childOutput] = blockingPipe();
  spawn(program, args, { env: { ...process.env, ...env }, stdio: [childInput, childOutput, "inherit"] }).unref();
  closeSync(childInput);
  closeSync(childOutput);
  return (fields) => {
    writeSync(requests, `${fields.join("\t")}\n`);
    const answer = Buffer.alloc(1);
    if (readSync(answers, answer) === 0) throw new Error(`${program} has stopped. ${SETUP_ADVICE}`);
    return answer.toString() === "y";
  };
}
