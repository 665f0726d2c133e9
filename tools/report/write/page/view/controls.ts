// The heading, the search, the graph's tabs and the legend.
import type {Choose} from '../address';
import type {Kind} from '../data/profile';
import {type Model, VIEWS} from '../model';

import {byId, element} from './dom';
import {changeElements, counted, percent} from './format';

const KINDS: [Kind, string][] = [
  ['program', 'Program'],
  ['library', 'Library'],
  ['kernel', 'Kernel'],
  ['jit', 'JIT'],
  ['interpreted', 'Interpreted'],
  ['waiting', 'Off CPU'],
  ['unknown', 'Unknown'],
];
const CHANGES = [
  ['gained', 'More self time'],
  ['lost', 'Less'],
  ['gained-below', 'More in callees'],
  ['lost-below', 'Less'],
  ['marker', 'Within noise (~)'],
];

export class Controls {
  private readonly search = byId<HTMLInputElement>('search');
  private readonly pattern = byId<HTMLInputElement>('pattern');
  private readonly fold = byId<HTMLInputElement>('fold');
  private readonly measure = byId<HTMLSelectElement>('measure');

  constructor(private readonly model: Model, choose: Choose) {
    const {search, pattern, fold, measure} = this;
    this.describeProfile();
    search.oninput = () => choose({search: search.value}, true);
    pattern.onchange = () => choose({pattern: pattern.checked ? 'yes' : ''}, true);
    fold.onchange = () => choose({fold: fold.checked ? 'yes' : 'no', zoom: ''});
    measure.onchange = () => choose({measure: measure.value, zoom: ''});
    byId('reset').onclick = () => choose({zoom: ''});
    for (const view of VIEWS) {
      // Naming the function makes a link to its callers mean the same later.
      byId(`view-${view}`).onclick = () =>
          choose({view, zoom: '', function: model.keyOf(model.chosen)});
    }
  }

  private describeProfile(): void {
    const {profile, compares} = this.model;
    const title = profile.title + (compares ? ` against ${profile.baseTitle}` : '');
    document.title = `${title} - fpchain`;
    document.body.classList.toggle('compares', compares);
    byId('title').textContent = title;
    byId('totals').textContent = profile.summary;
    byId('whole').textContent = profile.whole;
    byId('base-totals').textContent = compares ? `Base: ${profile.baseSummary}` : '';
    this.measure.append(...profile.measures.map(({name}) => new Option(name)));
    this.measure.hidden = profile.measures.length < 2;
    const present = new Set(profile.functions.map(({kind}) => kind));
    const legend = compares ? CHANGES : KINDS.filter(([k]) => present.has(k));
    byId('legend').append(...legend.map(([kind, text]) => element('span', `swatch ${kind}`, text)));
    if (!compares && profile.sites.some(({inlined}) => inlined))
      byId('legend').append('Paler: inlined');
  }

  private describeSearch(): (Node|string)[] {
    const {model} = this, result = model.searchResult;
    if (result === null || typeof result === 'string') return [result ?? ''];
    if (!model.ranking.length) return ['No match'];
    const cost = model.costOf(result);
    const text =
        `${percent(cost, model.selection().all)} in ${counted(model.ranking.length, 'function')}`;
    if (!model.compares) return [text];
    const change = model.change(model.costOf(result, true), cost);
    return [text, ...changeElements(change, model.measure.unit)];
  }

  draw(): void {
    const {model} = this;
    if (this.search.value !== model.choices.search) this.search.value = model.choices.search;
    this.pattern.checked = Boolean(model.choices.pattern);
    this.fold.checked = model.folds;
    this.measure.value = model.measure.name;
    byId('matched').replaceChildren(...this.describeSearch());
    byId('notice').textContent = model.notice;
    for (const view of VIEWS)
      byId(`view-${view}`).setAttribute('aria-pressed', String(view === model.view));
  }
}
