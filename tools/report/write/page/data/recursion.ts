// Folds recursion, direct or not. When a function comes again on a stack, the
// stack goes on from its first frame: a b a c becomes a c. So each call that
// remains did happen, and each sample stays in the function that it hit.
import type {Nodes} from './profile';

/** The frames of a function that no other frame of it is above; 0 is the root. */
export function outermostNodes(nodes: Nodes, func: number): number[] {
  const found = [];
  for (let node = 0; node < nodes.count;) {
    if (nodes.func[node] === func) {
      found.push(node);
      node = nodes.end[node];
    } else {
      ++node;
    }
  }
  return found;
}

/** The stacks from a function's outermost frames inwards, folded. It serves any selection. */
export class FoldedTree {
  private readonly perNode = () => new Int32Array(this.nodes.count);
  /** The node that stands for each: itself, or the ancestor that it repeats. */
  readonly standIn = this.perNode();
  /** Each node's caller once the stack above it is folded. */
  readonly caller = this.perNode();
  readonly firstChild = this.perNode();
  readonly nextSibling = this.perNode();
  /** The nodes at which stacks end. Those below a node are the `leafCount` before `leavesEnd`. */
  readonly leaves: Int32Array;
  readonly leafCount = this.perNode();
  readonly leavesEnd = this.perNode();

  constructor(private readonly nodes: Nodes, func: number) {
    const roots = outermostNodes(nodes, func);
    let count = 0;
    for (const root of roots) {
      this.fold(root);
      this.link(root);
      this.leavesEnd[root] = count;
      count += this.leafCount[root];
    }
    this.leaves = new Int32Array(count);
    for (const root of roots) this.placeLeaves(root);
  }

  private fold(root: number): void {
    const {func, parent, outermost, stacksBefore} = this.nodes, {standIn, caller, leafCount} = this;
    for (let node = root, end = this.nodes.end[root]; node < end; ++node) {
      standIn[node] = node;
      if (node !== root) caller[node] = standIn[parent[node]];
      if (node !== root && !outermost[node]) {
        let above = caller[node];
        while (above !== root && func[above] !== func[node]) above = caller[above];
        if (func[above] === func[node]) standIn[node] = above;
      }
      leafCount[standIn[node]] += stacksBefore[node + 1] - stacksBefore[node];
    }
  }

  /** Callers come earlier, so a node's count is complete when it is reached. */
  private link(root: number): void {
    const {caller, leafCount, firstChild, nextSibling} = this;
    for (let node = this.nodes.end[root] - 1; node > root; --node) {
      if (!leafCount[node]) continue;
      leafCount[caller[node]] += leafCount[node];
      nextSibling[node] = firstChild[caller[node]];
      firstChild[caller[node]] = node;
    }
  }

  /** Meanwhile `leavesEnd` is the end of the places that are given out so far. */
  private placeLeaves(root: number): void {
    const {stacksBefore} = this.nodes, {standIn, caller, leaves, leafCount, leavesEnd} = this;
    for (let node = root, end = this.nodes.end[root]; node < end; ++node) {
      if (node !== root && leafCount[node]) {
        leavesEnd[node] = leavesEnd[caller[node]];
        leavesEnd[caller[node]] += leafCount[node];
      }
      if (stacksBefore[node + 1] !== stacksBefore[node]) leaves[leavesEnd[standIn[node]]++] = node;
    }
  }
}
