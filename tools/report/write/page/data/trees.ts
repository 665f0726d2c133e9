// The trees that the graph draws. A box's children are made when they are first
// wanted, so a view costs what is wide enough to see. No walk recurses: stacks
// are thousands of frames deep.
import type {Nodes, Profile} from './profile';
import {fold, type Folding} from './recursion';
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

/** The frames of a function that no other frame of it is above; 0 is the root. */
function outermostNodes(nodes: Nodes, func: number): number[] {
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

export abstract class Tree {
  readonly root: Box;
  protected readonly nodes: Nodes;
  private found = new Map<number, Box>();

  constructor(private readonly profile: Profile, func: number) {
    this.nodes = profile.nodes;
    this.root = newBox(func, null);
  }

  /** Heaviest first. */
  childrenOf(box: Box): Box[] {
    if (box.children) return box.children;
    this.found = new Map();
    this.findChildren(box);
    const {functions} = this.profile;
    box.children = [...this.found.values()].sort(
        (a, b) =>
            b.weight - a.weight || (functions[a.func].name < functions[b.func].name ? -1 : 1));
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
    let child = this.found.get(func);
    if (!child) this.found.set(func, child = newBox(func, box));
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

export class FoldedCallees extends Tree {
  private readonly weight = new Float64Array(this.nodes.count);
  private readonly samples = new Uint32Array(this.nodes.count);
  private readonly firstChild = new Int32Array(this.nodes.count);
  private readonly nextSibling = new Int32Array(this.nodes.count);

  constructor(profile: Profile, selection: Selection, func: number, whole: Folding) {
    super(profile, func);
    const {weight, samples, firstChild, nextSibling} = this;
    const {end, stacksBefore} = this.nodes;
    const roots = outermostNodes(this.nodes, func);
    const {standIn, caller} = func ? fold(this.nodes, roots) : whole;
    for (const root of roots) {
      // Stand-ins and callers come earlier, so a node is complete when reached.
      for (let node = end[root] - 1; node >= root; --node) {
        if (stacksBefore[node] !== stacksBefore[node + 1]) {
          weight[standIn[node]] += selection.weightBetween(node, node + 1);
          samples[standIn[node]] += selection.samplesBetween(node, node + 1);
        }
        if (node === root || !weight[node]) continue;
        weight[caller[node]] += weight[node];
        samples[caller[node]] += samples[node];
        nextSibling[node] = firstChild[caller[node]];
        firstChild[caller[node]] = node;
      }
      selection.addTotal(this.merge(this.root, root), root);
    }
  }

  protected findChildren(box: Box): void {
    for (const node of box.nodes) {
      for (let at = this.firstChild[node]; at; at = this.nextSibling[at]) {
        const child = this.childFor(box, at);
        child.weight += this.weight[at];
        child.samples += this.samples[at];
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
      private readonly folding: Folding|null) {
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
