// The profile as PageData.cpp packs it: names in JSON, and stacks and samples
// as deflated numbers. Every stack is here, so no figure depends on what is drawn.

export type Kind = 'program'|'library'|'kernel'|'jit'|'interpreted'|'waiting'|'unknown'|'marker';
export type Unit = 'cpu'|'wait'|'wall'|'hits'|'events';

/** A function; or a marker, such as the root, which no table or search counts. */
export interface Func {
  name: string;
  library: string;
  kind: Kind;
}

/** A line of a function. */
export interface Site {
  func: number;
  file: string;
  line: number;
  inlined: boolean;
}

export interface Thread {
  name: string;
  pid: number;
  tid: number;
}

/** Something to add up. A series is the samples of one event of one profile. */
export interface Measure {
  name: string;
  unit: Unit;
  series: number[];
  baseSeries: number[];
}

interface Header {
  title: string;
  /** Empty unless two profiles are compared. */
  baseTitle: string;
  summary: string;
  baseSummary: string;
  whole: string;
  functions: Func[];
  files: string[];
  threads: Thread[];
  measures: Measure[];
  /** The timeline, whose first slice begins `firstSlice` slices into the run. */
  sliceNs: number;
  firstSlice: number;
  slices: number;
  counts: {sites: number; nodes: number; stacks: number; rows: number};
}

/**
 * All stacks as one tree, in preorder: the descendants of node n are those
 * before end[n]. Node 0 is the root. Siblings may be of the same function.
 * Stacks are numbered in the order of the nodes at which they end.
 */
export interface Nodes {
  count: number;
  deepest: number;
  site: Int32Array;
  func: Int32Array;
  parent: Int32Array;
  end: Int32Array;
  /** How many stacks end before the node; one longer than the others. */
  stacksBefore: Int32Array;
  /** 1 if no ancestor is of the same function. */
  outermost: Uint8Array;
}

/** A row is the samples of one stack in one thread and one slice of time. */
export interface Rows {
  /** Where the rows of each series begin and end. */
  ofSeries: [number, number][];
  stack: Int32Array;
  thread: Int32Array;
  slice: Int32Array;
  samples: Float64Array;
  weight: Float64Array;
}

export interface Profile extends Header {
  sites: Site[];
  nodes: Nodes;
  rows: Rows;
}

/** Reads unsigned LEB128 numbers, which may be too wide for `<<`. */
class Numbers {
  private at = 0;
  constructor(private readonly bytes: Uint8Array) {}

  next(): number {
    let value = 0;
    for (let scale = 1;; scale *= 128) {
      const byte = this.bytes[this.at++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }
}

function readSites(input: Numbers, header: Header): Site[] {
  const sites: Site[] = [];
  while (sites.length < header.counts.sites) {
    const func = input.next(), file = header.files[input.next()];
    sites.push({func, file, line: input.next(), inlined: input.next() === 1});
  }
  return sites;
}

/** Each stack says how many frames it shares with the last, then the others. */
function readNodes(input: Numbers, header: Header, sites: Site[]): Nodes {
  const count = header.counts.nodes;
  const site = new Int32Array(count), func = new Int32Array(count);
  const parent = new Int32Array(count), end = new Int32Array(count).fill(count);
  const stacksBefore = new Int32Array(count + 1);
  const outermost = new Uint8Array(count);
  const funcOfSite = Int32Array.from(sites, (each) => each.func);
  const timesOnPath = new Int32Array(header.functions.length);
  let node = 1, top = 0, depth = 0, deepest = 0;
  for (let stack = 0; stack < header.counts.stacks; ++stack) {
    for (const shared = input.next(); depth > shared; --depth) {
      end[top] = node;
      --timesOnPath[func[top]];
      top = parent[top];
    }
    for (let fresh = input.next(); fresh > 0; --fresh, ++depth) {
      site[node] = input.next();
      func[node] = funcOfSite[site[node]];
      parent[node] = top;
      stacksBefore[node] = stack;
      outermost[node] = timesOnPath[func[node]]++ === 0 ? 1 : 0;
      top = node++;
    }
    deepest = Math.max(deepest, depth);
  }
  stacksBefore[count] = header.counts.stacks;
  return {count, deepest, site, func, parent, end, stacksBefore, outermost};
}

function readRows(input: Numbers, count: number): Rows {
  const rows: Rows = {
    ofSeries: [],
    stack: new Int32Array(count),
    thread: new Int32Array(count),
    slice: new Int32Array(count),
    samples: new Float64Array(count),
    weight: new Float64Array(count),
  };
  for (let row = 0, stack = 0; row < count; ++stack) {
    const span = rows.ofSeries[input.next()] ??= [row, row];
    for (let left = input.next(); left > 0; --left, ++row) {
      rows.stack[row] = stack;

      rows.thread[row] = input.next();
      rows.slice[row] = input.next();
      rows.samples[row] = input.next();
      rows.weight[row] = input.next();
    }
    span[1] = row;
  }
  return rows;
}

// TypeScript 4.8's library does not have it.
declare const DecompressionStream: new (format: string) =>
    ReadableWritablePair<Uint8Array, Uint8Array>;

async function inflate(base64: string): Promise<Uint8Array> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; ++at) bytes[at] = text.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate'));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

export async function unpack(json: string, base64: string): Promise<Profile> {
  const header = JSON.parse(json) as Header;
  const input = new Numbers(await inflate(base64));
  const sites = readSites(input, header);
  const nodes = readNodes(input, header, sites);
  return {...header, sites, nodes, rows: readRows(input, header.counts.rows)};
}
