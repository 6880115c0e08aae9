import { openWebGpu } from "../webgpu/device.js";

let opened: Promise<GPUDevice | string> | undefined;

/** The browser's GPU, or why there is none. */
export function device(): Promise<GPUDevice | string> {
  opened ??= open();
  return opened;
}

async function open(): Promise<GPUDevice | string> {
  if (!isSecureContext) return "browsers offer WebGPU only to pages from localhost or over HTTPS";
  if (navigator.gpu === undefined) return "this browser has no WebGPU";
  const gpu = await openWebGpu(navigator.gpu).catch((error: Error) => `WebGPU did not start (${error.message})`);
  if (gpu === undefined) return "this browser finds no GPU for WebGPU, which may be turned off in its settings";
  if (typeof gpu !== "string") {
    // A shader that runs too long loses the device, and the next needs a new one.
    void gpu.lost.then(() => {
      opened = undefined;
    });
  }
  return gpu;
}
