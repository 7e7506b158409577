"use strict";
// Names and errors reach the page only through fillText and textContent. Only what
// is in view is drawn, so a long timeline scrolls as fast as a short one.

const $ = id => document.getElementById(id);
const { times, lanes, dropped } = JSON.parse($("chart").textContent);
const view = $("view"), canvas = $("canvas"), tip = $("tip");

const ROW = 54, BAR = 20, AXIS = 28, LEFT = 14, RIGHT = 92, STEP = 11, PAUSE = 105;
const MAX_EXTENT = 15e6; // browsers refuse elements that are much larger
const INK = "#1c2430", FAINT = "#586272", RULE = "#e6e9ee", PAUSE_FILL = "#f5f7fa";
const COLORS = {
  queued: "#a9b2bf", run: "#2457a6", wait: "#d9e5f6", cleanup: "#14805e", request: "#c25e00",
  throw: "#cf2233", finished: "#14805e", failed: "#cf2233", cancelled: FAINT,
};
const LAYERS = [["cleanup"], ["queued", "wait"], ["run"], ["request", "throw", "finished", "failed", "cancelled"]];
const font = (size, weight = 400) => `${weight} ${size}px system-ui, sans-serif`;

let rows = lanes, rowOf = new Map(); // the lanes that pass the filter
let places = [];                     // of each event along the axis, before zooming
let zoom = 1, gutter = 0, origin = 0, chosen = -1;

const requests = lanes.flatMap(lane => lane.shapes.filter(s => s.kind === "request").map(shape => ({ lane, shape })))
  .sort((a, b) => a.shape.from - b.shape.from);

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
const isPause = i => gapAfter(i) >= Math.max(2e5, Math.min(longestGap / 20, 1e6));

// A cancellation takes microseconds between waits of seconds. So by default every
// event gets the same room, and each pause gets some more.
function placeEvents() {
  let place = 0;
  places = times.map((_, i) => i ? place += STEP + (isPause(i - 1) ? PAUSE * (0.6 + 0.4 * gapAfter(i - 1) / longestGap) : 0) : 0);
  const span = times.at(-1) - times[0];
  if ($("axis").value === "time" && span > 0) places = times.map(t => (t - times[0]) / span * place);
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
  rowOf = new Map(rows.map((lane, row) => [lane, row]));
  $("extent").style.height = `${Math.min(MAX_EXTENT, AXIS + rows.length * ROW)}px`;
  $("next").disabled = !requests.some(r => rowOf.has(r.lane));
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
    case "throw":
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
      if (end < painted[s.kind] + 1) continue;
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
    if (since > 75 && (i === 0 || isPause(i - 1)) || since > 900) labels.push([xOf(i), moment(times[i], grain)]);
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
  if (!rows.length) return write(c, lanes.length ? "No task has that name." : "Nothing has been recorded.", 14, 24, FAINT, font(13));
  const first = Math.max(0, eventAt(gutter - 100) - 1), last = Math.min(eventAt(width) + 1, times.length - 1);
  const top = Math.floor(view.scrollTop / ROW), shown = rows.slice(top, top + Math.ceil(height / ROW) + 1);

  for (let i = first; i < last && $("axis").value === "steps"; i++) {
    if (isPause(i) && xOf(i + 1) - xOf(i) > 3) box(c, PAUSE_FILL, xOf(i), 0, xOf(i + 1) - xOf(i), height);
  }
  const labels = ticks(first, last, width);
  labels.forEach(([x]) => box(c, RULE, x, 0, 1, height));
  if (chosen >= 0) box(c, "#ffe9c9", xOf(requests[chosen].shape.from) - 9, 0, 18, height);
  shown.forEach((lane, i) => drawLane(c, lane, yOf(top + i), first, last, width));
  drawArrows(c, first, last, height);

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
  setZoom(Math.max(zoom, 0.7));
  view.scrollLeft = places[event] * zoom - room() / 3;
  draw();
}

function describe(x, y) {
  const lane = laneAt(y);
  if (!lane) return "";
  if (x < gutter) return lane.name;
  const near = lane.shapes.filter(s => s.from === s.to && Math.abs(xOf(s.from) - x) <= 6);
  const found = near.length ? near.slice(0, 5) : lane.shapes.filter(s => xOf(s.from) <= x && x < xOf(s.to));
  return found.length ? [lane.name, ...found.map(s => [
    s.label, s.by === undefined ? "" : ` by ${lanes[s.by].name}`,
    s.from === s.to ? "" : ` for ${duration(times[s.to] - times[s.from])}`,
    `, at ${moment(times[s.from], 1e3)}`, s.detail ? `\n  ${s.detail}` : "",
  ].join(""))].join("\n") : "";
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
  do chosen = (chosen + 1) % requests.length; while (!rowOf.has(requests[chosen].lane));
  const { lane, shape } = requests[chosen];
  view.scrollTop = rowOf.get(lane) * ROW - view.clientHeight / 3;
  reveal(shape.from);
};

// Start

const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
$("summary").textContent = `${count(times.length, "event")} in ${duration(times.at(-1) - times[0] || 0)}` +
  (dropped ? `; ${count(dropped, "older event")} dropped` : "");

for (const [kind, text] of Object.entries({
  queued: "not started", run: "running", wait: "suspended", request: "cancellation requested",
  throw: "cancellation thrown", cleanup: "protected cleanup",
})) {
  const item = document.createElement("span"), swatch = document.createElement("canvas");
  const c = context(swatch, 20, 18), x = LAYERS.at(-1).includes(kind) ? 10 : 0;
  paint(c, kind, x, 20, { request: 23, cleanup: -5 }[kind] ?? 9);
  item.append(swatch, text);
  $("legend").append(item);
}

const ruler = canvas.getContext("2d");
ruler.font = font(13, 600);
gutter = Math.min(280, lanes.reduce((most, lane) => most < 280 ? Math.max(most, indent(lane) + ruler.measureText(lane.name).width + 16) : most, 80));
filterRows();
placeEvents();
const fits = room() / length() >= 0.5;
setZoom(fits ? 0 : 1, 0);
new ResizeObserver(() => setZoom(zoom, 0)).observe(view);
