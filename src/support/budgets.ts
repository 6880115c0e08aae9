/**
 * The bounds on the compiler's effort, each with what is lost when it is spent. `--stats` names those that were.
 * What the compiler does not accept at all is in `limits.ts`.
 */

/** All that these can cost is that code with masks keeps them, and so needs a wave mode. */
export const MASK_BUDGETS = {
  /** A condition is not seen to lie within its mask. */
  maskConditionDepth: 4,
  /** A condition is not seen to fail in all lanes at once. */
  scalarConditionDepth: 8,
  /** A lane does not learn the parts of a condition from its outcome. */
  learningDepth: 8,
  /** A scope's further copies for sleeping lanes are merged and forget where those wake. */
  sleepingCopies: 33,
  /** A detour that rejoins the direct way after more scopes is not seen to. */
  detourScopes: 24,
  /** Once detours have been through the whole shader this often, further branches stay votes. */
  detourPasses: 64,
  /** A value is not seen to be the same after a detour. */
  steadyValueDepth: 6,
  /** With more work on a lane's bits, or more bits that hang together, every poisoned value counts as read. */
  bitSteps: 1 << 20,
  bitVariables: 400,
  /** The same where more plans have been built in vain. */
  poisonRounds: 4,
  /** A boolean is not seen to depend on what lies deeper. */
  bitDepth: 200,
  /** The comparisons of a word with more constants are not seen to hang together. */
  bitBounds: 24,
  /** A value is not seen to be the same in all lanes of a mask. */
  agreementDepth: 5,
} as const;

