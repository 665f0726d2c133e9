// Finds functions by name. A pattern can take any time at all, so it runs in a
// worker, which is ended when it has had long enough.
import type {Func} from './profile';

const PATIENCE_MS = 3000;

/** As in many editors, only a capital letter makes case matter. */
function ignoresCase(text: string): boolean {
  return text === text.toLowerCase();
}

/** This is the worker's whole script, so it can use nothing outside itself. */
function matchInWorker(): void {
  onmessage = ({data}: MessageEvent<{pattern: RegExp; names: string[]}>) =>
      postMessage(Uint8Array.from(data.names, (name) => data.pattern.test(name) ? 1 : 0));
}

/** A 1 for each function that matches, or why there is no answer. */
export type Matches = Uint8Array|string;

export class Search {
  private readonly names: string[];
  private lowerCaseNames: string[]|null = null;
  private worker: Worker|null = null;
  private timer = 0;
  private readonly script =
      URL.createObjectURL(new Blob([`(${matchInWorker.toString()})()`], {type: 'text/javascript'}));

  constructor(private readonly functions: Func[]) {
    this.names = functions.map((func) => func.name);
  }

  cancel(): void {
    clearTimeout(this.timer);
    this.worker?.terminate();
    this.worker = null;
  }

  literal(text: string): Matches {
    const names = ignoresCase(text) ?
        this.lowerCaseNames ??= this.names.map((n) => n.toLowerCase()) :
        this.names;
    return this.withoutMarkers(Uint8Array.from(names, (name) => name.includes(text) ? 1 : 0));
  }

  /** Returns what to show meanwhile. `done` is not called after `cancel`. */
  pattern(text: string, done: (matches: Matches) => void): Matches {
    let pattern;
    try {
      // The capital of an escape such as \W is no letter.
      pattern = new RegExp(text, ignoresCase(text.replace(/\\./g, '')) ? 'i' : '');
    } catch (error) {
      return `Invalid pattern: ${(error as Error).message.split(': ').pop()}`;
    }
    const worker = this.worker = new Worker(this.script);
    const finish = (matches: Matches) => {
      if (this.worker === worker) {
        this.cancel();
        done(matches);
      }
    };
    worker.onmessage = ({data}: MessageEvent<Uint8Array>) => finish(this.withoutMarkers(data));
    worker.onerror = () => finish('The browser could not run the pattern');
    this.timer = setTimeout(() => finish('The pattern is too slow'), PATIENCE_MS);
    worker.postMessage({pattern, names: this.names});
    return 'Searching…';
  }

  private withoutMarkers(matches: Uint8Array): Uint8Array {
    return matches.map((match, id) => this.functions[id].kind === 'marker' ? 0 : match);
  }
}
