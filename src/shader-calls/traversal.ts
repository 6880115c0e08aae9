/**
 * The piece that every trace goes to: a ray-query loop that runs the any-hit and intersection shaders in place, and
 * then hands over to a closest-hit or miss shader.
 *
 *   while (proceed) { if (triangle) { anyHit; confirm } else { intersection { report { anyHit } }; generate } }
 *   jump to closestHit, or to miss
 */
import type { Builder } from "../ir/builder.js";
import { Func } from "../ir/func.js";
import type { Inst } from "../ir/inst.js";
import { op } from "../ir/ops/index.js";
import { BOOL, F32, U32, VOID } from "../ir/types.js";
import {
  RayFlags,
  RayQueryCandidateIntersectionType,
  RayQueryCommittedIntersectionType,
  RayQueryIntersection,
  SpvOp,
} from "../spirv-binary/enums.js";
import { isEqual, isNot, loop, returnIf, switchOn } from "./flow.js";
import type { Numbering } from "./numbering.js";
import { isProperty, RayQuery, VEC3 } from "./ray-query.js";
import { type Register, read, readWord, registerOf, Verdict, write, writeWord } from "./registers.js";
import type { Scenes } from "./scenes.js";
import { type HitGroup, plainBuilder } from "./shader.js";
import type { Entry, Tables } from "./tables.js";
import { MISS_INDEX_MASK } from "./targets.js";
import { plus } from "./words.js";

const CANDIDATE = RayQueryIntersection.RayQueryCandidateIntersectionKHR;
const COMMITTED = RayQueryIntersection.RayQueryCommittedIntersectionKHR;
const FRONT_FACING = 0xfe;
const BACK_FACING = 0xff;
const NO_GROUP = 0xffffffff;
/** Only so many bits of a trace's record offset and stride count. */
const HIT_INDEX_MASK = 0xf;

/** The ways in which a piece can pass control on, other than by a call. */
export interface Exits {
  jump(b: Builder, piece: Inst): void;
  return(b: Builder): void;
  missingEntry(b: Builder): void;
}

interface TraversalInputs {
  hitGroups: readonly HitGroup[];
  scenes: Scenes;
  tables: Tables;
  numbering: Numbering;
  exits: Exits;
  /** The empty function that intersection shaders report to. */
  report: Func;
}

export function buildTraversal(inputs: TraversalInputs): Func {
  const fn = new Func("traverse");
  new Traversal(plainBuilder(fn), inputs).build();
  return fn;
}

type Role = keyof HitGroup;

/** For each register that shaders in these roles read, how many of its words. */
function registersRead(groups: readonly HitGroup[], ...roles: Role[]): Map<Register, number> {
  const words = new Map<Register, number>();
  for (const shader of groups.flatMap((group) => roles.map((role) => group[role]))) {
    shader?.fn.forEachInst((inst) => {
      if (inst.op !== op.readRegister) return;
      const { register, word } = registerOf(inst);
      words.set(register, Math.max(words.get(register) ?? 0, word + 1));
    });
  }
  return words;
}

function runGroup(b: Builder, groups: readonly HitGroup[], role: Role, group: Inst): void {
  const cases = groups.flatMap(({ [role]: shader }, index) =>
    shader ? [{ values: [index], body: () => void b.emit(op.call, VOID, [], shader.fn) }] : [],
  );
  switchOn(b, group, cases);
}

function hasFlag(b: Builder, flag: number): Inst {
  return b.op(op.ine, b.op(op.bitAnd, read(b, "rayFlags"), b.u32(flag)), b.u32(0));
}

function copyWords(b: Builder, to: Register, from: Register, count: number): void {
  for (let word = 0; word < count; word++) writeWord(b, to, word, readWord(b, from, word));
}

