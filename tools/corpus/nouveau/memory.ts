import { closeSync, openSync, readdirSync, readlinkSync, readSync, writeSync } from "node:fs";

interface Allocation {
  address: number;
  size: number;
  fileOffset: number;
}

/** The fake GPU's address space. The device keeps it all in one file of the runner's, which is opened here too. */
export class GpuMemory {
  readonly allocations: Allocation[] = [];
  private file: number | undefined;

  constructor(private readonly pid: number) {}

  /** Stops short at the end of the allocation. */
  read(address: number, length: number): Uint8Array<ArrayBuffer> {
    const [position, room] = this.locate(address);
    const bytes = new Uint8Array(Math.min(length, room));
    readSync(this.open(), bytes, 0, bytes.length, position);
    return bytes;
  }

  write(address: number, bytes: Uint8Array): void {
    const [position, room] = this.locate(address);
    writeSync(this.open(), bytes, 0, Math.min(bytes.length, room), position);
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
  }

  private locate(address: number): [position: number, room: number] {
    const found = this.allocations.findLast((each) => address >= each.address && address < each.address + each.size);
    return found ? [found.fileOffset + address - found.address, found.address + found.size - address] : [0, 0];
  }

  private open(): number {
    if (this.file === undefined) {
      const paths = readdirSync(`/proc/${this.pid}/fd`).map((fd) => `/proc/${this.pid}/fd/${fd}`);
      this.file = openSync(paths.find((path) => readlinkSync(path).startsWith("/memfd:shim"))!, "r+");
    }
    return this.file;
  }
}
