// The graph's pane: scrolling, pointing, zooming and the keys.
import type {Choose} from '../address';
import type {Box, Tree} from '../data/trees';
import {type Model, remember} from '../model';

import {byId, nameElement} from './dom';
import {describeCost, percent} from './format';
import {Layout, ROW_PIXELS} from './layout';
import {Painter} from './paint';
import {hideTooltip, showTooltip} from './tooltip';

/** How many of the zoomed box's callers stay in sight. */
const CONTEXT_ROWS = 3;

export class Graph {
  private readonly pane = byId('graph');
  private readonly canvas = byId<HTMLCanvasElement>('boxes');
  private readonly painter: Painter;
  /** The box that the keys act on. */
  private cursor: Box|null = null;
  private pointer: MouseEvent|null = null;
  /** Pending while rows in sight are yet to be laid out. */
  private nextFrame = 0;

  constructor(private readonly model: Model, private readonly choose: Choose) {
    this.painter = new Painter(model, this.canvas);
    this.canvas.onmousemove = (event) => {
      this.pointer = event;
      this.cursor = null;
      this.point();
    };
    this.canvas.onmouseleave = () => {
      this.pointer = null;
      this.point();
    };
    this.canvas.onclick = (event) => this.zoomTo(this.boxUnder(event));
    this.pane.onscroll = () => this.paint();
    this.pane.onkeydown = (event) => this.keyPressed(event);
    this.pane.onblur = () => {
      this.cursor = null;
      this.paint();
    };
    addEventListener('scroll', () => this.point());
    new ResizeObserver(() => this.draw()).observe(this.pane);
  }

  private readonly layOut =
      remember((tree: Tree, zoomed: Box, width: number) => new Layout(tree, zoomed, width));

  private get layout(): Layout {
    const {tree, zoomed} = this.model;
    return this.layOut(tree, zoomed, this.pane.clientWidth);
  }

  private boxUnder({clientX, clientY}: MouseEvent): Box|undefined {
    const {left, top} = this.canvas.getBoundingClientRect();
    return clientY < top ? undefined :
                           this.layout.boxAt(clientX - left, clientY - top + this.pane.scrollTop);
  }

  /** Describes the box at the cursor, or else the one now under the pointer. */
  private point(): void {
    const pointed = this.pointer && this.boxUnder(this.pointer);
    this.canvas.style.cursor = pointed ? 'pointer' : '';
    if (this.cursor) {
      const {left, top} = this.canvas.getBoundingClientRect();
      const y = (this.cursor.depth + 0.5) * ROW_PIXELS - this.pane.scrollTop;
      showTooltip(this.model, this.cursor, left + this.layout.place(this.cursor)[0], top + y);
    } else if (pointed && this.pointer) {
      showTooltip(this.model, pointed, this.pointer.clientX, this.pointer.clientY);
    } else {
      hideTooltip();
    }
  }

  private zoomTo(box: Box|undefined): void {
    if (!box) return;
    const {model} = this;
    // A graph that grows from the chosen function must keep it.
    const keeps = model.isRooted || model.profile.functions[box.func].kind === 'marker';
    this.choose({zoom: model.pathTo(box), function: model.keyOf(keeps ? model.chosen : box.func)});
  }

  private neighbour(box: Box, key: string): Box|null|undefined {
    const {layout} = this;
    layout.extendTo(box.depth + 2);
    const row = layout.rows[box.depth];
    switch (key) {
      case 'ArrowLeft':
        return row[row.indexOf(box) - 1];
      case 'ArrowRight':
        return row[row.indexOf(box) + 1];
      case 'ArrowUp':
        return box.parent;
      default:
        return layout.rows[box.depth + 1]?.find(({parent}) => parent === box);
    }
  }

  private keyPressed(event: KeyboardEvent): void {
    const at = this.cursor ?? this.model.zoomed;
    if (event.key === 'Enter') {
      this.zoomTo(at);
      this.cursor = at;
    } else if (event.key.startsWith('Arrow') && !event.altKey) {
      this.cursor = this.neighbour(at, event.key) ?? at;
    } else {
      return;
    }
    event.preventDefault();
    const top = this.cursor.depth * ROW_PIXELS;
    this.scrollTo(
        Math.max(top + ROW_PIXELS - this.pane.clientHeight, Math.min(this.pane.scrollTop, top)));
    this.paint();
  }

  private scrollTo(top: number): void {
    const {layout} = this, height = this.pane.clientHeight;
    cancelAnimationFrame(this.nextFrame);
    if (!layout.extendTo((top + height) / ROW_PIXELS))
      this.nextFrame = requestAnimationFrame(() => this.paint());
    byId('rows').style.height = `${layout.rows.length * ROW_PIXELS}px`;
    if (this.pane.scrollTop !== top) this.pane.scrollTop = top;
  }

  private paint(): void {
    this.scrollTo(this.pane.scrollTop);
    const height = Math.min(this.pane.clientHeight, byId('rows').offsetHeight);
    this.canvas.style.height = `${height}px`;
    this.painter.paint(this.layout, this.pane.scrollTop, height, this.cursor);
    this.point();
  }

  /** Scrolls to the work: past the frames that nearly all its stacks share. */
  private readonly arrive = remember((zoomed: Box) => {
    const inSight = this.pane.clientHeight / ROW_PIXELS;
    const trunk = this.model.growsTowardsCallers ? 0 : this.layout.trunkDepth();
    const first = Math.max(0, zoomed.depth - CONTEXT_ROWS);
    const row = trunk - first > inSight / 2 ? trunk - CONTEXT_ROWS : first;
    this.cursor = null;
    this.scrollTo(row * ROW_PIXELS);
  });

  draw(): void {
    const {model} = this, {zoomed} = model;
    this.arrive(zoomed);
    this.paint();
    byId('zoomed-name').replaceChildren(nameElement(model.profile.functions[zoomed.func]));
    byId('zoomed-share').textContent =
        `${percent(zoomed, model.selection().all)}: ${describeCost(zoomed, model.measure.unit)}`;
    byId('reset').hidden = !zoomed.parent;
  }
}
