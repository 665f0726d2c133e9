// The samples over time, and the range of it that the reader has selected.
import type {Choose} from '../address';
import type {Range} from '../data/selection';
import type {Model} from '../model';

import {byId, cssVariable, prepare} from './dom';
import {duration} from './format';

const BAR_PIXELS = 4;
const TICK_PIXELS = 90;
const SAMPLES_IN_BAR = 8;

export class Timeline {
  private readonly canvas = byId<HTMLCanvasElement>('timeline');
  /** While a range is being dragged, the slices at its two ends. */
  private dragged: Range|null = null;

  constructor(private readonly model: Model, choose: Choose) {
    const {canvas} = this;
    canvas.hidden = byId('range').hidden = model.profile.slices === 1;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.dragged = [this.sliceAt(event), this.sliceAt(event)];
    };
    canvas.onpointermove = (event) => {
      if (this.dragged) {
        this.dragged[1] = this.sliceAt(event);
        this.draw();
      }
    };
    canvas.onpointerup = () => {
      const [from, to] = this.range;
      this.dragged = null;
      choose(from === to ? {from: '', to: ''} : {from: this.seconds(from), to: this.seconds(to)});
    };
    canvas.onpointercancel = () => {
      this.dragged = null;
      this.draw();
    };
    for (const end of ['from', 'to']) {
      const input = byId<HTMLInputElement>(end);
      input.onchange = () => choose({[end]: input.value});
    }
    byId('all-time').onclick = () => choose({from: '', to: ''});
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  private get range(): Range {
    return this.dragged ? [Math.min(...this.dragged), Math.max(...this.dragged)] : this.model.range;
  }

  private sliceAt({offsetX}: PointerEvent): number {
    const part = Math.max(0, Math.min(offsetX / this.canvas.clientWidth, 1));
    return Math.round(part * this.model.profile.slices);
  }

  private seconds(slice: number): string {
    const {firstSlice, sliceNs} = this.model.profile;
    return String((firstSlice + slice) * sliceNs / 1e9);
  }

  /** Adds up each `step` slices. */
  private static bars(bySlice: Float64Array, step: number): number[] {
    const bars = [];
    for (let first = 0; first < bySlice.length; first += step) {
      const part = bySlice.subarray(first, first + step);
      bars.push(part.reduce((sum, weight) => sum + weight));
    }
    return bars;
  }

  private drawBars(context: CanvasRenderingContext2D, scale: number, height: number): void {
    const {profile} = this.model, selection = this.model.selection();
    // A bar of one or two samples would show the sampler's beat, not the work.
    const step = Math.ceil(Math.max(
        BAR_PIXELS / scale,
        Math.min(SAMPLES_IN_BAR * profile.slices / profile.counts.rows, profile.slices / 50)));
    const all = Timeline.bars(selection.bySliceInAnyThread, step);
    const tallest = Math.max(...all);
    const layers: [number[], string][] =
        [[all, '--rule'], [Timeline.bars(selection.bySlice, step), '--bars']];
    for (const [bars, colour] of layers) {
      context.fillStyle = cssVariable(colour);
      bars.forEach((weight, at) => {
        const left = Math.round(at * step * scale);
        const size = Math.ceil(height * weight / tallest);
        context.fillRect(left, height - size, Math.round((at + 1) * step * scale) - left, size);
      });
    }
  }

  private drawTicks(context: CanvasRenderingContext2D, scale: number, top: number): void {
    const {slices, sliceNs, firstSlice} = this.model.profile;
    const least = Math.max(TICK_PIXELS / scale, 1) * sliceNs;
    const power = 10 ** Math.floor(Math.log10(least));
    const stepNs = power * ([1, 2, 5].find((n) => n * power >= least) ?? 10);
    context.font = `11px ${cssVariable('--font')}`;
    context.fillStyle = cssVariable('--faint');
    for (let ns = Math.ceil(firstSlice * sliceNs / stepNs) * stepNs;
         ns < (firstSlice + slices) * sliceNs; ns += stepNs) {
      const x = Math.round((ns / sliceNs - firstSlice) * scale);
      context.fillRect(x, top, 1, 5);
      if (x + TICK_PIXELS / 2 < slices * scale)
        context.fillText(ns ? duration(ns) : '0', x + 3, top + 12);
    }
  }

  draw(): void {
    if (this.canvas.hidden) return;
    const {clientWidth: width, clientHeight: height} = this.canvas;
    const {slices, sliceNs} = this.model.profile, [from, to] = this.range;
    const context = prepare(this.canvas, width, height), scale = width / slices;
    const barsHeight = height - 15, isWhole = to - from === slices;
    this.drawBars(context, scale, barsHeight);
    this.drawTicks(context, scale, barsHeight);
    if (!isWhole) {
      context.fillStyle = cssVariable('--accent');
      context.fillRect(from * scale - 1, 0, 2, barsHeight);
      context.fillRect(to * scale - 1, 0, 2, barsHeight);
      context.fillStyle = cssVariable('--paper');
      context.globalAlpha = 0.7;
      context.fillRect(0, 0, from * scale - 1, barsHeight);
      context.fillRect(to * scale + 1, 0, width, barsHeight);
    }
    for (const [id, slice] of [['from', from], ['to', to]] as const) {
      const input = byId<HTMLInputElement>(id);
      input.step = String(sliceNs / 1e9);
      input.value = this.seconds(slice);
    }
    byId<HTMLButtonElement>('all-time').disabled = isWhole;
  }
}
