"use strict";
// Names and errors reach the page only through fillText and textContent. Only what
// is in view is drawn, since a canvas cannot be as large as a long timeline.

const $ = id => document.getElementById(id);
const { times, lanes, dropped, seed } = JSON.parse($("chart").textContent);
const view = $("view"), canvas = $("canvas"), tip = $("tip");

// With a seed, the lanes are the hosts of a simulation. Otherwise they are tasks.
let ROW = 54; // hosts share out the window's height
const BAR = 20, AXIS = 28, LEFT = 14, RIGHT = seed ? 30 : 92, STEP = 11, PAUSE = 105, FOLD = 22;
const NEAR = 3; // how many logs of each host, on each side of a fault or a failure, are never squeezed
const MAX_EXTENT = 15e6; // browsers refuse elements that are much larger
const INK = "#1c2430", FAINT = "#586272", RULE = "#e6e9ee", PAUSE_FILL = "#f5f7fa";
const COLORS = {
  queued: "#a9b2bf", run: "#2457a6", wait: "#d9e5f6", cleanup: "#14805e", request: "#c25e00",
  throw: "#cf2233", finished: "#14805e", failed: "#cf2233", cancelled: FAINT,
  up: "#c3d4ee", fault: "#c25e00", message: "#2457a6", signal: "#a9b2bf", lost: "#cf2233", log: "#14805e", failure: "#cf2233",
  clue: "#b01c2b",
};
const LAYERS = [["cleanup", "fault"], ["queued", "wait", "up"], ["run"],
  ["request", "throw", "finished", "failed", "cancelled", "log", "clue", "failure"]];
const font = (size, weight = 400) => `${weight} ${size}px system-ui, sans-serif`;

let rows = lanes, rowOf = new Map(); // the lanes that pass the filter
let places = [];                     // of each event along the axis, before zooming
let folded = [];                     // whether the stretch after each event is squeezed
let zoom = 1, gutter = 0, origin = 0, chosen = -1;

const allOf = (...kinds) => lanes.flatMap(lane => lane.shapes.filter(s => kinds.includes(s.kind)).map(shape => ({ lane, shape })))
  .sort((a, b) => a.shape.from - b.shape.from);
const requests = allOf("request"), messages = allOf("message", "signal"), logs = allOf("log"), clues = allOf("clue");
const stops = allOf("request", "fault", "failure").filter((s, i, all) => !seed || s.shape.from !== all[i - 1]?.shape.from);

// The events that a reader must see, each with its share of the room before it and after it.
const marks = [...stops, ...clues].flatMap(({ shape: { kind, from, to } }) =>
  kind === "failure" ? [[from, clues.length ? 0.2 : 1, 0]] : kind === "clue" ? [[from, 0, 0.4]] : [[from, 1, 0.3], [to, 0.1, 0.4]]);
const nearLogs = new Set(lanes.flatMap(lane => {
  const own = lane.shapes.filter(s => s.kind === "log");
  return own.length ? marks.flatMap(([at]) => {
    const next = own.findLastIndex(s => s.from <= at) + 1;
    return own.slice(Math.max(0, next - NEAR), next + NEAR);
  }) : [];
}));

function duration(ns) {
  const [size, unit] = [[3600e9, "h"], [60e9, "min"], [1e9, "s"], [1e6, "ms"]].find(([n]) => ns >= n) ?? [1e3, "µs"];
  return ns === 0 ? "0" : `${Number((ns / size).toPrecision(3))} ${unit}`;
}

// moment prints a time with enough digits to tell it from others a gap away.
function moment(ns, gap) {
  const [size, unit] = times.at(-1) >= 1e9 ? [1e9, "s"] : [1e6, "ms"];
  const digits = Math.min(9, Math.max(0, Math.ceil(Math.log10(size / Math.max(gap, 1)))));
  return `${(ns / size).toFixed(digits)} ${unit}`;
}

// Layout

