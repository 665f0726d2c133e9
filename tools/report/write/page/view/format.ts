// Figures as text.
import type {Change} from '../data/change';
import type {Unit} from '../data/profile';
import type {Cost} from '../data/selection';

import {element} from './dom';

const WHOLE = new Intl.NumberFormat('en');
const COMPACT = new Intl.NumberFormat('en', {notation: 'compact', maximumSignificantDigits: 3});

export function counted(count: number, noun: string): string {
  return `${WHOLE.format(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** Something is never shown as nothing, nor a part as the whole. */
export function percent(part: Cost, whole: Cost): string {
  const share = 100 * part.weight / (whole.weight || 1);
  if (share > 0 && share < 0.005) return '<0.01%';
  if (share > 0 && share < 1) return `${share.toFixed(2)}%`;
  return `${(share < 100 ? Math.min(share, 99.9) : share).toFixed(1)}%`;
}

export function duration(ns: number): string {
  if (ns >= 999.5e6) return `${(ns / 1e9).toFixed(ns < 100e9 ? 2 : 0)} s`;
  if (ns > 0 && ns < 0.1e6) return `${(ns / 1e3).toFixed(0)} µs`;
  return `${(ns / 1e6).toFixed(ns > 0 && ns < 10e6 ? 1 : 0)} ms`;
}

export function amount(weight: number, unit: Unit): string {
  if (unit === 'hits') return WHOLE.format(weight);
  return unit === 'events' ? COMPACT.format(weight) : duration(weight);
}

/** "20 ms, 20 samples" */
export function describeCost({weight, samples}: Cost, unit: Unit): string {
  if (unit === 'hits') return counted(weight, 'hit');
  return `${amount(weight, unit)}${unit === 'events' ? ' events' : ''}, ${
      counted(samples, unit === 'wait' ? 'wait' : 'sample')}`;
}

function signed(className: string, value: number, text: string, isNoise: boolean): HTMLElement {
  const sign = value > 0 ? '+' : value < 0 ? '−' : '';
  const mood = isNoise ? 'noise' : value > 0 ? 'gain' : 'loss';
  const made =
      element('span', `${className} ${mood}`, `${isNoise && value ? '~\u2009' : ''}${sign}${text}`);
  if (isNoise && value) made.title = 'Within sampling noise';
  return made;
}

/** The change in amount, and that in share. */
export function changeElements(change: Change, unit: Unit): HTMLElement[] {
  return [
    signed('amount', change.weight, amount(Math.abs(change.weight), unit), change.weightIsNoise),
    signed('points', change.share, `${Math.abs(change.share).toFixed(1)} pt`, change.shareIsNoise),
  ];
}
