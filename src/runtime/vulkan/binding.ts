/** Calls the Vulkan loader through koffi, with arguments typed and packed by the generated tables. */
import { createRequire } from "node:module";
import type * as Koffi from "koffi";
import { pastLimit, unsupported, type WaveliftError } from "../../support/errors.js";
import { COMMANDS, ERROR_NAMES, VK_ERROR_OUT_OF_DEVICE_MEMORY, VK_ERROR_OUT_OF_HOST_MEMORY } from "./abi.js";
import { type Input, type Output, Packer, sizeOf, unpack } from "./structs.js";
import { Validation } from "./validation.js";

type Commands = typeof COMMANDS;
export type CommandName = keyof Commands;
type Inputs<Types> = { -readonly [Index in keyof Types]: Input<Types[Index]> };
type Parameters<Name extends CommandName> = Commands[Name] extends readonly [string, ...infer Rest] ? Rest : never;
/** For a command whose last parameter receives a value: the others, and that value. */
type Leading<Name extends CommandName> = Parameters<Name> extends [...infer Rest, unknown] ? Inputs<Rest> : never;
type Received<Name extends CommandName> =
  Parameters<Name> extends [...unknown[], `*${infer Item}`] ? Output<Item> : never;
type BeforeCount<Name extends CommandName> =
  Parameters<Name> extends [...infer Rest, unknown, unknown] ? Inputs<Rest> : never;

/** A Vulkan handle. */
export type Handle = bigint;

type NativeFunction = (...args: unknown[]) => number | bigint;

const LOADERS: Partial<Record<NodeJS.Platform, string>> = { win32: "vulkan-1.dll", darwin: "libvulkan.1.dylib" };
const C_TYPES: Record<string, string> = { void: "void", u32: "uint32_t", i32: "int32_t", f32: "float" };
export const API_VERSION_1_3 = (1 << 22) | (3 << 12);

export function noDriver(cause: string): WaveliftError {
  return unsupported(`Vulkan 1.3 is not available: ${cause}`, {
    advice: "Install a Vulkan driver and the optional koffi package, or use --on interpreter.",
  });
}

/** A Vulkan instance, and the way to call anything through it. */
export class Vulkan extends Packer {
  readonly instance: Handle = 0n;
  readonly validation: Validation | undefined;
  /** A shader ran past its time limit. Vulkan cannot stop it, so only the end of the process will. */
  hung = false;
  private readonly stopListening: (() => void) | undefined;
  private readonly functions = new Map<string, NativeFunction>();
  /** The memory behind the arguments of the call in progress. */
  private readonly inFlight: ArrayBufferView[] = [];

  static open(validate: boolean): Vulkan {
    let koffi: typeof Koffi;
    let getProcAddress: NativeFunction;
    try {
      koffi = createRequire(import.meta.url)("koffi");
      const loader = koffi.load(LOADERS[process.platform] ?? "libvulkan.so.1");
      getProcAddress = loader.func("void *vkGetInstanceProcAddr(uint64_t, const char *)");
    } catch (error) {
      throw noDriver((error as Error).message.split("\n")[0]!);
    }
    return new Vulkan(koffi, getProcAddress, validate);
  }

  private constructor(
    private readonly koffi: typeof Koffi,
    private readonly getProcAddress: NativeFunction,
    validate: boolean,
  ) {
    super((view) => koffi.address(view));
    this.validation = validate ? new Validation(this, koffi) : undefined;
    const info = { ...this.validation?.instanceInfo, pApplicationInfo: { apiVersion: API_VERSION_1_3 } };
    try {
      this.instance = this.get("vkCreateInstance", info, null);
    } catch (error) {
      throw noDriver((error as Error).message);
    }
    this.stopListening = this.validation?.listen();
  }

  destroy(): void {
    if (this.hung) return;
    this.stopListening?.();
    this.call("vkDestroyInstance", this.instance, null);
  }

  /** A failing VkResult throws. */
  call<Name extends CommandName>(name: Name, ...args: Inputs<Parameters<Name>> & unknown[]): number | bigint {
    return this.invoke(name, args);
  }

  /** Calls a command whose last parameter receives one value, and returns that. */
  get<Name extends CommandName>(name: Name, ...args: Leading<Name> & unknown[]): Received<Name> {
    const { type, bytes } = this.receiver(name, 1);
    this.invoke(name, [...args, bytes]);
    return unpack(type, bytes) as Received<Name>;
  }

  /** Calls a command twice, for a count and then for that many values. */
  list<Name extends CommandName>(name: Name, ...args: BeforeCount<Name> & unknown[]): Received<Name>[] {
    const count = this.pack("u32", 0);
    this.invoke(name, [...args, count, null]);
    const length = unpack("u32", count);
    const { type, bytes } = this.receiver(name, length);
    this.invoke(name, [...args, count, bytes]);
    return Array.from({ length }, (_, i) => unpack(type, bytes, i * sizeOf(type)) as Received<Name>);
  }

  /** Native memory, with no copy. */
  view(address: bigint, length: number): Uint8Array {
    return new Uint8Array(this.koffi.view(address, length));
  }

  private receiver(name: CommandName, length: number): { type: string; bytes: Uint8Array } {
    const type: string = COMMANDS[name].at(-1)!.slice(1);
    return { type, bytes: this.pack(type, new Array(length).fill(type.startsWith("Vk") ? {} : 0)) };
  }

  private invoke(name: CommandName, args: readonly unknown[]): number | bigint {
    const [resultType, ...types]: readonly string[] = COMMANDS[name];
    const native = types.map((type, i) => {
      if (type.startsWith("*")) return this.pointer(type.slice(1), args[i], this.inFlight);
      return typeof args[i] === "boolean" ? Number(args[i]) : args[i];
    });
    const result = this.lookUp(name)(...native);
    this.inFlight.length = 0;
    this.validation?.check(name);
    if (resultType === "i32" && result < 0) throw failure(name, Number(result));
    return result;
  }

  private lookUp(name: CommandName): NativeFunction {
    let native = this.functions.get(name);
    if (!native) {
      const [result, ...parameters] = COMMANDS[name].map((type) => C_TYPES[type] ?? "uint64_t");
      const address = this.getProcAddress(this.instance, name);
      if (!address) throw noDriver(`the loader lacks ${name}`);
      native = this.koffi.decode(address, this.koffi.proto(result!, parameters)) as NativeFunction;
      this.functions.set(name, native);
    }
    return native;
  }
}

function failure(command: string, result: number): WaveliftError {
  const names: Record<string, string> = ERROR_NAMES;
  const message = `${command} failed with ${names[result] ?? `VkResult ${result}`}`;
  if (result === VK_ERROR_OUT_OF_HOST_MEMORY || result === VK_ERROR_OUT_OF_DEVICE_MEMORY) {
    return pastLimit(message, { advice: "Make the job smaller." });
  }
  return unsupported(message, { advice: "Try another driver, or --on interpreter." });
}
