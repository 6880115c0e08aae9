/** SPIR-V to Maxwell code, by NAK, the compiler of Mesa's Vulkan driver. The driver runs on a fake Switch GPU. */
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { MachineState } from "../../../src/guests/index.js";
import { bindingText } from "../aco/compile.js";
import { bytesOf } from "../bytes.js";
import { cached, packagePath, readBytes } from "../cache.js";
import { type Ask, buildC, startServer } from "../native.js";
import { Refusal, versionStamp } from "../programs.js";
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
  /** The final instructions, in NAK's own syntax. Printing them is slow, so reading this compiles again. */
  readonly listing: string;
}

type NakStage = "vertex" | "fragment" | "compute";
type Product = "code" | "listing";

const servers: Partial<Record<Product, Ask>> = {};

function libraries(): string {
  return packagePath("nvk", "usr/lib/x86_64-linux-gnu");
}

function startNvk(product: Product): Ask {
  const loading = ["--library-path", libraries(), "--preload", join(libraries(), "libnouveau_noop_drm_shim.so")];
  const flags = ["-I", packagePath("nvk", "usr/include"), "-lvulkan"];
  const program = buildC(new URL("nvk-compile.c", import.meta.url), flags);
  return startServer(join(libraries(), "ld-linux-x86-64.so.2"), [...loading, program], {
    NOUVEAU_CHIPSET: "12b",
    NVK_I_WANT_A_BROKEN_VULKAN_DRIVER: "1",
    ...(product === "listing" && { NAK_DEBUG: "print" }),
    MESA_SHADER_CACHE_DISABLE: "true",
    MESA_VK_IGNORE_CONFORMANCE_WARNING: "true",
    VK_DRIVER_FILES: packagePath("nvk", "usr/share/vulkan/icd.d/nouveau_icd.json"),
  });
}

/** The folder of what nvk-compile.c wrote. */
function build(product: Product, spirv: Uint32Array, stage: NakStage, layout: readonly Resource[]): string {
  const bindings = layout.map(bindingText);
  const inputs = [versionStamp(join(libraries(), "libvulkan_nouveau.so")), stage, ...bindings, bytesOf(spirv)];
  return cached(`nak-${product}`, inputs, (folder) => {
    writeFileSync(join(folder, "in.spv"), bytesOf(spirv));
    servers[product] ??= startNvk(product);
    const isBuilt = servers[product]([folder, stage, ...bindings]);
    const printed = readFileSync(join(folder, "errors.txt"), "utf8");
    rmSync(join(folder, "errors.txt"));
    if (!isBuilt) throw new Refusal(`NAK failed\n${printed.slice(-1000)}`);
    if (product === "listing") writeFileSync(join(folder, "listing.txt"), printed.slice(printed.lastIndexOf("NAK IR")));
  });
}

export function nakCompile(spirv: Uint32Array, stage: NakStage, layout: readonly Resource[]): NakShader {
  const folder = build("code", spirv, stage, layout);
  const report: { state: MachineState; banks: Bank[]; data: string } = JSON.parse(
    readFileSync(join(folder, "report.json"), "utf8"),
  );
  return {
    code: readBytes(folder, "code.bin"),
    state: { isa: "maxwell", stage, ...report.state },
    layout,
    banks: report.banks,
    data: Buffer.from(report.data, "hex"),
    get listing() {
      return readFileSync(join(build("listing", spirv, stage, layout), "listing.txt"), "utf8");
    },
  };
}
