// What functions, calls and lines cost. A sample counts once in each figure,
// however often recursion repeats the function, the call or the line in it.
import type {Profile} from './profile';
import {type Cost, noCost, type Selection} from './selection';

export interface Figures {
  self: Cost;
  total: Cost;
}

export function figuresByFunction({nodes, functions}: Profile, selection: Selection): Figures[] {
  const figures = functions.map(() => ({self: noCost(), total: noCost()}));
  const {func, outermost, stacksBefore} = nodes;
  for (let node = 1; node < nodes.count; ++node) {
    if (outermost[node]) selection.addTotal(figures[func[node]].total, node);
    if (stacksBefore[node] !== stacksBefore[node + 1])
      selection.addSelf(figures[func[node]].self, node);
  }
  return figures;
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
