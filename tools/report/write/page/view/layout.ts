// Where the graph's boxes lie: the root in the top row, and the zoomed box and
// its ancestors across the whole width.
import type {Box, Tree} from '../data/trees';

export const ROW_PIXELS = 19;
const NARROWEST_PIXELS = 0.5;
/** How many nodes to merge before the page may answer again. */
const WORK_AT_ONCE = 50000;

export class Layout {
  /** The boxes wide enough to see, from left to right. */
  readonly rows: Box[][] = [];
  private readonly scale: number;
  private isComplete = false;

  constructor(readonly tree: Tree, readonly zoomed: Box, readonly width: number) {
    this.scale = width / zoomed.weight;
    for (let box: Box|null = zoomed; box; box = box.parent) this.rows.push([box]);
    this.rows.reverse();
  }

  /** Works for a while towards `count` rows. Returns whether it has them, or all that there are. */
  extendTo(count: number): boolean {
    const isDone = () => this.isComplete || this.rows.length > count;
    if (isDone()) return true;
    // Cheap rows beyond them are laid out too, so that the scroll bar shows the depth.
    for (let work = 0; !this.isComplete && work < WORK_AT_ONCE;) {
      const row = [];
      for (const box of this.rows[this.rows.length - 1]) {
        work += box.nodes.length;
        for (const child of this.tree.childrenOf(box)) {
          if (child.weight * this.scale < NARROWEST_PIXELS) break;
          row.push(child);
        }
      }
      if (row.length)
        this.rows.push(row);
      else
        this.isComplete = true;
    }
    return isDone();
  }

  /** The left edge and the width, in pixels. */
  place(box: Box): [number, number] {
    if (box.depth <= this.zoomed.depth) return [0, this.width];
    return [(box.start - this.zoomed.start) * this.scale, box.weight * this.scale];
  }

  boxAt(x: number, y: number): Box|undefined {
    return this.rows[Math.floor(y / ROW_PIXELS)]?.find((box) => {
      const [left, width] = this.place(box);
      return x >= left && x < left + width;
    });
  }

  /** Lays out the rows in which nearly all the zoomed stacks agree, and returns the last. */
  trunkDepth(): number {
    for (let box = this.zoomed;;) {
      const [widest] = this.tree.childrenOf(box);
      if (!widest || widest.weight < 0.9 * this.zoomed.weight) return box.depth;
      box = widest;
      this.extendTo(box.depth);
    }
  }
}
