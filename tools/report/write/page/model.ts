// Everything that follows from the profile and the reader's choices. Each part
// is worked out when it is first wanted, and kept until what it rests on changes.
import type {Choices} from './address';
import {type Change, changeOf} from './data/change';
import {costOfMatches, type Figures, figuresByFunction, surroundingsOf} from './data/figures';
import type {Measure, Profile} from './data/profile';
import {FoldedTree} from './data/recursion';
import {type Matches, Search} from './data/search';
import {type Cost, type Range, Selection} from './data/selection';
import {type Box, Callees, Callers, FoldedCallees, type Tree} from './data/trees';

/** Recursion starts out folded if a stack is deeper than this. */
const DEEP_STACK = 100;

export const VIEWS = ['flame', 'inverted', 'callers', 'callees'];

/** Remembers the result for the last arguments. */
export function remember<Args extends unknown[], Result>(compute: (...args: Args) => Result):
    (...args: Args) => Result {
  let last: {args: Args; result: Result}|undefined;
  return (...args) => {
    if (!last || last.args.some((arg, at) => arg !== args[at]))
      last = {args, result: compute(...args)};
    return last.result;
  };
}

/** One of the two profiles of a comparison, or the only one. */
function newSide(profile: Profile) {
  return {
    select: remember(
        (series: number[], thread: string, from: number, to: number) =>
            new Selection(profile, series, thread, [from, to])),
    figures: remember((of: Selection) => figuresByFunction(profile, of)),
    surroundings: remember((of: Selection, func: number) => surroundingsOf(profile, of, func)),
    matched: remember((of: Selection, matches: Uint8Array) => costOfMatches(profile, of, matches)),
  };
}

export class Model {
  private readonly sides = [newSide(this.profile), newSide(this.profile)];
  private readonly search = new Search(this.profile.functions);
  private readonly byName = new Map<string, number[]>();
  private found: Matches|null = null;

  /** `changed` is called when a pattern's matches arrive. */
  constructor(
      readonly profile: Profile, public choices: Choices, private readonly changed: () => void) {
    profile.functions.forEach(({name}, id) => {
      this.byName.set(name, [...this.byName.get(name) ?? [], id]);
    });
  }

  get compares(): boolean {
    return Boolean(this.profile.baseTitle);
  }

  get measure(): Measure {
    const {measures} = this.profile;
    return measures.find(({name}) => name === this.choices.measure) ?? measures[0];
  }

  get range(): Range {
    const {sliceNs, firstSlice, slices} = this.profile;
    const slice = (seconds: string, otherwise: number) => {
      const at = Math.round(parseFloat(seconds) * 1e9 / sliceNs) - firstSlice;
      return Number.isNaN(at) ? otherwise : Math.max(0, Math.min(at, slices));
    };
    return [slice(this.choices.from, 0), slice(this.choices.to, slices)];
  }

  selection(base = false): Selection {
    const series = base ? this.measure.baseSeries : this.measure.series;
    return this.sides[+base].select(series, this.choices.thread, ...this.range);
  }

  figures(base = false): Figures[] {
    return this.sides[+base].figures(this.selection(base));
  }

  surroundings(base = false) {
    return this.sides[+base].surroundings(this.selection(base), this.chosen);
  }

  change(before: Cost, after: Cost): Change {
    return changeOf(
        [before, this.selection(true).all], [after, this.selection().all], this.measure.unit);
  }

  changeIn(func: number, part: keyof Figures): Change {
    return this.change(this.figures(true)[func][part], this.figures()[func][part]);
  }

  private readonly startSearch = remember((text: string, pattern: boolean) => {
    this.search.cancel();
    const arrive = (matches: Matches) => {
      this.found = matches;
      this.changed();
    };
    this.found = !text ? null :
        pattern        ? this.search.pattern(text, arrive) :
                         this.search.literal(text);
  });

  /** Null if there is no search. */
  get searchResult(): Matches|null {
    this.startSearch(this.choices.search, Boolean(this.choices.pattern));
    return this.found;
  }

  get matches(): Uint8Array|null {
    const result = this.searchResult;
    return typeof result === 'string' ? null : result;
  }

  costOf(matches: Uint8Array, base = false): Cost {
    return this.sides[+base].matched(this.selection(base), matches);
  }