/** `report(t, kind)` tries a hit on the any-hit shader, and keeps it as the closest so far unless that ignores it. */
function buildReport(fn: Func, groups: readonly HitGroup[], attributeWords: number): void {
  const b = plainBuilder(fn);
  const [t, kind] = [fn.addParameter(F32), fn.addParameter(U32)];
  const closest = read(b, "tMax", F32);
  const inRange = b.and(b.op(op.foge, t, read(b, "tMin", F32)), b.op(op.fole, t, closest));
  write(b, "verdict", Verdict.Ignore);
  b.ifThen(inRange, () => {
    write(b, "verdict", Verdict.Accept);
    write(b, "tMax", t);
    write(b, "hitKind", kind);
    const procedural = groups.map((group) => (group.intersection ? group : {}));
    runGroup(b, procedural, "anyHit", read(b, "anyHitGroup"));
  });
  const accepted = b.not(isEqual(b, read(b, "verdict"), Verdict.Ignore));
  write(b, "tMax", b.select(accepted, t, closest));
  b.ifThen(accepted, () => {
    write(b, "reported", 1);
    write(b, "keptKind", kind);
    copyWords(b, "keptAttributes", "attributes", attributeWords);
    b.ifThen(hasFlag(b, RayFlags.TerminateOnFirstHitKHR), () => write(b, "verdict", Verdict.Terminate));
  });
  b.terminate(op.returnValue, [accepted]);
}

class Traversal {
  private readonly query: RayQuery;
  private readonly groups: readonly HitGroup[];
  /** The registers that closest-hit shaders read. */
  private readonly wantedAtEnd: Map<Register, number>;
  private readonly rayEnd: Inst;

  constructor(
    private readonly b: Builder,
    private readonly inputs: TraversalInputs,
  ) {
    this.query = new RayQuery(b);
    this.groups = inputs.hitGroups;
    this.wantedAtEnd = registersRead(this.groups, "closestHit");
    this.rayEnd = read(b, "tMax", F32);
  }

  build(): void {
    const { b, query, groups } = this;
    buildReport(this.inputs.report, groups, this.wantedAtEnd.get("attributes") ?? 0);
    this.start();
    loop(b, (breakIf) => {
      breakIf(b.not(query.ask(SpvOp.RayQueryProceedKHR, BOOL)));
      const triangle = RayQueryCandidateIntersectionType.RayQueryCandidateIntersectionTriangleKHR;
      const arm = (build: () => void) => (): Inst[] => {
        build();
        return [];
      };
      write(b, "verdict", Verdict.Accept);
      b.ifElse(
        isEqual(b, query.get("type", CANDIDATE), triangle),
        arm(() => this.tryTriangle()),
        arm(() => this.tryBox()),
      );
      breakIf(isEqual(b, read(b, "verdict"), Verdict.Terminate));
    });
    const type = query.get("type", COMMITTED);
    returnIf(b, isEqual(b, type, RayQueryCommittedIntersectionType.RayQueryCommittedIntersectionNoneKHR), () =>
      this.miss(),
    );
    this.hit(isEqual(b, type, RayQueryCommittedIntersectionType.RayQueryCommittedIntersectionTriangleKHR));
    b.terminate(op.return);
  }

  private start(): void {
    const { b, query } = this;
    const { scenes } = this.inputs;
    write(b, "cullMask", b.op(op.bitAnd, read(b, "cullMask"), b.u32(0xff)));
    const ray = [read(b, "rayFlags"), read(b, "cullMask"), read(b, "origin", VEC3), read(b, "tMin", F32)];
    ray.push(read(b, "direction", VEC3), this.rayEnd);
    const cases = scenes.sources.map((source, index) => ({
      values: [index],
      body: () => query.tell(SpvOp.RayQueryInitializeKHR, scenes.handleOf(b, source), ...ray),
    }));
    if (cases.length === 1) cases[0]!.body();
    else switchOn(b, read(b, "scene"), cases);
  }

  /** Ends the piece unless the entry exists. */
  private lookUp(table: "misses" | "hitGroups", index: Inst): Entry {
    const { b } = this;
    const entry = this.inputs.tables.lookUp(b, table, index);
    returnIf(b, isNot(b, entry.exists), () => this.inputs.exits.missingEntry(b));
    return entry;
  }

