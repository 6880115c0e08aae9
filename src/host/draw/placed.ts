/** A binding, and where a draw program leaves what goes into it. */
export interface Placed<Resource, Type extends string = string> {
  resource: Resource;
  type: Type;
  /** The first word of its range, or of its elements. */
  at: number;
  count: number;
  /** The first word of a buffer that the program fills. */
  bytesAt?: number;
}