  /** A column's name, after a `-` if it is the other way round. */
  get sort(): string {
    // A wait has all its self time in [off-cpu].
    const part = this.measure.unit === 'wait' ? 'total' : 'self';
    return this.choices.sort || (this.compares ? `${part}-change` : part);
  }

  private readonly rank = remember((figures: Figures[], matches: Uint8Array|null, sort: string) => {
    const {functions} = this.profile;
    const base = this.compares ? this.figures(true) : figures;
    const ids = [...functions.keys()].filter(
        (id) => functions[id].kind !== 'marker' && (!matches || matches[id]) &&
            figures[id].total.weight + base[id].total.weight > 0);
    const part = sort.includes('total') ? 'total' : 'self';
    const sizes = figures.map((each, id) => {
      const before = sort.endsWith('change') ? base[id][part].weight : 0;
      return sort.endsWith('name') ? 0 : Math.abs(each[part].weight - before);
    });
    const byTotal = (a: number, b: number) =>
        sort.endsWith('name') ? 0 : figures[b].total.weight - figures[a].total.weight;
    ids.sort(
        (a, b) => sizes[b] - sizes[a] || byTotal(a, b) ||
            (functions[a].name < functions[b].name ? -1 : 1));
    return sort.startsWith('-') ? ids.reverse() : ids;
  });

  /** The table's functions, in order. */
  get ranking(): number[] {
    return this.rank(this.figures(), this.matches, this.sort);
  }

  /** How the address names a function: with its library, if that matters. */
  keyOf(func: number): string {
    const {name, library} = this.profile.functions[func];
    return this.byName.get(name)?.length === 1 ? name : `${name}\t${library}`;
  }

  private named(key: string, among?: number[]): number|undefined {
    const [name, library] = key.split('\t');
    const ids = (this.byName.get(name) ?? []).filter((id) => !among || among.includes(id));
    return ids.find((id) => this.profile.functions[id].library === library) ?? ids[0];
  }

  /** The function that is asked for, or else the table's first; or else 0. */
  get chosen(): number {
    return this.named(this.choices.function) ?? this.ranking[0] ?? 0;
  }

  get view(): string {
    return VIEWS.includes(this.choices.view) ? this.choices.view : VIEWS[0];
  }

  /** Whether the graph grows from the chosen function. */
  get isRooted(): boolean {
    return this.view.startsWith('call');
  }

  get growsTowardsCallers(): boolean {
    return this.view === 'inverted' || this.view === 'callers';
  }

  get folds(): boolean {
    return this.choices.fold ? this.choices.fold === 'yes' :
                               this.profile.nodes.deepest > DEEP_STACK;
  }

  private readonly foldAll = remember(() => new FoldedTree(this.profile.nodes, 0));
  private readonly foldFrom = remember((func: number) => new FoldedTree(this.profile.nodes, func));

  private readonly grow =
      remember((of: Selection, func: number, upwards: boolean, folds: boolean): Tree => {
        if (upwards) return new Callers(this.profile, of, func, folds ? this.foldAll() : null);
        if (!folds) return new Callees(this.profile, of, func);
        return new FoldedCallees(
            this.profile, of, func, func ? this.foldFrom(func) : this.foldAll());
      });

  get tree(): Tree {
    return this.grow(
        this.selection(), this.isRooted ? this.chosen : 0, this.growsTowardsCallers, this.folds);
  }

  private readonly follow = remember((tree: Tree, path: string) => {
    let box = tree.root;
    for (const key of path ? path.split('\n') : []) {
      const children = tree.childrenOf(box);
      const func = this.named(key, children.map((child) => child.func));
      const next = children.find((child) => child.func === func);
      if (!next) return {box, missing: key};
      box = next;
    }
    return {box, missing: ''};
  });

  get zoomed(): Box {
    return this.follow(this.tree, this.choices.zoom).box;
  }

  pathTo(box: Box): string {
    const keys = [];
    for (let at = box; at.parent; at = at.parent) keys.push(this.keyOf(at.func));
    return keys.reverse().join('\n');
  }

  /** What the address asks for that is not here. */
  get notice(): string {
    const name = (key: string) => key.split('\t')[0];
    const {function: wanted, zoom} = this.choices;
    if (!this.selection().all.weight) return 'No samples pass the filters.';
    if (wanted && this.named(wanted) === undefined)
      return `This profile has no function ${name(wanted)}.`;
    const {missing} = this.follow(this.tree, zoom);
    return missing && `The zoom stops short: no samples reach ${name(missing)}.`;
  }
}
