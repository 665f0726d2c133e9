// Draws the call tree that Html.cpp wrote. Names reach the page through
// textContent alone, and no walk recurses: stacks are thousands of frames deep.
"use strict";

const ROW_PIXELS = 18;
const MIN_BOX_PIXELS = 0.5;
const MIN_TEXT_PIXELS = 32;

const byId = (id) => document.getElementById(id);
const profile = JSON.parse(byId("profile").textContent);
const nodes = readNodes();
const root = nodes[0];
let zoomed = root;
let matches = new Set(); // of labels

/** Returns the nodes, each parent before its children. */
function readNodes() {
  const labels = profile.labels.map(([name, library, kind]) => (
    {name, library, kind, shift: shiftOf(name)}));
  const all = [];
  for (let at = 0; at < profile.nodes.length; at += 6) {
    const [label, samples, weight, flags, first, count] = profile.nodes.slice(at, at + 6);
    all.push({
      index: all.length, label: labels[label], samples, weight, first, count,
      inlined: Boolean(flags & 1), pruned: Boolean(flags & 2),
      parent: null, depth: 0, start: 0,
    });
  }
  for (const node of all) {
    node.children = all.slice(node.first, node.first + node.count);
    node.children.sort((a, b) => (a.label.name > b.label.name) - (a.label.name < b.label.name));
    let start = node.start;
    for (const child of node.children) {
      Object.assign(child, {parent: node, depth: node.depth + 1, start});
      start += child.weight;
    }
  }
  return all;
}

/** A number from -1 to 1, so that a function has one colour everywhere. */
function shiftOf(name) {
  let hash = 0;
  for (const letter of name) hash = Math.imul(hash ^ letter.codePointAt(0), 0x9e3779b1);
  return (hash / 2 ** 31).toFixed(2);
}

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), {className, textContent: text});
}

function percent(weight, of = root) {
  const share = 100 * weight / of.weight;
  return `${share.toFixed(share < 1 ? 2 : 1)}%`;
}

function makeBox(node, left, width) {
  const {name, kind, shift} = node.label;
  const box = element("div", `box ${kind}`, width < MIN_TEXT_PIXELS ? "" : name);
  box.classList.toggle("inlined", node.inlined);
  box.classList.toggle("match", matches.has(node.label));
  box.classList.toggle("ancestor", node.depth < zoomed.depth);
  box.dataset.node = node.index;
  box.style.cssText = `left:${left}px; bottom:${node.depth * ROW_PIXELS}px;` +
      `width:${width > 2 ? width - 1 : width}px; --shift:${shift}`;
  return box;
}

function draw() {
  const graph = byId("graph");
  const view = byId("view");
  const scale = graph.clientWidth / zoomed.weight;
  const boxes = document.createDocumentFragment();
  for (let node = zoomed.parent; node; node = node.parent) {
    boxes.append(makeBox(node, 0, graph.clientWidth));
  }
  let depth = 0;
  for (const pending = [zoomed]; pending.length;) {
    const node = pending.pop();
    if (node.weight * scale < MIN_BOX_PIXELS) continue;
    boxes.append(makeBox(node, (node.start - zoomed.start) * scale, node.weight * scale));
    depth = Math.max(depth, node.depth);
    for (const child of node.children) pending.push(child);
  }
  // The graph grows upwards, so its bottom is what must stay in place.
  const fromBottom = view.scrollHeight - view.scrollTop;
  graph.style.height = `${(depth + 1) * ROW_PIXELS}px`;
  graph.replaceChildren(boxes);
  view.scrollTop = view.scrollHeight - fromBottom;
  byId("reset").disabled = zoomed === root;
}

/** Marks the names that hold the text, or match it as a regular expression. */
function search(text) {
  // As in many editors, only a capital letter makes case matter.
  const ignoreCase = text === text.toLowerCase();
  let pattern = null;
  try {
    pattern = new RegExp(text, ignoreCase ? "i" : "");
  } catch {
    // `operator[` is a fair thing to look for.
  }
  const isMatch = ({name}) => (ignoreCase ? name.toLowerCase() : name).includes(text) ||
      pattern?.test(name);
  const labels = new Set(nodes.slice(1).map((node) => node.label));
  matches = new Set(text ? [...labels].filter(isMatch) : []);

  // A sample counts once, however many of its frames match.
  let weight = 0;
  for (const pending = [root]; pending.length;) {
    const node = pending.pop();
    if (matches.has(node.label)) weight += node.weight;
    else for (const child of node.children) pending.push(child);
  }
  byId("matched").textContent = !text ? "" : weight ? `${percent(weight)} matched` : "No match";
}

