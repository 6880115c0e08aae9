/**
 * The parts of the compiler that tools/playground/late.ts leaves out at first. A compilation cannot wait for a fetch,
 * so one that reaches such a part is cut short, and starts again once they are here.
 */
let rest: Record<string, FunctionConstructor> | undefined;
let misses = 0;

/** Stands in for the function, class or object of that name. */
export function late(name: string): unknown {
  const real = (): FunctionConstructor => {
    if (rest) return rest[name]!;
    misses++;
    throw new Error(`${name} has not been fetched`);
  };
  return new Proxy(Object, {
    apply: (_, self, args) => Reflect.apply(real(), self, args),
    construct: (_, args) => Reflect.construct(real(), args),
    get: (_, key) => Reflect.get(real(), key),
  });
}

export async function loadRest(): Promise<void> {
  // @ts-expect-error The build makes this module.
  const fetched: Record<string, FunctionConstructor> = await import("late:rest");
  const plain = Object.keys(fetched).find((name) => Object(fetched[name]) !== fetched[name]);
  if (plain) throw new Error(`${plain} is no function or object, so nothing can stand in for it`);
  rest = fetched;
}

/** Misses are counted and not caught, since the task may have caught the error itself. */
export async function withRest<Answer>(task: () => Promise<Answer>): Promise<Answer> {
  const before = misses;
  const first = task();
  await Promise.allSettled([first]);
  if (misses === before) return first;
  await loadRest();
  return task();
}