const gapAfter = i => times[i + 1] - times[i];
const longestGap = times.reduce((most, _, i) => i ? Math.max(most, gapAfter(i - 1)) : 0, 0);
const isPause = i => !seed && gapAfter(i) >= Math.max(2e5, Math.min(longestGap / 20, 1e6));

// A cancellation takes microseconds between waits of seconds. So by default every
// event gets the same room, and each pause gets some more.
function placeEvents() {
  const widths = times.map((_, i) => STEP + (isPause(i) ? PAUSE * (0.6 + 0.4 * gapAfter(i) / longestGap) : 0));
  if (seed) widths.fill(6);
  for (const { shape } of allOf("message", "log", "clue", "fault")) widths[shape.from] = widths[shape.to] = 26;
  for (const { shape } of allOf("up")) { // a crash or a restart is the event just before
    widths[shape.to] = 44;
    for (const i of [shape.from, shape.to]) if (i && !gapAfter(i - 1)) widths[i - 1] = 1;
  }
  let place = sumUp(widths);
  folded = [];
  if ($("axis").value === "faults") place = foldCalm(widths);
  const span = times.at(-1) - times[0];
  if ($("axis").value === "time" && span > 0) places = times.map(t => (t - times[0]) / span * place);
}

// sumUp places each event after the width of the one before, and returns the last place.
function sumUp(widths) {
  let place = 0;
  places = times.map((_, i) => i ? place += widths[i - 1] : 0);
  return place;
}

// A bug shows in what comes just before and after a fault, and just before the failure.
// foldCalm squeezes the rest, and keeps as much around each as fits in the window.
// Messages give way to logs, which say more.
function foldCalm(widths) {
  const whole = places;
  for (let reach = room(); ; reach *= 0.93) {
    const narrow = widths.slice();
    folded = times.map(() => true);
    for (const { from } of nearLogs) folded[from] = false;
    for (const [at, before, after] of marks) {
      for (let i = at; i >= 0 && whole[at] - whole[i] <= before * reach; i--) folded[i] = false;
      for (let i = at; i < times.length && whole[i] - whole[at] <= after * reach; i++) folded[i] = false;
    }
    for (let i = 0, end; i < times.length; i = Math.max(end, i + 1)) {
      for (end = i; folded[end];) end++;
      if (whole[Math.min(end, times.length - 1)] - whole[i] > FOLD) narrow.fill(FOLD / (end - i), i, end); else folded.fill(false, i, end);
    }
    const place = sumUp(narrow);
    if (place <= room() || reach < 100) return place;
  }
}

const length = () => places.at(-1) || 1;
const room = () => Math.max(50, view.clientWidth - gutter - LEFT - RIGHT);
const xOf = i => Math.round(origin + places[i] * zoom);
const yOf = row => AXIS + row * ROW + ROW / 2 + 5 - view.scrollTop;
const indent = lane => 14 + 16 * Math.min(lane.depth, 8);

// eventAt returns the last event at or before x.
function eventAt(x) {
  let low = 0, high = times.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (xOf(middle) <= x) low = middle; else high = middle - 1;
  }
  return low;
}

function setZoom(wanted, anchor = room() / 2) {
  const place = (view.scrollLeft + anchor) / zoom;
  zoom = Math.max(Math.min(wanted, MAX_EXTENT / length()), room() / length());
  $("extent").style.width = `${Math.floor(view.clientWidth - room() + length() * zoom)}px`;
  view.scrollLeft = place * zoom - anchor;
  draw();
}

function filterRows() {
  const text = $("filter").value.toLowerCase();
  rows = lanes.filter(lane => lane.name.toLowerCase().includes(text));
  if (seed) ROW = Math.max(72, Math.min(150, Math.floor((view.clientHeight - AXIS) / rows.length)));
  rowOf = new Map(rows.map((lane, row) => [lane, row]));
  $("extent").style.height = `${Math.min(MAX_EXTENT, AXIS + rows.length * ROW)}px`;
  $("next").disabled = !stops.some(r => rowOf.has(r.lane));
}

// Drawing