function describe(node) {
  const amount = (weight) => !profile.isClock ? "" :
    weight < 1e9 ? `, ${(weight / 1e6).toFixed(1)} ms` : `, ${(weight / 1e9).toFixed(2)} s`;
  const own = node.children.reduce((rest, child) => rest - child.weight, node.weight);
  const samples = `${node.samples.toLocaleString("en")} sample${node.samples === 1 ? "" : "s"}`;
  return [
    node.label.name,
    node.label.library + (node.inlined ? ", inlined" : ""),
    `${percent(node.weight)} of all: ${samples}${amount(node.weight)}`,
    zoomed !== root && node.depth > zoomed.depth && `${percent(node.weight, zoomed)} of the zoom`,
    node.pruned ? "Its callees are too small to be kept" : own > 0 && `${percent(own)} in itself`,
  ].filter(Boolean);
}

function showTooltip(event) {
  const tooltip = byId("tooltip");
  const node = nodes[event.target.dataset.node];
  tooltip.hidden = !node;
  if (!node) return;
  tooltip.replaceChildren(...describe(node).map((line) => element("div", "", line)));
  const left = Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 8);
  const above = event.clientY - tooltip.offsetHeight - 12;
  tooltip.style.left = `${Math.max(0, left)}px`;
  tooltip.style.top = `${above < 0 ? event.clientY + 18 : above}px`;
}

/** Scrolls past the frames that nearly all stacks share, if they would fill the window. */
function skipTrunk() {
  let top = zoomed;
  for (let next = top; next;) {
    top = next;
    next = top.children.find((child) => child.weight > 0.9 * zoomed.weight);
  }
  const view = byId("view");
  view.scrollTop -= Math.max(0, top.depth * ROW_PIXELS - view.clientHeight * 0.6);
}

// The address holds the zoom and the search, so that Back and links work.
function address(node) {
  return `#${new URLSearchParams({zoom: node.index, search: byId("search").value})}`;
}

function zoomTo(node) {
  if (node && node !== zoomed) location.hash = address(node);
}

function followAddress() {
  const state = new URLSearchParams(location.hash.slice(1));
  zoomed = nodes[Number(state.get("zoom"))] ?? root;
  byId("search").value = state.get("search") ?? "";
  byId("tooltip").hidden = true;
  search(byId("search").value);
  draw();
}

function searchChanged() {
  search(byId("search").value);
  draw();
  history.replaceState(null, "", address(zoomed));
}

function keyPressed(event) {
  if (event.key === "Escape" && byId("search").value) {
    byId("search").value = "";
    searchChanged();
  } else if (event.key === "Escape") {
    zoomTo(root);
  } else if ((event.key === "/" && event.target !== byId("search")) ||
             (event.key === "f" && (event.ctrlKey || event.metaKey))) {
    event.preventDefault();
    byId("search").focus();
    byId("search").select();
  }
}

document.title = `${profile.title} - flame graph`;
byId("title").textContent = profile.title;
byId("totals").textContent = profile.totals;
byId("whole").textContent = `${profile.whole} whole stacks`;
const KINDS = {program: "Program", library: "Libraries", kernel: "Kernel", jit: "JIT code"};
for (const [kind, text] of Object.entries(KINDS)) {
  if (profile.labels.some((label) => label[2] === kind)) {
    byId("legend").append(element("span", `swatch ${kind}`, text));
  }
}

byId("graph").addEventListener("click", (event) => zoomTo(nodes[event.target.dataset.node]));
byId("graph").addEventListener("mousemove", showTooltip);
byId("graph").addEventListener("mouseleave", () => byId("tooltip").hidden = true);
byId("reset").addEventListener("click", () => zoomTo(root));
byId("search").addEventListener("input", searchChanged);
addEventListener("keydown", keyPressed);
addEventListener("hashchange", followAddress);
addEventListener("resize", draw);
followAddress();
skipTrunk();
