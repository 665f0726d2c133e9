// What functions, calls and lines cost. A sample counts once in each figure,
// however often recursion repeats the function, the call or the line in it.
import type {Profile} from './profile';
import {type Cost, noCost, type Selection} from './selection';

export interface Figures {
  self: Cost;
  total: Cost;
}

export function figuresByFunction({nodes, functions}: Profile, selection: Selection): Figures[] {
  const {count, func, end, outermost, stacksBefore} = nodes;
  const {weightBefore, samplesBefore} = selection;
  // This loop meets millions of nodes, so it adds up in a flat array.
  const sums = new Float64Array(4 * functions.length);
  const add = (at: number, firstStack: number, endStack: number) => {
    sums[at] += weightBefore[endStack] - weightBefore[firstStack];
    sums[at + 1] += samplesBefore[endStack] - samplesBefore[firstStack];
  };
  for (let node = 1; node < count; ++node) {
    const first = stacksBefore[node];
    if (stacksBefore[node + 1] !== first) add(4 * func[node], first, first + 1);
    if (outermost[node]) add(4 * func[node] + 2, first, stacksBefore[end[node]]);
  }
  const cost = (at: number) => ({weight: sums[at], samples: sums[at + 1]});
  return functions.map((_, id) => ({self: cost(4 * id), total: cost(4 * id + 2)}));
}

/** The samples with any frame in a function for which `matches` has a 1. */
export function costOfMatches({nodes}: Profile, selection: Selection, matches: Uint8Array): Cost {
  const cost = noCost();
  for (let node = 1; node < nodes.count;) {
    if (matches[nodes.func[node]]) {
      selection.addTotal(cost, node);
      node = nodes.end[node];
    } else {
      ++node;
    }
  }
  return cost;
}

/** Figures by key. Nodes must come in order. */
class Tally<Key> {
  readonly entries = new Map<Key, Figures&{countedUntil: number}>();
  constructor(private readonly profile: Profile, private readonly selection: Selection) {}

  add(key: Key, node: number): void {
    let entry = this.entries.get(key);
    if (!entry) {
      entry = {self: noCost(), total: noCost(), countedUntil: 0};
      this.entries.set(key, entry);
    }
    this.selection.addSelf(entry.self, node);
    if (node >= entry.countedUntil) {
      this.selection.addTotal(entry.total, node);
      entry.countedUntil = this.profile.nodes.end[node];
    }
  }
}

/** A function's neighbours, merged over every place where it appears. */
export interface Surroundings {
  callers: Map<number, Figures>;
  callees: Map<number, Figures>;
  /** By `FILE:LINE`. */
  lines: Map<string, Figures>;
}

export function surroundingsOf(
    profile: Profile, selection: Selection, chosen: number): Surroundings {
  const {count, func, parent, site} = profile.nodes;
  const callers = new Tally<number>(profile, selection);
  const callees = new Tally<number>(profile, selection);
  const lines = new Tally<string>(profile, selection);
  const lineOfSite = profile.sites.map(
      (each) => each.func === chosen && each.line ? `${each.file}:${each.line}` : '');
  for (let node = 1; node < count; ++node) {
    if (func[parent[node]] === chosen) callees.add(func[node], node);
    if (func[node] !== chosen) continue;
    if (parent[node]) callers.add(func[parent[node]], node);
    if (lineOfSite[site[node]]) lines.add(lineOfSite[site[node]], node);
  }
  return {callers: callers.entries, callees: callees.entries, lines: lines.entries};
}