function write(c, text, x, y, color, face, most = Infinity) {
  if (most < 34) return;
  c.font = face;
  if (c.measureText(text).width > most) {
    text = text.slice(0, most / 3);
    while (text && c.measureText(text + "…").width > most) text = text.slice(0, -1);
    text += "…";
  }
  c.fillStyle = color;
  c.fillText(text, x, y);
}

function box(c, color, x, y, width, height) {
  c.fillStyle = color;
  c.fillRect(x, y, width, height);
}

function path(c, color, width, ...points) {
  c.beginPath();
  points.forEach(([x, y]) => c.lineTo(x, y));
  c.strokeStyle = c.fillStyle = color;
  c.lineWidth = width;
  if (width) c.stroke(); else c.fill();
}

function disc(c, color, x, y, radius) {
  c.beginPath();
  c.arc(x, y, radius, 0, 2 * Math.PI);
  c.fillStyle = color;
  c.fill();
}

// paint draws a shape of the given kind from x to end, on the row whose middle is y.
function paint(c, kind, x, end, y) {
  const color = COLORS[kind], width = Math.max(end - x, 1);
  switch (kind) {
    case "queued": return box(c, color, x, y - 1, width, 2);
    case "run": case "wait": return box(c, color, x, y - BAR / 2, width + 0.5, BAR); // which hides the seams
    case "cleanup": return box(c, color, x, y + BAR / 2 + 2, width, 4);
    case "request": return path(c, color, 0, [x - 6, y - BAR / 2 - 9], [x + 6, y - BAR / 2 - 9], [x, y - BAR / 2 + 2]);
    case "up": return box(c, color, x, y - 4, width, 8);
    case "log": return disc(c, color, x, y, 3.5);
    case "clue": return path(c, color, 0, [x - 6, y], [x, y - 7], [x + 6, y], [x, y + 7]);
    case "fault":
      box(c, color + "26", x, y - BAR, width, 2 * BAR);
      return box(c, color, x - 1, y - BAR, 3, 2 * BAR);
    case "throw": case "failure":
      disc(c, "#fff", x, y, 8.5);
      disc(c, color, x, y, 7);
      path(c, "#fff", 2, [x - 3, y - 3], [x + 3, y + 3]);
      return path(c, "#fff", 2, [x - 3, y + 3], [x + 3, y - 3]);
    default: return box(c, color, x, y - BAR / 2 - 3, 3, BAR + 6);
  }
}

function drawLane(c, lane, y, first, last, width) {
  const shapes = lane.shapes.filter(s => s.to >= first && s.from <= last);
  for (const kinds of LAYERS) {
    const painted = {}; // how far each kind has got, so that a crowded pixel is painted once
    for (const s of shapes.filter(s => kinds.includes(s.kind))) {
      const x = Math.max(xOf(s.from), gutter - 20), end = Math.min(xOf(s.to), width + 20);
      if (end < painted[s.kind] + 1 && s.kind !== "fault") continue;
      painted[s.kind] = end;
      paint(c, s.kind, x, end, y);
      const left = Math.max(x, gutter) + 6;
      if (s.kind === "wait" && end - left > 36) {
        const full = `${s.label} ${duration(times[s.to] - times[s.from])}`;
        c.font = font(12);
        write(c, c.measureText(full).width < end - left - 3 ? full : s.label, left, y + 1, INK, font(12), end - left - 3);
      } else if (s.kind === "cleanup" && end - left > 50) {
        write(c, s.label, left - 6, y + BAR / 2 + 14, COLORS.cleanup, font(12, 600));
      } else if (s === lane.shapes.at(-1) && ["finished", "failed", "cancelled"].includes(s.kind)) {
        write(c, s.label, x + 9, y + 1, COLORS[s.kind], font(12, 600));
      }
    }
  }
  // A request's label is on its left, clear of the arrows of those that follow from it.
  c.textAlign = "right";
  shapes.filter(s => s.kind === "request").forEach((s, i, all) => {
    const x = xOf(s.from) - 10, most = x - Math.max(gutter, i ? xOf(all[i - 1].from) + 8 : 0);
    const text = s.label + (s.detail && s.label !== "timeout" ? `: ${s.detail}` : "");
    write(c, text, x, y - BAR / 2 - 7, COLORS.request, font(12, 600), Math.min(most, 260));
  });
  c.textAlign = "left";
}

