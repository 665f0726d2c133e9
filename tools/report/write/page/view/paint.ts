// Paints the rows of the graph that are in sight. The style sheet has the colours.
import {type NameParts, splitName} from '../data/names';
import type {Box} from '../data/trees';
import type {Model} from '../model';

import {cssVariable, prepare} from './dom';
import {percent} from './format';
import {type Layout, ROW_PIXELS} from './layout';

const PADDING = 4;
const NARROWEST_LABEL = 28;

/** From -1 to 1, so that neighbours differ and a function keeps its colour. */
function shadeOf(name: string): number {
  let hash = 0;
  for (let at = 0; at < name.length; ++at) hash = Math.imul(hash ^ name.charCodeAt(at), 0x9e3779b1);
  return hash / 2 ** 31;
}

export class Painter {
  private readonly looks = new Map<number, NameParts&{shade: number}>();
  private variables = new Map<string, string>();

  constructor(private readonly model: Model, private readonly canvas: HTMLCanvasElement) {}

  private variable(name: string): string {
    if (!this.variables.has(name)) this.variables.set(name, cssVariable(`--${name}`).trim());
    return this.variables.get(name) as string;
  }

  private lookOf(func: number) {
    const {name} = this.model.profile.functions[func];
    let look = this.looks.get(func);
    if (!look) this.looks.set(func, look = {...splitName(name), shade: shadeOf(name)});
    return look;
  }

  private kindOfChange(func: number): string {
    for (const [part, suffix] of [['self', ''], ['total', '-below']] as const) {
      const {weight, weightIsNoise} = this.model.changeIn(func, part);
      if (!weightIsNoise) return (weight > 0 ? 'gained' : 'lost') + suffix;
    }
    return 'marker';
  }

  private colourOf({func, inlined}: Box): string {
    const {compares, profile} = this.model;
    const kind = compares ? this.kindOfChange(func) : profile.functions[func].kind;
    const [hue, saturation, light] = this.variable(kind).split(' ').map(parseFloat);
    const {shade} = this.lookOf(func);
    const paler = inlined && !compares ? Number(this.variable('paler')) : 0;
    return `hsl(${hue + 6 * shade} ${saturation}% ${light + 3 * shade + paler}%)`;
  }

  /** As much as fits of: the name and its share, the name, the method. */
  private label(context: CanvasRenderingContext2D, box: Box, room: number): string {
    const {scope, method} = this.lookOf(box.func);
    const share = percent(box, this.model.selection().all);
    const fits = (text: string) =>
        text.length * 3 < room && context.measureText(text).width <= room;
    const whole =
        [`${scope}${method}  ${share}`, scope + method, `${method}  ${share}`, method].find(fits);
    if (whole) return whole;
    let length = Math.min(method.length, Math.floor(room / 5));
    while (length > 1 && !fits(`${method.slice(0, length)}…`)) --length;
    return `${method.slice(0, length)}…`;
  }

  /** `top` and `height` are those of the part in sight. */
  paint(layout: Layout, top: number, height: number, cursor: Box|null): void {
    const {chosen, matches, compares} = this.model;
    const context = prepare(this.canvas, layout.width, height);
    this.variables = new Map();
    context.font = `12px ${this.variable('font')}`;
    context.textBaseline = 'middle';
    context.translate(0, -top);
    const outline = (box: Box, colour: string) => {
      const [left, width] = layout.place(box);
      context.globalAlpha = 1;
      context.lineWidth = 2;
      context.strokeStyle = this.variable(colour);
      context.strokeRect(
          left + 1, box.depth * ROW_PIXELS + 1, Math.max(width - 3, 0), ROW_PIXELS - 3);
    };

    const rows =
        layout.rows.slice(Math.floor(top / ROW_PIXELS), Math.ceil((top + height) / ROW_PIXELS));
    for (const box of rows.flat()) {
      const [left, width] = layout.place(box), y = box.depth * ROW_PIXELS;
      // In a comparison the colour is the answer, so the choice is an outline.
      const isChosen = box.func === chosen && chosen !== 0;
      const isFilled = isChosen && !compares;
      const isDim = matches ? !matches[box.func] && !isChosen : box.depth < layout.zoomed.depth;
      context.globalAlpha = isDim ? 0.3 : 1;
      context.fillStyle = isFilled ? this.variable('accent') : this.colourOf(box);
      context.fillRect(left, y, width > 3 ? width - 1 : width, ROW_PIXELS - 1);
      if (isChosen && compares && width > 6) outline(box, 'accent');
      if (width >= NARROWEST_LABEL) {
        context.globalAlpha = isDim ? 0.7 : 1;
        context.fillStyle = this.variable(isFilled ? 'paper' : 'ink');
        context.fillText(
            this.label(context, box, width - 2 * PADDING), left + PADDING, y + ROW_PIXELS / 2);
      }
    }
    if (cursor) outline(cursor, 'ink');
  }
}
