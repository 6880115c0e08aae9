/** Which jumps `break` and `continue` can make at some point of the output. */
import type { Statement } from "../tree.js";
import { allGoTo, type Jump, type Jumps, land, merged } from "./jumps.js";
import type { Loop, Node } from "./nodes.js";

/** A loop that is being written. */
export class OpenLoop {
  /** The jumps that left it by `break`. */
  breaks: Jumps = undefined;
  hasContinue = false;

  constructor(readonly loop: Loop) {}
}

/** A switch that is being written. */
export class OpenSwitch {
  breaks: Jumps = undefined;

  /** `follow` is the node written next after the switch. */
  constructor(
    readonly follow: Node,
    readonly letsLoopBreakThrough: boolean,
  ) {}
}

export class Scope {
  /** `openSwitch` is the innermost switch inside the innermost loop. */
  constructor(
    readonly openLoop: OpenLoop | undefined,
    readonly openSwitch: OpenSwitch | undefined,
  ) {}

  /** The one `break` or `continue` that suits all of the jumps, if there is one. It then takes them over. */
  escape(jumps: Jump): Statement | undefined {
    const { openLoop, openSwitch } = this;
    const nearest = jumps.target.position;
    if (openLoop && allGoTo(jumps, openLoop.loop.continueTarget)) {
      land(jumps, jumps.target);
      openLoop.hasContinue = true;
      return { kind: "continue" };
    }
    if (openLoop && nearest > openLoop.loop.repeat.position && (openSwitch?.letsLoopBreakThrough ?? true)) {
      openLoop.breaks = merged(openLoop.breaks, jumps);
      return { kind: "break", from: "loop" };
    }
    if (openSwitch && nearest >= openSwitch.follow.position) {
      openSwitch.breaks = merged(openSwitch.breaks, jumps);
      return { kind: "break", from: "switch" };
    }
    return undefined;
  }
}
