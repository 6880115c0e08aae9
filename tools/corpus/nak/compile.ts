/** SPIR-V to Maxwell code, by NAK, the compiler of Mesa's Vulkan driver. The driver runs on a fake Switch GPU. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { MachineState } from "../../../src/state.js";
import { VK_DESCRIPTOR_TYPES } from "../aco/compile.js";
import { bytesOf } from "../bytes.js";
import { cached, packagePath, readBytes } from "../cache.js";
import { buildC } from "../native.js";
import { attempt, Refusal, versionStamp } from "../programs.js";
import type { Resource } from "../spirv-interface.js";

/** What the driver puts in a constant bank. For `uniform`, `offset` is that of the block's descriptor in its set. */
export interface Bank {
  holds: "root" | "data" | "set" | "uniform";
  set: number;
  offset: number;
}

export interface NakShader {
  /** With its program header, unless it is a compute shader. */
  code: Uint8Array;
  state: MachineState;
  layout: readonly Resource[];
  /** By number, which NAK chooses for each shader. */
  banks: Bank[];
  data: Uint8Array;
  /** The final instructions, in NAK's own syntax. */
  listing: string;
}

export function nakCompile(
  spirv: Uint32Array,
  stage: "vertex" | "fragment" | "compute",
  layout: readonly Resource[],
): NakShader {
  const libraries = packagePath("nvk", "usr/lib/x86_64-linux-gnu");
  const bindings = layout.map(
    ({ set, binding, kind, count }) => `${set}:${binding}:${VK_DESCRIPTOR_TYPES[kind]}:${count}`,
  );
  const inputs = [versionStamp(join(libraries, "libvulkan_nouveau.so")), stage, ...bindings, bytesOf(spirv)];
  const folder = cached("nak", inputs, (cwd) => {
    writeFileSync(join(cwd, "in.spv"), bytesOf(spirv));
    const loading = ["--library-path", libraries, "--preload", join(libraries, "libnouveau_noop_drm_shim.so")];
    const env = {
      NOUVEAU_CHIPSET: "12b",
      NVK_I_WANT_A_BROKEN_VULKAN_DRIVER: "1",
      NAK_DEBUG: "print",
      MESA_SHADER_CACHE_DISABLE: "true",
      VK_DRIVER_FILES: packagePath("nvk", "usr/share/vulkan/icd.d/nouveau_icd.json"),
    };
    const args = [
      ...loading,
      buildC(new URL("nvk-compile.c", import.meta.url), ["-I", packagePath("nvk", "usr/include"), "-lvulkan"]),
      stage,
      "in.spv",
      "code.bin",
      ...bindings,
    ];
    const { status, stdout, stderr } = attempt(join(libraries, "ld-linux-x86-64.so.2"), args, { cwd, env });
    if (status !== 0) throw new Refusal(`NAK failed\n${stderr.slice(-1000)}`);
    writeFileSync(join(cwd, "report.json"), stdout);
    writeFileSync(join(cwd, "listing.txt"), stderr.slice(stderr.lastIndexOf("NAK IR")));
  });
  const report: { state: MachineState; banks: Bank[]; data: string } = JSON.parse(
    readFileSync(join(folder, "report.json"), "utf8"),
  );
  return {
    code: readBytes(folder, "code.bin"),
    state: { isa: "maxwell", stage, ...report.state },
    layout,
    banks: report.banks,
    data: Buffer.from(report.data, "hex"),
    listing: readFileSync(join(folder, "listing.txt"), "utf8"),
  };
}