// drawArrows joins each request to the task that made it.
function drawArrows(c, first, last, height) {
  let painted = -Infinity;
  for (const { lane, shape } of requests) {
    const from = rowOf.get(lanes[shape.by]), to = rowOf.get(lane);
    if (shape.from < first || shape.from > last || from === undefined || to === undefined || from === to) continue;
    const x = xOf(shape.from), clamp = y => Math.max(-9, Math.min(y, height + 9));
    if (x < painted + 3) continue;
    painted = x;
    path(c, COLORS.request, 1.5, [x, clamp(yOf(from))], [x, clamp(yOf(to) - BAR / 2 - 4)]);
    disc(c, "#fff", x, yOf(from), 4.5);
    disc(c, COLORS.request, x, yOf(from), 3);
  }
}

// wire draws a message. One that never came stops short, at a cross.
function wire(c, kind, lost, [x0, y0], [x1, y1]) {
  const color = COLORS[lost && kind === "message" ? "lost" : kind], angle = Math.atan2(y1 - y0, x1 - x0);
  const barb = turn => [x1 - 8 * Math.cos(angle + turn), y1 - 8 * Math.sin(angle + turn)];
  c.setLineDash(lost ? [4, 3] : []);
  path(c, color, kind === "message" ? 1.4 : 1, [x0, y0], [x1, y1]);
  c.setLineDash([]);
  if (!lost) return path(c, color, 0, [x1, y1], barb(0.35), barb(-0.35));
  for (const d of [3.5, -3.5]) path(c, color, 1.5, [x1 - 3.5, y1 - d], [x1 + 3.5, y1 + d]);
}

// course returns the two ends of a message's line, or nothing if it is not shown.
function course({ lane, shape }) {
  const from = rowOf.get(lanes[shape.by]), to = rowOf.get(lane);
  if (from === undefined || to === undefined || folded[shape.from] && folded[shape.to]) return;
  const side = Math.sign(to - from) || -1, short = shape.lost ? 24 : 5;
  return [[xOf(shape.from), yOf(from) + 4 * side], [xOf(shape.to), yOf(to) - (from === to ? 5 : short * side)]];
}

const along = ([[x0, y0], [x1, y1]], part) => [x0 + (x1 - x0) * part, y0 + (y1 - y0) * part];

