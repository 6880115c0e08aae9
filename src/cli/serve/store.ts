/** The shader cache on disk: each variant with its request and what that read, so that any later wavelift can build it again. */
import { Cache, digestOf } from "../folder/cache.js";
import { sweepTemporaries } from "../folder/walk.js";
import { ownSource } from "../own-source.js";
import { note } from "../terminal.js";
import type { Reply, ServeSettings } from "./request.js";

/** Every later release reads the first three, and so the facts in `record`. */
export interface Entry {
  /** The host's name for the request. */
  key: Uint8Array;
  /** The fields of its compile frame. */
  request: Uint8Array[];
  record: Uint8Array;
  /** Of the compiler, the host's settings and the replacements. */
  build: string;
  reply: Omit<Reply, "record">;
}

export interface StoreOptions {
  folder: string;
  /** In bytes. */
  limit: number;
}

/** A full cache is cut to this share of its limit, so that not every new entry lists the folder. */
const TRIMMED = 0.9;

export class Store {
  readonly build: string;
  private readonly cache: Cache<Entry>;
  private bytes: number;
  private hasWarned = false;

  constructor(
    private readonly options: StoreOptions,
    commonHost: Uint8Array,
    { replacements }: ServeSettings,
  ) {
    const edits = [...(replacements ?? [])].flatMap(([hash, { spirv }]) => [hash, spirv]);
    this.build = digestOf([ownSource(), commonHost, ...edits]).toString("hex");
    this.cache = new Cache(options.folder);
    this.bytes = this.cache.trim(options.limit);
    if (this.bytes > 0) sweepTemporaries(options.folder);
  }

  names(): Buffer[] {
    return this.cache.list().map(({ key }) => key);
  }

  /** A damaged entry is removed. Those of the folder cache are left alone. */
  read(name: Buffer): Entry | undefined {
    const entry = this.cache.peek(name);
    if (entry === undefined) this.cache.remove(name);
    return entry?.request && entry;
  }

  /** Gives its name, which is the same for the same output. */
  write(key: Uint8Array, request: Uint8Array[], { record, ...reply }: Reply): Buffer {
    // The statistics hold times.
    const [code = "", reflection = "", , ...stages] = reply.fields ?? [];
    const name = digestOf([key, code, reflection, ...stages, reply.fingerprint ?? ""]);
    const failure = this.cache.set(name, { key, request, record: record!, build: this.build, reply });
    if (failure && !this.hasWarned) note(`the cache is not kept: ${failure.file}: ${failure.message}`);
    this.hasWarned ||= failure !== undefined;
    this.bytes += this.cache.sizeOf(name);
    if (this.bytes > this.options.limit) this.bytes = this.cache.trim(TRIMMED * this.options.limit);
    return name;
  }

  touch(name: Uint8Array): void {
    this.cache.touch(Buffer.from(name));
  }

  remove(name: Buffer): void {
    this.cache.remove(name);
  }
}
