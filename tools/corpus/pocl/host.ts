/** An OpenCL host: reads a request from standard input, and writes the results to the file that it is given. */
import { readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { deserialize, serialize } from "node:v8";
import koffi from "koffi";
import type { PoclArgument, PoclLaunch, PoclRequest } from "./run.js";

const CL_DEVICE_TYPE_CPU = 2;
const CL_MEM_COPY_HOST_PTR = 32;
const CL_RGBA = 0x10b5;
const CL_FLOAT = 0x10de;

const library = koffi.load("libOpenCL.so.1");

/** Handles and sizes are bigints, 32-bit arguments are numbers, and the rest are pointers. */
type Argument = bigint | number | string | ArrayBufferView | null;

function invoke(name: string, result: string, args: readonly Argument[]): number | bigint {
  const types: Record<string, string> = { bigint: "uint64_t", number: "uint32_t", string: "str" };
  return library.func(
    name,
    result,
    args.map((argument) => types[typeof argument] ?? "void *"),
  )(...args);
}

/** For the functions that return their status. */
function call(name: string, ...args: Argument[]): void {
  const status = invoke(name, "int32_t", args);
  if (status !== 0) throw new Error(`${name} failed with ${status}`);
}

/** For those that return a handle. */
function create(name: string, ...args: Argument[]): bigint {
  const status = new Int32Array(1);
  const handle = invoke(name, "uint64_t", [...args, status]);
  if (status[0] !== 0) throw new Error(`${name} failed with ${status[0]}`);
  return BigInt(handle);
}

const request: PoclRequest = deserialize(readFileSync(0));
const [platform, device] = [new BigUint64Array(1), new BigUint64Array(1)];
call("clGetPlatformIDs", 1, platform, null);
call("clGetDeviceIDs", platform[0]!, BigInt(CL_DEVICE_TYPE_CPU), 1, device, null);
const context = create("clCreateContext", null, 1, device, null, null);
const queue = create("clCreateCommandQueue", context, device[0]!, 0n);
const source = Buffer.from(`${readFileSync(request.path)}\0`);
const program = create("clCreateProgramWithSource", context, 1, BigUint64Array.of(koffi.address(source)), null);
call("clBuildProgram", program, 1, device, `-w -cl-std=CL1.2 -I${dirname(request.path)}`, null, null);

function launch({ kernel: name, width, height, args }: PoclLaunch): Uint8Array[] {
  const kernel = create("clCreateKernel", program, name);
  const region = BigUint64Array.of(BigInt(width), BigInt(height), 1n);
  const createImage = ({ bytes }: PoclArgument): bigint => {
    const format = Uint32Array.of(CL_RGBA, CL_FLOAT);
    return create("clCreateImage2D", context, BigInt(CL_MEM_COPY_HOST_PTR), format, region[0]!, region[1]!, 0n, bytes);
  };
  const images = args.map((argument, index) => {
    const image = argument.isImage ? createImage(argument) : undefined;
    const value = image === undefined ? argument.bytes : BigUint64Array.of(image);
    call("clSetKernelArg", kernel, index, BigInt(value.byteLength), value);
    return image;
  });
  call("clEnqueueNDRangeKernel", queue, kernel, 2, null, region, null, 0, null, null);
  return images.map((image, index) => {
    const bytes = new Uint8Array(args[index]!.bytes);
    const [blocking, origin] = [1, new BigUint64Array(3)];
    if (image !== undefined)
      call("clEnqueueReadImage", queue, image, blocking, origin, region, 0n, 0n, bytes, 0, null, null);
    return bytes;
  });
}

writeFileSync(process.argv[2]!, serialize(request.launches.map(launch)));
