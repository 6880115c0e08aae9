/** Measures several kernels, each in a process: they compile at the same time, and then have the device in turn. */
import { fork, type Serializable } from "node:child_process";
import { once } from "node:events";
import { KERNEL_PROGRAM, type KernelCase } from "./cases.js";
import { NATIVE } from "./forms.js";
import type { KernelSettings } from "./kernels.js";
import type { Measurements } from "./measure.js";
import type { Row } from "./tables.js";

/** Gives a function that sends a message and waits for the answer, which is undefined once the process has ended. */
function startProcess(): (message: Serializable) => Promise<unknown> {
  const child = fork(new URL(KERNEL_PROGRAM, import.meta.url), { serialization: "advanced" });
  const closed = once(child, "close").then(() => []);
  return async (message) => {
    if (child.connected) child.send(message);
    return (await Promise.race([once(child, "message"), closed]))[0];
  };
}

export async function* measureTogether(kernels: readonly KernelCase[], settings: KernelSettings): AsyncGenerator<Row> {
  const asks = kernels.map(startProcess);
  await Promise.all(asks.map((ask, index) => ask([kernels[index], settings])));
  for (const [index, { name, aside }] of kernels.entries()) {
    const measurements = (await asks[index]!("time")) as Measurements | undefined;
    yield { shader: name, aside, measurements: measurements ?? { [NATIVE]: { fault: "its process ended early" } } };
  }
}
