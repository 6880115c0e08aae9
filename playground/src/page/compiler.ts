/** The page's end of a worker. */
import { describeFailure } from "../../../src/cli/failure.js";
import type { Reply, Request } from "../protocol.js";
import type { Handlers } from "../worker/main.js";

type Answer<Want extends keyof Handlers> = Awaited<ReturnType<Handlers[Want]>>;

/** The compiler's advice names the command's flags. */
function forThePage(message: string): string {
  return message.replace(/--(isa|stage)\b/g, '"$1" under Assumptions');
}

export class Compiler {
  private worker = this.start();
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private nextId = 0;

  /** Rejects with the failure as the command would print it. */
  ask<Want extends keyof Handlers>(want: Want, ...args: Parameters<Handlers[Want]>): Promise<Answer<Want>> {
    const request: Request = { id: this.nextId++, want, args };
    this.worker.postMessage(request);
    return new Promise((resolve, reject) => {
      this.waiting.set(request.id, (reply) => {
        if ("failure" in reply) reject(new Error(forThePage(describeFailure(reply.failure))));
        else resolve(reply.answer as Answer<Want>);
      });
    });
  }

  get isBusy(): boolean {
    return this.waiting.size > 0;
  }

  /** Drops what has been asked: those promises never settle. A compilation cannot be interrupted, so its worker goes. */
  abandon(): void {
    if (!this.isBusy) return;
    this.waiting.clear();
    this.worker.terminate();
    this.worker = this.start();
  }

  private start(): Worker {
    const worker = new Worker("worker.js", { type: "module" });
    worker.onmessage = ({ data }: MessageEvent<Reply>) => this.settle(data);
    worker.onerror = ({ message = "the compiler's worker did not start" }) => {
      for (const id of this.waiting.keys()) this.settle({ id, failure: { kind: "bug", exitCode: 70, message } });
    };
    return worker;
  }

  private settle(reply: Reply): void {
    this.waiting.get(reply.id)?.(reply);
    this.waiting.delete(reply.id);
  }
}