// drawTraffic draws the messages, and then as many labels as have room, the weightiest first.
function drawTraffic(c, first, last, width) {
  const inView = ({ shape }) => shape.to >= first && shape.from <= last, lines = [], painted = new Set(), taken = [];
  for (const m of messages.filter(inView)) {
    const ends = course(m), key = ends?.flat().map(n => n >> 2).join();
    if (!ends || painted.has(key)) continue;
    painted.add(key);
    wire(c, m.shape.kind, m.shape.lost, ...ends);
    if (m.shape.kind === "message") lines.push([m.shape, ends]);
  }
  const tag = (text, color, weight, most, spots, anchor) => {
    c.font = font(12, weight);
    const w = Math.min(c.measureText(text).width + 1, most), fit = ([x, y]) => [Math.max(gutter + 4, Math.min(x, width - w - 4)), y];
    const spot = spots(w).map(fit).find(([x, y]) => !taken.some(t => x < t.end && t.x < x + w + 6 && Math.abs(t.y - y) < 16));
    if (!spot) return;
    if (anchor) path(c, color + "66", 1, anchor, [anchor[0], spot[1]]);
    const [x, y] = spot;
    taken.push({ x, y, end: x + w + 6 });
    box(c, "#ffffffe6", x - 2, y - 8, w + 4, 15);
    write(c, text, x, y, color, c.font, Math.max(w, 34));
  };
  const beside = ({ lane, shape }, color, weight, most, ...heights) => {
    const x = xOf(shape.from), y = yOf(rowOf.get(lane));
    if (xOf(shape.to) >= gutter && x < width) tag(shape.label, color, weight, most, () => heights.map(dy => [x + 3, y + dy]), [x, y]);
  };
  const shown = list => list.filter(s => inView(s) && rowOf.has(s.lane));
  shown(allOf("failure")).forEach(s => beside(s, COLORS.failure, 700, 560, -22, -38, 22));
  shown(allOf("fault")).forEach(s => beside(s, COLORS.fault, 700, 320, 30, 46, -30));
  shown(allOf("up")).filter(s => s.shape.label === "restart" && xOf(s.shape.from) >= gutter).forEach(s => beside(s, INK, 600, 80, 14, -16));
  const tiers = [-16, 16, -32, 32, -48, 48, -64, 64].filter(dy => Math.abs(dy) < ROW / 2);
  shown(clues).reverse().forEach(s => beside(s, COLORS.clue, 600, 460, ...tiers));
  const written = shown(logs).filter(s => !folded[s.shape.from]).reverse();
  written.filter(s => nearLogs.has(s.shape)).forEach(s => beside(s, COLORS.log, 600, 300, ...tiers));
  if (lines.length > width / 4) return; // too crowded to read
  written.filter(s => !nearLogs.has(s.shape)).forEach(s => beside(s, COLORS.log, 400, 260, ...tiers));
  for (const [shape, ends] of lines.reverse()) {
    const gaps = Math.max(1, Math.round(Math.abs(ends[1][1] - ends[0][1]) / ROW)); // a label goes in the first
    const spots = [0.5, 0.35, 0.65, 0.22, 0.78].map(part => along(ends, part / gaps)).filter(([x]) => x >= gutter && x < width);
    tag(shape.label, shape.lost ? COLORS.lost : COLORS.message, 600, 170, w => spots.map(([x, y]) => [x - w / 2, y]));
  }
}

// ticks returns the x and text of each label of the axis.
function ticks(first, last, width) {
  const labels = [], span = times.at(-1) - times[0];
  if ($("axis").value === "time" && span > 0) {
    const perPixel = span / (length() * zoom), least = Math.max(1, 110 * perPixel), power = 10 ** Math.floor(Math.log10(least));
    const gap = power * [1, 2, 5, 10].find(n => n * power >= least), timeAt = x => times[0] + (x - xOf(0)) * perPixel;
    for (let t = Math.max(0, Math.ceil(timeAt(gutter) / gap)) * gap; t < timeAt(width); t += gap) {
      labels.push([xOf(0) + (t - times[0]) / perPixel, moment(t, gap)]);
    }
    return labels;
  }
  const grain = Math.min(longestGap / 20, 1e6) || 1e6;
  for (let i = first; i <= last; i++) {
    const since = labels.length ? xOf(i) - labels.at(-1)[0] : Infinity;
    if (since > 75 && (i === 0 || isPause(i - 1)) || since > (seed ? 130 : 900) && !folded[i]) labels.push([xOf(i), moment(times[i], grain)]);
  }
  return labels;
}

