// The list that filters by process, by thread's name or by thread.
import type {Choose} from '../address';
import {noCost, type Selection} from '../data/selection';
import {type Model, remember} from '../model';

import {byId, element} from './dom';
import {counted, percent} from './format';

interface Entry {
  label: string;
  threads: number;
  weight: number;
}

export class Threads {
  private readonly list = byId<HTMLSelectElement>('thread');

  constructor(private readonly model: Model, choose: Choose) {
    this.list.onchange = () => choose({thread: this.list.value});
  }

  /** By filter. A thread that was renamed is in the profile once by each name. */
  private entries(selection: Selection): Map<string, Entry> {
    const entries = new Map<string, Entry>();
    this.model.profile.threads.forEach(({name, pid, tid}, id) => {
      const weight = selection.byThread[id];
      const add = (filter: string, label: string, relabels: boolean) => {
        const entry = entries.get(filter) ?? {label, threads: 0, weight: 0};
        entries.set(filter, {
          label: relabels ? label : entry.label,
          threads: entry.threads + 1,
          weight: entry.weight + weight
        });
      };
      if (weight) {
        add(`pid:${pid}`, `${name} (${pid})`, pid === tid);
        add(`name:${name}`, name, false);
        add(`tid:${tid}`, `${name} (${tid})`, true);
      }
    });
    return entries;
  }

  private readonly fill = remember((selection: Selection) => {
    const {compares, choices} = this.model;
    const weight = selection.byThread.reduce((sum, each) => sum + each, 0);
    const entries = [...this.entries(selection)].sort((a, b) => b[1].weight - a[1].weight);
    const group = (label: string, prefix: string) => {
      const made = element('optgroup', '');
      made.label = label;
      for (const [filter, entry] of entries) {
        const share = percent({...noCost(), ...entry}, {...noCost(), weight});
        const many = entry.threads > 1 ? `, ${counted(entry.threads, 'thread')}` : '';
        if (filter.startsWith(prefix))
          made.append(new Option(`${entry.label}${many}: ${share}`, filter));
      }
      return made;
    };
    const processes = group('Processes', 'pid:');
    const names = group('Threads by name', 'name:');
    const threads = group('Threads', 'tid:');
    // Numbers differ between two runs. Nor is a group of use that adds nothing.
    const groups = compares ? [names] : [
      ...processes.childElementCount > 1 ? [processes] : [], names,
      ...threads.childElementCount > names.childElementCount ? [threads] : []
    ];
    this.list.replaceChildren(new Option('All threads', ''), ...groups);
    if (![...this.list.options].some(({value}) => value === choices.thread))
      this.list.append(new Option(choices.thread, choices.thread));
    this.list.value = choices.thread;
  });

  draw(): void {
    this.fill(this.model.selection());
  }
}
