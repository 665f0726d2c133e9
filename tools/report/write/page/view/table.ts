// The table of functions.
import type {Choose} from '../address';
import type {Figures} from '../data/figures';
import {type Model, remember} from '../model';

import {byId, element, nameElement} from './dom';
import {amount, changeElements, counted, percent} from './format';

const ROWS_AT_ONCE = 64;
const STEPS: Record<string, number> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 15,
  PageUp: -15,
  Home: -Infinity,
  End: Infinity,
};

export class Table {
  private readonly body = byId<HTMLTableSectionElement>('functions');
  private readonly more = byId<HTMLButtonElement>('more');
  private readonly headings = [...document.querySelectorAll<HTMLElement>('th[data-sort]')];
  private shown: number[] = [];
  private limit = ROWS_AT_ONCE;

  constructor(private readonly model: Model, private readonly choose: Choose) {
    for (const heading of this.headings) {
      const sort = heading.dataset.sort as string;
      if (sort.endsWith('change') && !model.compares) heading.remove();
      heading.onclick = () => choose({sort: model.sort === sort ? `-${sort}` : sort}, true);
    }
    this.body.onclick = ({target}) => {
      const row = (target as Element).closest('tr');
      if (row) this.pick(this.shown[row.sectionRowIndex], false);
    };
    this.body.onkeydown = (event) => this.keyPressed(event);
    this.more.onclick = () => {
      this.limit += 4 * ROWS_AT_ONCE;
      this.draw();
    };
  }

  focus(): void {
    this.body.querySelector<HTMLElement>('[tabindex="0"]')?.focus();
  }

  private pick(func: number, passing: boolean): void {
    const zoom = this.model.isRooted ? '' : this.model.choices.zoom;
    this.choose({function: this.model.keyOf(func), zoom}, passing);
    this.focus();
  }

  private keyPressed(event: KeyboardEvent): void {
    const row = (event.target as HTMLTableRowElement).sectionRowIndex;
    const step = event.key === 'Enter' ? 0 : STEPS[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const {ranking} = this.model;
    const at = ranking.indexOf(this.shown[row]) + step;
    const next = Math.max(0, Math.min(at, ranking.length - 1));
    if (next >= this.limit && next < this.limit + ROWS_AT_ONCE) this.limit += ROWS_AT_ONCE;
    this.pick(ranking[next], true);
  }

  private cells(func: number, part: keyof Figures): HTMLElement[] {
    const {model} = this, {unit} = model.measure, {all} = model.selection();
    const cost = model.figures()[func][part];
    const cell = element(
        'td', `figure ${part}`, element('span', 'share', percent(cost, all)),
        element('span', 'amount', amount(cost.weight, unit)));
    cell.style.setProperty('--bar', `${100 * cost.weight / all.weight}%`);
    if (!model.compares) return [cell];
    const change = changeElements(model.changeIn(func, part), unit);
    return [cell, element('td', `figure change ${part}-change`, ...change)];
  }

  private row(id: number): HTMLElement {
    const func = this.model.profile.functions[id];
    const name = nameElement(func);
    if (func.kind !== 'program' && !func.name.startsWith('['))
      name.append(element('span', 'library-name', func.library));
    return element(
        'tr', '', ...this.cells(id, 'self'), ...this.cells(id, 'total'), element('td', '', name));
  }

  /** `extra` is a chosen function that lies beyond the limit. */
  private readonly fill = remember((ranking: number[], limit: number, extra: number) => {
    this.shown = ranking.slice(0, limit).concat(extra ? [extra] : []);
    this.body.replaceChildren(...this.shown.map((id) => this.row(id)));
    this.more.hidden = ranking.length <= limit;
    this.more.textContent = `Show more of ${counted(ranking.length, 'function')}`;
  });

  private readonly reveal = remember((row: HTMLElement|undefined) => {
    // scrollIntoView would move the page too, where the panes are stacked.
    const pane = byId('table'), heading = this.headings[0].offsetHeight;
    if (row) {
      const lowest = row.offsetTop + row.offsetHeight - pane.clientHeight;
      pane.scrollTop = Math.max(lowest, Math.min(pane.scrollTop, row.offsetTop - heading));
    }
  });

  draw(): void {
    const {ranking, chosen, sort} = this.model;
    this.fill(ranking, this.limit, ranking.includes(chosen, this.limit) ? chosen : 0);
    const at = this.shown.indexOf(chosen);
    [...this.body.rows].forEach((row, index) => {
      row.setAttribute('aria-selected', String(index === at));
      row.tabIndex = index === Math.max(at, 0) ? 0 : -1;
    });
    for (const heading of this.headings) {
      const rises = sort.startsWith('-') !== sort.endsWith('name');
      const order = rises ? 'ascending' : 'descending';
      const sorts = sort.replace(/^-/, '') === heading.dataset.sort;
      heading.setAttribute('aria-sort', sorts ? order : 'none');
    }
    this.reveal(this.body.rows[at]);
  }
}
