// What a box of the graph says when it is pointed at.
import type {Box} from '../data/trees';
import type {Model} from '../model';

import {byId, element, nameElement} from './dom';
import {changeElements, describeCost, percent} from './format';

function describe(model: Model, box: Box): HTMLElement[] {
  const func = model.profile.functions[box.func];
  const {all} = model.selection(), {unit} = model.measure, {zoomed} = model;
  const line = (...parts: (Node|string)[]) => element('div', '', ...parts);
  const lines = [
    nameElement(func),
    line(element('strong', '', percent(box, all)), ` of all: ${describeCost(box, unit)}`),
  ];
  if (zoomed.parent && box.depth > zoomed.depth)
    lines.push(line(`${percent(box, zoomed)} of the zoomed box`));
  const own = model.tree.childrenOf(box).reduce((rest, child) => rest - child.weight, box.weight);
  if (own > 0 && !model.growsTowardsCallers)
    lines.push(line(`${percent({weight: own, samples: 0}, all)} in itself`));
  if (model.compares && func.kind !== 'marker')
    lines.push(
        line('Self, everywhere:', ...changeElements(model.changeIn(box.func, 'self'), unit)));
  lines.push(line(func.library + (box.inlined ? ', inlined' : '')));
  if (lines[0].textContent !== func.name || func.name.length > 60)
    lines.push(element('div', 'whole-name', func.name));
  return lines;
}

export function hideTooltip(): void {
  byId('tooltip').hidden = true;
}

/** Shows it near a point of the window. */
export function showTooltip(model: Model, box: Box, x: number, y: number): void {
  const tooltip = byId('tooltip');
  tooltip.replaceChildren(...describe(model, box));
  tooltip.hidden = false;
  const {clientWidth, clientHeight} = document.documentElement;
  const left = Math.min(x + 12, clientWidth - tooltip.offsetWidth - 8);
  const fitsBelow = y + 18 + tooltip.offsetHeight < clientHeight;
  tooltip.style.left = `${Math.max(0, left)}px`;
  tooltip.style.top = `${fitsBelow ? y + 18 : y - tooltip.offsetHeight - 14}px`;
}
