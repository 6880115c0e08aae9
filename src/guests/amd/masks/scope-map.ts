import type { MaskScope, MaskScopes } from "./scopes.js";

/** A map by scope that is filled and emptied many times. */
export class ScopeMap<Value> {
  /** In the order of their first `set`. */
  readonly keys: MaskScope[] = [];
  private readonly values: (Value | undefined)[];

  constructor(scopes: MaskScopes) {
    this.values = scopes.all.map(() => undefined);
  }

  get(scope: MaskScope): Value | undefined {
    return this.values[scope.id];
  }

  has(scope: MaskScope): boolean {
    return this.values[scope.id] !== undefined;
  }

  set(scope: MaskScope, value: Value): void {
    if (!this.has(scope)) this.keys.push(scope);
    this.values[scope.id] = value;
  }

  clear(): void {
    for (const { id } of this.keys) this.values[id] = undefined;
    this.keys.length = 0;
  }
}
