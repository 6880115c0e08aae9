import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildCommand, runCommand, writeTree } from "../support/command.js";
import { scratchFolder } from "../support/scratch.js";
import { assemble } from "../support/toolchain.js";

const command = buildCommand();
const around = (line) => `.rept 20\nv_add_nc_u32 v1, 7, v0\n.endr\n${line}\nv_mul_lo_u32 v2, v1, v1\ns_endpgm`;

function reduce(source, ...flags) {
  const keepsMarker = '#!/bin/sh\nod -An -tx4 "$1" | grep -q 12345678\n';
  const cwd = writeTree(scratchFolder(), { "in.bin": assemble(source), "marked.sh": keepsMarker });
  chmodSync(join(cwd, "marked.sh"), 0o755);
  const result = runCommand(command, ["reduce", "in.bin", "--isa", "rdna2", "-o", "out.bin", ...flags], { cwd });
  return { ...result, output: () => new Uint8Array(readFileSync(join(cwd, "out.bin"))) };
}

test("a shader that is refused shrinks to the instruction at fault", () => {
  const { status, output } = reduce(around("s_rfe_b64 s[0:1]"));
  expect(status).toBe(0);
  expect(output().length).toBeLessThanOrEqual(8);
  expect(output().subarray(0, 4)).toEqual(assemble("s_rfe_b64 s[0:1]"));
});

test("a program of the user's decides what is kept", () => {
  const { output } = reduce(around("v_mov_b32 v3, 0x12345678"), "--test", "./marked.sh");
  expect(output()).toEqual(assemble(".long 0x12345678"));
});

test("a shader that compiles is bad usage", () => {
  const { status, stderr } = reduce(around("s_nop 0"));
  expect(status).toBe(2);
  expect(stderr).toMatch(/does not fail/);
});
