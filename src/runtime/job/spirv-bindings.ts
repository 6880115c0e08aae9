/** A driver crashes where a shader uses a binding that is absent or of another kind, so jobs look first. */

import type { Reflection } from "../../host/reflection.js";
import { badInput } from "../../support/errors.js";
import type { Binding } from "../device.js";

export function checkListedBindings({ declared = [] }: Reflection, listed: readonly Binding[]): void {
  for (const { set, binding, types: wanted, array } of declared) {
    const count = array?.[0] || 1;
    const given = listed.find((candidate) => candidate.set === set && candidate.binding === binding)?.descriptors ?? [];
    if (given.length >= count && wanted.some((kind) => kind === given[0]!.kind)) continue;
    const found = given.length === 0 ? "none" : `${given.length} ${given[0]!.kind}`;
    throw badInput(
      `binding ${binding} of set ${set} needs ${count} ${wanted[0] ?? "descriptor of a kind that jobs lack"}, and the job gives ${found}`,
      {
        advice: 'Correct the job\'s "bindings".',
      },
    );
  }
}
