/** One kernel's process. It gets the kernel, says when it is ready, and times it when told to. */
import { once } from "node:events";
import { openVulkan } from "../../src/runtime/vulkan/device.js";
import type { KernelCase } from "./cases.js";
import { type KernelSettings, prepareKernel } from "./kernels.js";

const [[kernel, settings]] = (await once(process, "message")) as [[KernelCase, KernelSettings]];
const device = openVulkan(settings.device);
const time = prepareKernel(device, kernel, settings);
process.send!("ready");
await once(process, "message");
const measurements = time();
device.destroy();
process.send!(measurements, () => process.disconnect());
