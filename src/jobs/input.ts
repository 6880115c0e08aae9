/** A job as a program writes it: the fields of a job file, derived here from those of a job as it runs. */
import type { Region } from "../formats/memory.js";
import type { MachineState } from "../guests/index.js";
import type { Size3 } from "../guests/state.js";
import type { Job, JobBinding, JobBuffer, JobDescriptor, JobImage, JobShader } from "./job.js";

/** Bytes, in exactly one of these ways. */
interface Contents {
  bytes?: Uint8Array;
  file?: string | Uint8Array;
  hex?: string | Uint8Array;
  words?: readonly (number | string)[] | Uint32Array;
  floats?: readonly number[] | Float32Array;
  zeros?: number | string;
}

type Bytes = Uint8Array | string | Contents;
type Image<T> = Partial<Fields<T>> & Contents & { texels?: readonly number[]; save?: string | readonly string[] };
type Buffer<T> = Fields<Omit<T, "bytes">> & Contents & { save?: string };
type Fields<T> = { [Key in keyof T]: Written<T[Key]> };

type Written<T> =
  (T extends Uint8Array ? Bytes : T extends object ? Compound<T> : T) | (number extends T ? string : never);

type Compound<T> =
  | (T extends ReadonlyMap<number, Uint8Array> ? T | Record<number, Bytes> : never)
  | (T extends JobImage ? Image<T> : T extends JobBuffer ? Buffer<T> : Plain<T>)
  | (JobBuffer extends T ? Uint8Array : never);

type Plain<T> = T extends Size3 ? readonly (number | string)[] : T extends CallableFunction ? T : Fields<T>;

interface Stage extends Partial<Omit<JobShader, "state" | "constantBuffers">> {
  /** A file's name, or its bytes. */
  shader?: string | Uint8Array;
  state?: Fields<MachineState & { memory?: readonly Region[] } & Pick<Job, "constantBuffers">> & FileFields;
  constantBuffers?: Written<Job["constantBuffers"]>;
}

type FileFields = { $schema?: string; version?: 1 };

export interface JobInput extends Stage, FileFields, Fields<Omit<Job, "shaders" | "bindings">> {
  shaders?: readonly Stage[];
  bindings?: readonly Fields<JobBinding | (Omit<JobBinding, "descriptors"> & JobDescriptor)>[];
}