function context(element, width, height) {
  Object.assign(element, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  Object.assign(element.style, { width: `${width}px`, height: `${height}px` });
  const c = element.getContext("2d");
  c.scale(devicePixelRatio, devicePixelRatio);
  c.textBaseline = "middle";
  return c;
}

function draw() {
  const width = view.clientWidth, height = view.clientHeight, c = context(canvas, width, height);
  origin = gutter + LEFT - view.scrollLeft;
  if (!rows.length) return write(c, lanes.length ? `No ${seed ? "host" : "task"} has that name.` : "Nothing has been recorded.", 14, 24, FAINT, font(13));
  const first = Math.max(0, eventAt(gutter - 100) - 1), last = Math.min(eventAt(width) + 1, times.length - 1);
  const top = Math.floor(view.scrollTop / ROW), shown = rows.slice(top, top + Math.ceil(height / ROW) + 1);

  for (let i = first; i < last && $("axis").value === "steps"; i++) {
    if (isPause(i) && xOf(i + 1) - xOf(i) > 3) box(c, PAUSE_FILL, xOf(i), 0, xOf(i + 1) - xOf(i), height);
  }
  for (let i = first, end; i < last; i = Math.max(end, i + 1)) {
    for (end = i; end < times.length - 1 && folded[end];) end++;
    if (end > i) box(c, RULE, xOf(i), 0, xOf(end) - xOf(i), height);
  }
  const labels = ticks(first, last, width);
  labels.forEach(([x]) => box(c, RULE, x, 0, 1, height));
  if (chosen >= 0) box(c, "#ffe9c9", xOf(stops[chosen].shape.from) - 9, 0, 18, height);
  shown.forEach((lane, i) => drawLane(c, lane, yOf(top + i), first, last, width));
  drawArrows(c, first, last, height);
  if (seed) drawTraffic(c, first, last, width);

  box(c, "#fff", 0, 0, gutter, height);
  box(c, RULE, gutter - 1, 0, 1, height);
  shown.forEach((lane, i) => {
    const x = indent(lane), y = yOf(top + i);
    if (lane.depth) path(c, COLORS.queued, 1, [x - 11.5, y - 12], [x - 11.5, y + 0.5], [x - 4, y + 0.5]);
    write(c, lane.name, x, y + 1, INK, font(13, 600), gutter - x - 8);
  });
  box(c, "#fff", 0, 0, width, AXIS);
  box(c, RULE, 0, AXIS - 1, width, 1);
  labels.filter(([x]) => x >= gutter).forEach(([x, text]) => {
    box(c, COLORS.queued, x, 8, 1, AXIS - 8);
    write(c, text, x + 5, AXIS / 2 + 1, FAINT, font(12));
  });
}

// Pointing

const laneAt = y => y < AXIS ? undefined : rows[Math.floor((y + view.scrollTop - AXIS) / ROW)];

// reveal brings an event into view, large enough to read.
function reveal(event) {
  setZoom(Math.max(zoom, seed ? 1 : 0.7));
  view.scrollLeft = places[event] * zoom - room() / 3;
  draw();
}

function describe(x, y) {
  const lane = laneAt(y);
  if (!lane) return "";
  if (x < gutter) return lane.name;
  const near = lane.shapes.filter(s => s.from === s.to && Math.abs(xOf(s.from) - x) <= 6);
  const passing = messages.filter(m => xOf(m.shape.from) - 5 <= x && x <= xOf(m.shape.to) + 5 && distance(course(m), x, y) < 5);
  if (passing.length && !near.length) return passing.slice(0, 5).map(m => account(m.shape, m.lane)).join("\n");
  const found = near.length ? near.slice(0, 5) : lane.shapes.filter(s => s.by === undefined && xOf(s.from) <= x && x < xOf(s.to));
  return found.length ? [lane.name, ...found.map(s => account(s))].join("\n") : "";
}

const account = (s, receiver) => [
  s.label, s.by === undefined ? "" : receiver ? ` from ${lanes[s.by].name} to ${receiver.name}` : ` by ${lanes[s.by].name}`,
  s.lost ? ", never received" : s.from === s.to ? "" : ` ${receiver ? "in" : "for"} ${duration(times[s.to] - times[s.from])}`,
  `, at ${moment(times[s.from], seed ? 1e6 : 1e3)}`, s.detail ? `\n  ${s.detail}` : "",
].join("");

// distance returns how far a point is from a message's line.
function distance(ends, x, y) {
  if (!ends) return Infinity;
  const [[x0, y0], [x1, y1]] = ends, part = ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2);
  const [nearX, nearY] = along(ends, Math.max(0, Math.min(part, 1)));
  return Math.hypot(x - nearX, y - nearY);
}

function choose(stop) {
  const { lane, shape } = stops[chosen = stop];
  if (rowOf.has(lane)) view.scrollTop = rowOf.get(lane) * ROW - view.clientHeight / 3;
  reveal(shape.from);
}

