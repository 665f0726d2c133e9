// The trees that the graph draws. A box's children are made when they are first
// wanted, so a view costs what is wide enough to see. No walk recurses: stacks
// are thousands of frames deep.
import type {Nodes, Profile} from './profile';
import {type FoldedTree, outermostNodes} from './recursion';
import {type Cost, noCost, type Selection} from './selection';

export interface Box extends Cost {
  func: number;
  parent: Box|null;
  depth: number;
  /** The weight to its left. */
  start: number;
  /** In all of its samples. */
  inlined: boolean;
  /** The nodes merged into it. */
  nodes: number[];
  /** In a tree of callers, the node that each of `nodes` was reached from. */
  origins: number[];
  children: Box[]|null;
}

function newBox(func: number, parent: Box|null): Box {
  return {
    weight: 0,
    samples: 0,
    func,
    parent,
    depth: parent ? parent.depth + 1 : 0,
    start: 0,
    inlined: func !== 0,
    nodes: [],
    origins: [],
    children: null,
  };
}

export abstract class Tree {
  readonly root: Box;
  protected readonly nodes: Nodes;
  /** By function, the last box that was made for it. */
  private readonly latest: (Box|undefined)[];

  constructor(private readonly profile: Profile, func: number) {
    this.nodes = profile.nodes;
    this.root = newBox(func, null);
    this.latest = profile.functions.map(() => undefined);
  }

  /** Heaviest first. */
  childrenOf(box: Box): Box[] {
    if (box.children) return box.children;
    box.children = [];
    this.findChildren(box);

    box.children.sort((a, b) => b.weight - a.weight || a.func - b.func);
    let start = box.start;
    for (const child of box.children) {
      child.start = start;
      start += child.weight;
    }
    return box.children;
  }

  /** Calls `childFor` with each node next to the box's, and adds its cost. */
  protected abstract findChildren(box: Box): void;

  protected childFor(box: Box, node: number): Box {
    const func = this.nodes.func[node];
    let child = this.latest[func];
    if (child?.parent !== box) {
      child = this.latest[func] = newBox(func, box);
      box.children?.push(child);
    }
    return this.merge(child, node);
  }

  protected merge(box: Box, node: number): Box {
    box.nodes.push(node);
    box.inlined &&= this.profile.sites[this.nodes.site[node]].inlined;
    return box;
  }
}

/** What a function calls; for function 0, the flame graph. */
export class Callees extends Tree {
  constructor(profile: Profile, private readonly selection: Selection, func: number) {
    super(profile, func);
    for (const node of outermostNodes(this.nodes, func))
      selection.addTotal(this.merge(this.root, node), node);
  }

  protected findChildren(box: Box): void {
    const {end} = this.nodes;
    for (const node of box.nodes) {
      for (let child = node + 1; child < end[node]; child = end[child]) {
        if (this.selection.weightBetween(child, end[child]))
          this.selection.addTotal(this.childFor(box, child), child);
      }
    }
  }
}

export class FoldedCallees extends Callees {
  /** Sums over the stacks before each, in the folded tree's order. */
  private readonly weightBefore: Float64Array;
  private readonly samplesBefore: Float64Array;

  constructor(
      profile: Profile, selection: Selection, func: number, private readonly folded: FoldedTree) {
    super(profile, selection, func);
    const weight = this.weightBefore = new Float64Array(folded.leaves.length + 1);
    const samples = this.samplesBefore = new Float64Array(folded.leaves.length + 1);
    folded.leaves.forEach((leaf, at) => {
      weight[at + 1] = weight[at] + selection.weightBetween(leaf, leaf + 1);
      samples[at + 1] = samples[at] + selection.samplesBetween(leaf, leaf + 1);
    });
  }

  protected override findChildren(box: Box): void {
    const {firstChild, nextSibling, leavesEnd, leafCount} = this.folded;
    for (const node of box.nodes) {
      for (let at = firstChild[node]; at; at = nextSibling[at]) {
        const end = leavesEnd[at], first = end - leafCount[at];
        const weight = this.weightBefore[end] - this.weightBefore[first];
        if (!weight) continue;
        const child = this.childFor(box, at);
        child.weight += weight;
        child.samples += this.samplesBefore[end] - this.samplesBefore[first];
      }
    }
  }
}

/** Who calls a function; for function 0, the inverted graph. */
export class Callers extends Tree {
  /** By origin. */
  private readonly costs: Cost[] = [];

  constructor(
      profile: Profile, selection: Selection, func: number,
      private readonly folding: FoldedTree|null) {
    super(profile, func);
    if (func) {
      for (const node of outermostNodes(this.nodes, func))
        this.addOrigin(node, selection, this.nodes.end[node]);
    } else {
      const {count, stacksBefore} = this.nodes;
      for (let node = 1; node < count; ++node) {
        if (stacksBefore[node] !== stacksBefore[node + 1])
          this.addOrigin(node, selection, node + 1);
      }
    }
  }

  private addOrigin(node: number, selection: Selection, end: number): void {
    const cost = noCost();
    cost.weight = selection.weightBetween(node, end);
    cost.samples = selection.samplesBetween(node, end);
    if (cost.weight) {
      this.merge(this.root, this.folding?.standIn[node] ?? node);
      this.charge(this.root, this.costs.push(cost) - 1);
    }
  }

  private charge(box: Box, origin: number): void {
    box.origins.push(origin);
    box.weight += this.costs[origin].weight;
    box.samples += this.costs[origin].samples;
  }

  protected findChildren(box: Box): void {
    const caller = this.folding?.caller ?? this.nodes.parent;
    for (let at = 0; at < box.nodes.length; ++at) {
      // The inverted graph's root holds the sampled frames themselves.
      const next = box.func ? caller[box.nodes[at]] : box.nodes[at];
      if (next) this.charge(this.childFor(box, next), box.origins[at]);
    }
  }
}
