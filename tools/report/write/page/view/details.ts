// The chosen function: its figures, callers, callees and source lines.
import type {Choose} from '../address';
import type {Figures, Surroundings} from '../data/figures';
import {noCost} from '../data/selection';
import {type Model, remember} from '../model';

import {byId, element, nameElement} from './dom';
import {changeElements, counted, describeCost, percent} from './format';

const LONGEST_LIST = 50;

export class Details {
  constructor(private readonly model: Model, private readonly choose: Choose) {}

  private summary(part: keyof Figures, title: string): HTMLElement {
    const {model} = this, {unit} = model.measure;
    const cost = model.figures()[model.chosen][part];
    const made = element(
        'span', '', `${title} `, element('strong', '', percent(cost, model.selection().all)),
        ` (${describeCost(cost, unit)})`);
    if (model.compares) made.append(...changeElements(model.changeIn(model.chosen, part), unit));
    return made;
  }

  private link(id: number): HTMLElement {
    const {model} = this, func = model.profile.functions[id];
    if (func.kind === 'marker') return nameElement(func);
    const button = element('button', 'plain', nameElement(func));
    button.onclick = () => {
      const zoom = model.isRooted ? '' : model.choices.zoom;
      this.choose({function: model.keyOf(id), zoom});
      byId('chosen').focus({preventScroll: true});
    };
    return button;
  }

  /** The file's own name is what tells lines apart, so the folder is a hint. */
  private line(place: string): HTMLElement {
    const colon = place.lastIndexOf(':'), file = place.slice(place.lastIndexOf('/') + 1, colon);
    const made = element('span', 'place', element('span', 'file', file), place.slice(colon));
    made.title = place;
    return made;
  }

  private list<Key>(
      id: keyof Surroundings, now: Map<Key, Figures>, before: Map<Key, Figures>|undefined,
      label: (key: Key) => HTMLElement, ifEmpty: string): void {
    const {model} = this, {all} = model.selection(), {unit} = model.measure;
    const whole = model.figures()[model.chosen].total;
    const total = (from: Map<Key, Figures>|undefined, key: Key) =>
        from?.get(key)?.total ?? noCost();
    const keys = [...new Set([...now.keys(), ...before?.keys() ?? []])]
                     .filter((key) => total(now, key).weight + total(before, key).weight)
                     .sort((a, b) => total(now, b).weight - total(now, a).weight);
    const items = keys.slice(0, LONGEST_LIST).map((key) => {
      const cost = total(now, key), self = now.get(key)?.self ?? noCost();
      const item = element('li', '', element('span', 'share', percent(cost, all)));
      if (before) {
        const change = model.change(total(before, key), cost);
        item.append(changeElements(change, unit)[0]);
      }
      item.append(label(key));
      if (id === 'lines' && self.weight)
        item.append(element('span', 'self', `${percent(self, all)} self`));
      item.title = `${describeCost(cost, unit)}; ${percent(cost, whole)} of the function's total`;
      item.style.setProperty('--bar', `${100 * cost.weight / whole.weight}%`);
      return item;
    });
    const left = keys.length - items.length;
    if (left || !keys.length)
      items.push(element('li', 'faint', left ? `and ${counted(left, 'other')}` : ifEmpty));
    byId(id).replaceChildren(...items);
  }

  private readonly fill = remember((now: Surroundings) => {
    const {model} = this, func = model.profile.functions[model.chosen];
    const before = model.compares ? model.surroundings(true) : undefined;
    byId('chosen').replaceChildren(nameElement(func));
    byId('chosen-figures')
        .replaceChildren(
            this.summary('self', 'Self'), this.summary('total', 'Total'),
            element('span', '', func.library));
    const fullName = byId('full-name');
    fullName.textContent = func.name;
    fullName.hidden = func.name.length < 60;
    const link = (id: number) => this.link(id);
    this.list('callers', now.callers, before?.callers, link, 'None');
    this.list('callees', now.callees, before?.callees, link, 'None');
    // Lines move between builds, so they are not compared.
    this.list('lines', now.lines, undefined, this.line, 'No line information');
    for (const id of ['callers', 'callees', 'lines']) byId(id).scrollTop = 0;
  });

  draw(): void {
    byId('details').classList.toggle('empty', !this.model.chosen);
    if (this.model.chosen) this.fill(this.model.surroundings());
  }
}
