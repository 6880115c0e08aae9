/** Whose fault a failure is. Each kind has its own exit code. */
export type ErrorKind = "input" | "usage" | "unsupported" | "limit" | "bug";

const EXIT_CODES: Record<ErrorKind, number> = { input: 1, usage: 2, unsupported: 3, limit: 4, bug: 70 };

/** Where a failure lies and what to do about it. */
export interface ErrorDetails {
  /** The file at fault, where the thrower knows it. */
  file?: string;
  /** Byte offset in the code or file. */
  offset?: number;
  /** Mnemonic of the guest instruction at fault. */
  instruction?: string;
  /** The other mnemonics in the shader that cannot be translated either, so that a user learns of all at once. */
  otherInstructions?: readonly string[];
  /** What the user can do, as a sentence. */
  advice?: string;
}

/** Every failure that wavelift reports on purpose. `message` is the cause alone. */
export class WaveliftError extends Error {
  override readonly name = "WaveliftError";
  readonly kind: ErrorKind;
  readonly details: ErrorDetails;

  constructor(kind: ErrorKind, message: string, details: ErrorDetails = {}) {
    super(message);
    this.kind = kind;
    this.details = details;
  }

  get exitCode(): number {
    return EXIT_CODES[this.kind];
  }
}

/** The file is no shader at all, which a folder run passes over. */
export class NoShader extends WaveliftError {
  constructor(message: string, details?: ErrorDetails) {
    super("input", message, details);
  }
}

/** The input is malformed. */
export function badInput(message: string, details?: ErrorDetails): WaveliftError {
  return new WaveliftError("input", message, details);
}

/** The flags or options contradict each other or the input. */
export function badUsage(message: string, details?: ErrorDetails): WaveliftError {
  return new WaveliftError("usage", message, details);
}

/** The input is valid, but cannot be translated exactly. */
export function unsupported(message: string, details?: ErrorDetails): WaveliftError {
  return new WaveliftError("unsupported", message, details);
}

/** The input is past a limit stated in `limits.ts`. */
export function pastLimit(message: string, details?: ErrorDetails): WaveliftError {
  return new WaveliftError("limit", message, details);
}

/** One of our own invariants does not hold. */
export function bug(message: string, details?: ErrorDetails): WaveliftError {
  return new WaveliftError("bug", message, details);
}

/** Runs `work`, and blames `file` for any failure that names none. */
export function blaming<Result>(file: string | undefined, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (error instanceof WaveliftError) error.details.file ??= file;
    throw error;
  }
}
