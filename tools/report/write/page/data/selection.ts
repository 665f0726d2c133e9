// The samples that pass the filters, and what they weigh at each node.
import type {Nodes, Profile, Rows, Thread} from './profile';

export interface Cost {
  weight: number;
  samples: number;
}

export function noCost(): Cost {
  return {weight: 0, samples: 0};
}

/** Slices of the timeline, or rows: from the first up to but not including the second. */
export type Range = [number, number];

/** `filter` is empty, or one of `name:NAME`, `pid:N` and `tid:N`. */
export function passes(thread: Thread, filter: string): boolean {
  return !filter || filter === `name:${thread.name}` || filter === `pid:${thread.pid}` ||
      filter === `tid:${thread.tid}`;
}

export class Selection {
  /** Sums over the stacks before each, so that a subtree costs a subtraction. */
  readonly weightBefore: Float64Array;
  readonly samplesBefore: Float64Array;
  private readonly nodes: Nodes;
  readonly all: Cost;
  /** For the timeline, which shows time outside the range too. */
  readonly bySlice: Float64Array;
  readonly bySliceInAnyThread: Float64Array;
  /** For the list of threads, which shows those outside the filter too. */
  readonly byThread: Float64Array;

  constructor(profile: Profile, series: number[], threadFilter: string, range: Range) {
    const {rows, threads, slices} = profile;
    const stacks = profile.counts.stacks;
    const weight = this.weightBefore = new Float64Array(stacks + 1);
    const samples = this.samplesBefore = new Float64Array(stacks + 1);
    this.nodes = profile.nodes;
    this.bySlice = new Float64Array(slices);
    this.bySliceInAnyThread = new Float64Array(slices);
    this.byThread = new Float64Array(threads.length);

    const passing = Uint8Array.from(threads, (thread) => passes(thread, threadFilter) ? 1 : 0);
    for (const id of series) this.addRows(rows, rows.ofSeries[id], passing, range);
    for (let stack = 0; stack < stacks; ++stack) {
      weight[stack + 1] += weight[stack];
      samples[stack + 1] += samples[stack];
    }
    this.all = {weight: weight[stacks], samples: samples[stacks]};
  }

  private addRows(rows: Rows, [first, end]: Range, passing: Uint8Array, [from, to]: Range): void {
    const {stack, thread, slice, samples, weight} = rows;
    const {weightBefore, samplesBefore, bySlice, bySliceInAnyThread, byThread} = this;
    for (let row = first; row < end; ++row) {
      const inRange = slice[row] >= from && slice[row] < to;
      bySliceInAnyThread[slice[row]] += weight[row];
      if (inRange) byThread[thread[row]] += weight[row];
      if (!passing[thread[row]]) continue;
      bySlice[slice[row]] += weight[row];
      if (!inRange) continue;
      weightBefore[stack[row] + 1] += weight[row];
      samplesBefore[stack[row] + 1] += samples[row];
    }
  }

  /** The weight of the stacks that end at the nodes from `first` to `last`. */
  weightBetween(first: number, last: number): number {
    const before = this.nodes.stacksBefore;
    return this.weightBefore[before[last]] - this.weightBefore[before[first]];
  }

  samplesBetween(first: number, last: number): number {
    const before = this.nodes.stacksBefore;
    return this.samplesBefore[before[last]] - this.samplesBefore[before[first]];
  }

  /** Adds the stacks that end at the node. */
  addSelf(cost: Cost, node: number): void {
    cost.weight += this.weightBetween(node, node + 1);
    cost.samples += this.samplesBetween(node, node + 1);
  }

  /** Adds the stacks that pass through the node. */
  addTotal(cost: Cost, node: number): void {
    cost.weight += this.weightBetween(node, this.nodes.end[node]);
    cost.samples += this.samplesBetween(node, this.nodes.end[node]);
  }
}
