// Starts the page. A view changes the choices, and then every view is drawn.
import {type Choose, readAddress, writeAddress} from './address';
import {type Profile, unpack} from './data/profile';
import {Model, VIEWS} from './model';
import {Controls} from './view/controls';
import {Details} from './view/details';
import {byId} from './view/dom';
import {Graph} from './view/graph';
import {Table} from './view/table';
import {Threads} from './view/threads';
import {Timeline} from './view/timeline';

function shortcutFor(
    event: KeyboardEvent, model: Model, choose: Choose, table: Table): (() => void)|undefined {
  const search = byId<HTMLInputElement>('search');
  if (event.ctrlKey || event.metaKey || event.altKey) return undefined;
  if (event.key === 'Escape') return () => choose(model.choices.search ? {search: ''} : {zoom: ''});
  if (event.target === search && ['Enter', 'ArrowDown'].includes(event.key))
    return () => table.focus();
  if ((event.target as Element).matches('input:not([type=checkbox]), select')) return undefined;
  const view = VIEWS[Number(event.key) - 1];
  if (view) return () => byId(`view-${view}`).click();
  return {
    '/': () => {
      search.focus();
      search.select();
    },
    't': () => table.focus(),
    'g': () => byId('graph').focus(),
    'r': () => byId('fold').click(),
  }[event.key];
}

function start(profile: Profile): void {
  const draw = () => views.forEach((view) => view.draw());
  const model = new Model(profile, readAddress(), draw);
  const choose: Choose = (changes, passing = false) => {
    model.choices = {...model.choices, ...changes};
    draw();
    writeAddress(model.choices, passing);
  };
  const table = new Table(model, choose);
  // The last two take the room that the others leave.
  const views = [
    new Controls(model, choose), new Threads(model, choose), new Details(model, choose),
    new Timeline(model, choose), table, new Graph(model, choose)
  ];

  addEventListener('popstate', () => {
    model.choices = readAddress();
    draw();
  });
  addEventListener('keydown', (event) => {
    const action = shortcutFor(event, model, choose, table);
    if (action) {
      event.preventDefault();
      action();
    }
  });
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', draw);
  draw();
}

unpack(byId('header').textContent ?? '', byId('samples').textContent ?? '')
    .then(start)
    .catch((error: Error) => {
      byId('notice').textContent = `Cannot show the profile: ${error.message}`;
      throw error;
    })
    .finally(() => document.body.removeAttribute('aria-busy'));
