/** Which request a free worker of `serve` takes next. */

export interface Job {
  /** The highest goes first, and among equals the oldest. */
  priority: number;
  run(): Promise<void>;
}

export class Queue {
  private readonly waiting = new Set<Job>();
  private running = 0;
  private onIdle: (() => void) | undefined;

  constructor(
    private readonly threads: number,
    /** While it holds, nothing starts. Call `advance` when it may have ended. */
    private readonly isHeldBack: () => boolean,
  ) {}

  add(job: Job): void {
    this.waiting.add(job);
    this.advance();
  }

  /** One that has started runs on. */
  remove(job: Job): void {
    this.waiting.delete(job);
  }

  advance(): void {
    while (this.running < this.threads && this.waiting.size > 0 && !this.isHeldBack()) {
      let next: Job | undefined;
      for (const job of this.waiting) if (!next || job.priority > next.priority) next = job;
      this.waiting.delete(next!);
      this.running++;
      void next!.run().finally(() => {
        this.running--;
        this.advance();
      });
    }
    if (this.running + this.waiting.size === 0) this.onIdle?.();
  }

  idle(): Promise<void> {
    return new Promise((resolve) => {
      this.onIdle = resolve;
      this.advance();
    });
  }
}
