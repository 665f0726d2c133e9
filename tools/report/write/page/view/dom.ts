// Names come from files that anyone can write. They reach the page as text
// nodes alone, and the linter refuses the properties that parse markup.
import {splitName} from '../data/names';
import type {Func} from '../data/profile';

export function byId<Type extends HTMLElement>(id: string): Type {
  return document.getElementById(id) as Type;
}

export function element<Tag extends keyof HTMLElementTagNameMap>(
    tag: Tag, className: string, ...children: (Node|string)[]): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** A name on one line. Where it does not fit, the method is the last to go. */
export function nameElement({name, kind}: Func): HTMLElement {
  const {scope, method, rest} = splitName(name);
  const made = element(
      'span', `name ${kind}`, element('span', 'scope', scope), element('span', 'method', method),
      element('span', 'rest', rest));
  made.title = name;
  return made;
}

export function cssVariable(name: string): string {
  return getComputedStyle(document.body).getPropertyValue(name);
}

/** Sizes and clears a canvas, to be drawn on in CSS pixels. */
export function prepare(
    canvas: HTMLCanvasElement, width: number, height: number): CanvasRenderingContext2D {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext('2d') as CanvasRenderingContext2D;
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}
