/** Guest code for a Vulkan host that lacks 8-, 16- or 64-bit integers, halves, or the doubles that fuse an fma. */

import type { Compilation, Pass } from "../../driver/compilation.js";
import type { HostFeatures } from "../../host/options.js";
import type { Inst } from "../../ir/inst.js";
import { op } from "../../ir/ops/index.js";
import { rewrite, rewriteOps } from "../../ir/rewrite.js";
import { F32 } from "../../ir/types.js";
import { simplify } from "../../opt/simplify/index.js";
import { unsupported } from "../../support/errors.js";
import { expandComposite } from "../legalize/composites.js";
import { expandConstants } from "../legalize/constants.js";
import { fuse, fuseInPlace } from "../legalize/floats/fuse.js";
import type { Refuse } from "../legalize/refusal.js";
import { hasScalar } from "../legalize/values.js";
import { lowerWidths, missingScalars } from "../legalize/widths/index.js";

const INTEGER_BITS = [8, 16, 64] as const;

const refuse: Refuse = (what, at) =>
  unsupported(`the shader needs shaderInt64, which the host lacks, for its ${what}`, { offset: at?.offset });

/** Where there are doubles, `floats` has done it with them. */
export const FUSE_SINGLES: Pass = {
  name: "fuse",
  when: ({ isMachineCode, host: { profile } }) =>
    isMachineCode && !profile.features.fusedFma && !profile.features.shaderFloat64,
  run: ({ fn }) =>
    rewriteOps(fn, op.fma, ({ type, args }, b) => (type === F32 ? fuseInPlace : fuse)(b, args[0]!, args[1]!, args[2]!)),
};

function lacksSome(features: HostFeatures): boolean {
  return !features.shaderFloat16 || INTEGER_BITS.some((bits) => !features[`shaderInt${bits}`]);
}

export const LOWER_WIDTHS: Pass = {
  name: "widths",
  when: (c) => c.isMachineCode && lacksSome(c.host.profile.features),
  run({ module, fn, host }: Compilation): void {
    const { features } = host.profile;
    const integerBits = INTEGER_BITS.filter((bits) => features[`shaderInt${bits}`]);
    const widths = { hasHalves: features.shaderFloat16, integerBits };
    const isMissing = missingScalars(widths);
    const holdsMissing = ({ type }: Pick<Inst, "type">): boolean => hasScalar(type, isMissing);
    expandConstants(fn, { keeps: (constant) => !holdsMissing(constant), refuse });
    rewrite(fn, (inst, b) => (holdsMissing(inst) ? expandComposite(inst, b) : undefined));
    lowerWidths(module, { ...widths, refuse });
    simplify(fn);
  },
};
