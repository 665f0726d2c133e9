// Folds recursion, direct or not. When a function comes again on a stack, the
// stack goes on from its first frame: a b a c becomes a c. So each call that
// remains did happen, and each sample stays in the function that it hit.
import type {Nodes} from './profile';

export interface Folding {
  /** The node that stands for each: itself, or the ancestor that it repeats. */
  standIn: Int32Array;
  /** Each node's caller once the stack above it is folded. */
  caller: Int32Array;
}

/** Folds the subtrees of `roots`, each as if it were a whole stack. */
export function fold(nodes: Nodes, roots: number[]): Folding {
  const {func, parent, end, outermost} = nodes;
  const standIn = new Int32Array(nodes.count);
  const caller = new Int32Array(nodes.count);
  for (const root of roots) {
    standIn[root] = root;
    for (let node = root + 1; node < end[root]; ++node) {
      caller[node] = standIn[parent[node]];
      standIn[node] = node;
      if (outermost[node]) continue;
      let above = caller[node];
      while (above !== root && func[above] !== func[node]) above = caller[above];
      if (func[above] === func[node]) standIn[node] = above;
    }
  }
  return {standIn, caller};
}