canvas.onmousemove = e => {
  tip.textContent = describe(e.offsetX, e.offsetY);
  tip.hidden = !tip.textContent;
  canvas.style.cursor = !tip.hidden && e.offsetX < gutter ? "pointer" : "";
  tip.style.left = "0"; // so that its width does not depend on where it was
  tip.style.left = `${Math.max(0, Math.min(e.clientX + 12, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${e.clientY + tip.offsetHeight + 24 > innerHeight ? e.clientY - tip.offsetHeight - 12 : e.clientY + 16}px`;
};
canvas.onclick = e => {
  const first = laneAt(e.offsetY)?.shapes[0];
  if (first && e.offsetX < gutter) reveal(first.from);
};
canvas.onmouseleave = () => { tip.hidden = true; };
canvas.onwheel = e => {
  if (!e.ctrlKey && !e.metaKey) return;
  e.preventDefault();
  setZoom(zoom * Math.exp(-e.deltaY / 300), e.offsetX - gutter - LEFT);
};
view.onscroll = draw;
$("in").onclick = () => setZoom(zoom * 2);
$("out").onclick = () => setZoom(zoom / 2);
$("fit").onclick = () => setZoom(0);
$("axis").onchange = () => { placeEvents(); setZoom(0); };
$("filter").oninput = () => { filterRows(); setZoom(zoom); };
$("next").onclick = () => {
  do chosen = (chosen + 1) % stops.length; while (!rowOf.has(stops[chosen].lane));
  choose(chosen);
};

// Start

const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
$("summary").textContent = `${count(times.length, "event")} in ${duration(times.at(-1) - times[0] || 0)}` +
  (dropped ? `; ${count(dropped, "older event")} dropped` : "");

if (seed) {
  document.title = $("title").textContent = seed;
  $("filter").placeholder = $("filter").ariaLabel = "Filter hosts";
  $("next").textContent = "Next fault";
  $("axis").prepend(new Option("Around the faults", "faults", true, true));
  canvas.ariaLabel = "One row for each host";
  $("story").hidden = false;
  stops.forEach(({ shape }, i) => {
    if (i < stops.length - 50) return;
    const button = Object.assign(document.createElement("button"), { className: shape.kind, onclick: () => choose(i) });
    button.textContent = `${moment(times[shape.from], 1e6)}: ${shape.label}${shape.detail ? `\n${shape.detail}` : ""}`;
    $("story").append(button);
  });
}

for (const [kind, text] of Object.entries(seed ? {
  up: "host is up", message: "message", signal: "connect, close or reset", lost: "never received", fault: "fault", log: "log",
  failure: "failure", clue: "named by the failure", fold: "squeezed",
} : {
  queued: "not started", run: "running", wait: "suspended", request: "cancellation requested",
  throw: "cancellation thrown", cleanup: "protected cleanup",
})) {
  const item = document.createElement("span"), swatch = document.createElement("canvas");
  const c = context(swatch, 20, 18), x = LAYERS.at(-1).includes(kind) ? 10 : 0;
  if (["message", "signal", "lost"].includes(kind)) wire(c, kind, kind === "lost", [0, 9], [16, 9]);
  else if (kind === "fold") box(c, RULE, 0, 0, 20, 18);
  else paint(c, kind, x, 20, { request: 23, cleanup: -5 }[kind] ?? 9);
  item.append(swatch, text);
  $("legend").append(item);
}

const ruler = canvas.getContext("2d");
ruler.font = font(13, 600);
gutter = Math.min(280, lanes.reduce((most, lane) => most < 280 ? Math.max(most, indent(lane) + ruler.measureText(lane.name).width + 16) : most, 80));
filterRows();
placeEvents();
const fits = room() / length() >= (seed ? 0.8 : 0.5);
setZoom(fits ? 0 : 1, 0);
if (seed) view.scrollLeft = MAX_EXTENT; // a failure is at the end
new ResizeObserver(() => { filterRows(); setZoom(zoom, 0); }).observe(view);