  private hitGroup(which: number): Entry {
    const { b, query } = this;
    const low = (register: Register): Inst => b.op(op.bitAnd, read(b, register), b.u32(HIT_INDEX_MASK));
    const inInstance = b.op(op.iadd, b.op(op.imul, query.get("geometry", which), low("hitStride")), low("hitOffset"));
    return this.lookUp("hitGroups", b.op(op.iadd, query.get("recordOffset", which), inInstance));
  }

  private describe(which: number, wanted: ReadonlyMap<Register, number>): void {
    for (const register of wanted.keys()) {
      if (isProperty(register)) write(this.b, register, this.query.get(register, which));
    }
  }

  private describeTriangle(which: number): void {
    const { b, query } = this;
    write(b, "attributes", query.get("barycentrics", which));
    write(b, "hitKind", b.select(query.get("frontFace", which), b.u32(FRONT_FACING), b.u32(BACK_FACING)));
  }

  /** A query offers only the triangles that are not opaque. */
  private tryTriangle(): void {
    const { b, query } = this;
    const groups = this.groups.map((group) => (group.intersection ? {} : group));
    if (groups.some((group) => group.anyHit)) {
      const { group } = this.hitGroup(CANDIDATE);
      this.describe(CANDIDATE, registersRead(groups, "anyHit"));
      this.describeTriangle(CANDIDATE);
      write(b, "tMax", query.get("t", CANDIDATE));
      runGroup(b, groups, "anyHit", group);
    }
    b.ifThen(b.not(isEqual(b, read(b, "verdict"), Verdict.Ignore)), () =>
      query.tell(SpvOp.RayQueryConfirmIntersectionKHR),
    );
  }

  private tryBox(): void {
    const { b, query } = this;
    const groups = this.groups.map((group) => (group.intersection ? group : {}));
    if (!groups.some((group) => group.intersection)) return;
    const { group } = this.hitGroup(CANDIDATE);
    this.describe(CANDIDATE, registersRead(groups, "intersection", "anyHit"));
    const isOpaque = query.ask(SpvOp.RayQueryGetIntersectionCandidateAABBOpaqueKHR, BOOL);
    write(b, "anyHitGroup", b.select(isOpaque, b.u32(NO_GROUP), group));
    const none = isEqual(
      b,
      query.get("type", COMMITTED),
      RayQueryCommittedIntersectionType.RayQueryCommittedIntersectionNoneKHR,
    );
    write(b, "tMax", b.select(none, this.rayEnd, query.get("t", COMMITTED)));
    write(b, "reported", 0);
    runGroup(b, groups, "intersection", group);
    b.ifThen(isEqual(b, read(b, "reported"), 1), () => {
      query.tell(SpvOp.RayQueryGenerateIntersectionKHR, read(b, "tMax", F32));
    });
  }

  private miss(): void {
    const { b } = this;
    const { exits, numbering } = this.inputs;
    write(b, "tMax", this.rayEnd);
    const { group, isEmpty } = this.lookUp("misses", b.op(op.bitAnd, read(b, "missIndex"), b.u32(MISS_INDEX_MASK)));
    returnIf(b, isEmpty, () => exits.return(b));
    exits.jump(b, plus(b, group, numbering.misses));
  }

  private hit(isTriangle: Inst): void {
    const { b, query, wantedAtEnd } = this;
    const { exits, numbering } = this.inputs;
    returnIf(b, hasFlag(b, RayFlags.SkipClosestHitShaderKHR), () => exits.return(b));
    const { group, isEmpty } = this.hitGroup(COMMITTED);
    const without = this.groups.flatMap(({ closestHit }, index) => (closestHit ? [] : [isEqual(b, group, index)]));
    returnIf(
      b,
      without.reduce((any, each) => b.or(any, each), isEmpty),
      () => exits.return(b),
    );
    this.describe(COMMITTED, wantedAtEnd);
    write(b, "tMax", query.get("t", COMMITTED));
    if (this.groups.some(({ intersection }) => intersection)) {
      write(b, "hitKind", read(b, "keptKind"));
      copyWords(b, "attributes", "keptAttributes", wantedAtEnd.get("attributes") ?? 0);
    }
    b.ifThen(isTriangle, () => this.describeTriangle(COMMITTED));
    exits.jump(b, plus(b, group, numbering.hitGroups));
  }
}