export const BUDGETS = {
  ...MASK_BUDGETS,
  /** Where one region after another turns out to need the wave, all of the shader stays in wave form. */
  regionRounds: 16,
  /** A constant of SPIR-V input stays opaque, since a few words can describe a vast one. */
  constantScalars: 1 << 20,
  /** An input register that reaches an interpolation through more copies is not inferred to be a barycentric. */
  barycentricCopyDepth: 3,
  /** Likewise, where it gets there by a later one of its copies. */
  barycentricCopies: 3,
  /** An interpolation whose operands lie farther from their barycentrics takes a slower form, or is refused. */
  interpolationDepth: 24,
  /** A division that was spelled with mantissas and exponents stays so. */
  divisionDepth: 4,

  /** A jump table that was not given is stale unless it is the very one guessed, since checking it costs each draw. */
  jumpTableChecks: 512,

  /** With more for each block, SSA puts a phi at every join. In a ladder, each rung's frontier has all later ones. */
  frontierEntries: 64,
  /** With more visits of each block, all that lies between a varying branch and its join counts as varying. */
  divergenceVisits: 128,
  /** Later branches on a value tell nothing of its range, so a check may stay. */
  boundsFacts: 256,
  /** Some folding is left undone. */
  simplifyRounds: 8,
  /** Phis that only hand one value round stay. */
  phiWebRounds: 16,
  /** Parts of a branch's condition are tested again behind it. */
  branchFacts: 8,
  /** Two branches stay two, with a guard for their shared target. */
  foldedBranches: 24,
  /** A local variable of a ray-tracing shader stays in memory. */
  promotedWords: 256,

  /** Scalar work that lay under a mask stays in two copies, and a descriptor that it loads may not be traced. */
  rejoinDepth: 24,
  /** A wave-aggregated atomic with deeper arithmetic on its count of lanes stays one, and needs the wave. */
  aggregateCountDepth: 10,
  /** The same for the additions around a lane's share of the result. */
  aggregateSumDepth: 3,
  /** Likewise, where more values lie between the atomic and each lane's result. */
  aggregateResults: 48,

  /** A waterfall loop with more tests, such as an image's and then its sampler's, stays and needs the wave. */
  waterfallTests: 4,
  /** Likewise, with more blocks in a turn that does not serve the lane. */
  waterfallBlocks: 16,
  /** Likewise, with a deeper condition in such a turn. */
  waterfallConditionDepth: 6,
  /** Likewise, with more values made of its broadcast before one chooses a resource. */
  waterfallUses: 64,
  /** The descriptor in a waterfall loop that stays may not be traced to its table. */
  ownDescriptorDepth: 8,
  /** A ladder of permutes with a deeper test of the lane does not become one scan of the host's. */
  scanConditionDepth: 6,
  /** Likewise, where it finds its lanes in a ballot by a longer computation. */
  rankDepth: 24,
  /** Likewise, where more blocks lie between a loop over the lanes and the branch which shows that there is one. */
  guardBlocks: 256,

  /** Further pairs of accesses are ordered, though they might be shown apart. */
  racePairs: 1 << 16,
  /** Likewise, where lanes that wait look ahead at more accesses in all. */
  raceSteps: 1 << 20,
  /** Likewise, where an address is a sum of more parts. */
  raceAddressParts: 64,
  /** More values that threads keep across rounds share variables, and a resource is not traced through those. */
  roundVariables: 128,
  /** With more loads from one address that might meet a store, the barriers that depend on them run in rounds. */
  steadiedLoads: 24,

  /** A descriptor or pointer at the end of a longer chain is not traced, and needs a table at run time. */
  traceDepth: 96,
  /** Likewise, where it is one of more candidates. */
  choiceCandidates: 16,
  /** Likewise, where more phis and selects choose it. */
  choiceForks: 64,
  /** Likewise, where it is a longer computation from those. */
  choiceDepth: 10,
  /** The pointer in a longer sum is not found, so the access goes through the page table. */
  addressTerms: 12,
  /** What a loop counts has no range, so the shared memory that it indexes is checked. */
  boundsRounds: 24,
  /** A descriptor whose unused bits come from a longer computation is not traced. */
  unusedBitsDepth: 10,

  /** In a function of more blocks, GLSL gives each phi a variable of its own. */
  sharingBlocks: 4096,
  /** The rest of a function stays scalar in GLSL. */
  vectorSteps: 20_000_000,

  // Ordinary shaders reach these all the time, so they are read directly and not reported.
  /** An assumption that was last made before more others is listed again. */
  recentAssumptions: 128,
  /** Indexed registers stay values while their selects are no more than this, and then become an array. */
  registerSelects: 2048,
  /** A scalar that is one of several constants keeps only its bound, so a jump by it may be refused. */
  jumpChoices: 64,
  /** A lane whose number is made of more parts is not seen to be the first or the last of a mask. */
  laneNumberParts: 32,
  /** More values than this do not share one variable in GLSL. */
  sharedValues: 64,
  /** Scalars that only deeper operands would show to be a vector stay scalars in GLSL. */
  vectorDepth: 5,
  /** A shuffle from a lane that a vote chose stays a shuffle, where a broadcast would do. */
  votedLaneDepth: 6,
  /** Accesses are ordered that might be shown apart, where an address is a longer computation. */
  raceAddressDepth: 24,
  /** Likewise, where the range of a value goes through more phis. */
  racePhiDepth: 2,
  /** Likewise, where more loops advance its pointer. */
  raceObjectDepth: 4,
  /** A word's high bits are not seen to be clear, so a mask or a range check stays. */
  knownBitsDepth: 4,
  /** A word is not seen to be small, so more banks are bound, a check stays, or a pointer gets no binding. */
  rangeDepth: 8,
  /** A branch does not narrow an address that is a longer computation from what it tests. */
  boundsDepth: 12,
  /** An address that is a sum of more parts is divided as a whole, and its stride is not seen. */
  linearParts: 24,
  /** A larger function of a lane's bits forgets the oldest, so a poisoned value may count as read. */
  bitNodes: 128,
  /** A mask is not seen to be off where one that it was narrowed from is. */
  conjunctDepth: 3,
  /** A larger scope is not copied to lead a lane past a test whose outcome it knows. */
  threadedInstructions: 12,
  /** An empty block stays before a wider join, where the work would grow with the square of the edges. */
  joinedEdges: 16,
  /** The further tokens that may be on top of a control stack at one place are followed as one. */
  stackTops: 8,
} as const;

export type Budget = keyof typeof BUDGETS;

let spent: Set<Budget> | undefined;

/** Whether `need` is more than a budget allows, which is then spent. Ask last, when nothing else stops the work. */
export function overBudget(name: Budget, need: number): boolean {
  if (need <= BUDGETS[name]) return false;
  spent?.add(name);
  return true;
}

/** Takes back budgets that turned out to cost nothing, since the work that spent them succeeded. */
export function refund(budgets: Partial<typeof BUDGETS>): void {
  for (const name of spent ?? []) if (name in budgets) spent!.delete(name);
}

/** Runs one compile on budgets of its own. A callback of the caller's may start another within it. */
export function withBudgets<Result>(record: Set<Budget>, compile: () => Result): Result {
  const outer = spent;
  spent = record;
  try {
    return compile();
  } finally {
    spent = outer;
  }
}
