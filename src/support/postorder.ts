/**
 * The nodes that `root` reaches, in reverse postorder. An earlier successor comes before a later one where both may.
 * `successorsOf` is asked once for each node, and may look at which have been `seen` by then.
 */
export function reversePostorder<Node>(
  root: Node,
  successorsOf: (node: Node, seen: ReadonlySet<Node>) => readonly Node[],
): Node[] {
  const seen = new Set<Node>();
  const enter = (node: Node): { node: Node; successors: readonly Node[]; left: number } => {
    const successors = successorsOf(node, seen.add(node));
    return { node, successors, left: successors.length };
  };
  const postorder: Node[] = [];
  const path = [enter(root)];
  while (path.length > 0) {
    const top = path[path.length - 1]!;
    if (top.left === 0) postorder.push(path.pop()!.node);
    else if (!seen.has(top.successors[--top.left]!)) path.push(enter(top.successors[top.left]!));
  }
  return postorder.reverse();
}
