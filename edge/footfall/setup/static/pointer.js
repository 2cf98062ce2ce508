// Drawing and dragging on the picture, by finger or by mouse.

import { $ } from "./dom.js";
import { middlesOf, toPixels } from "./stage.js";
import { cornersOf, on, remove, shownShapes, state, tell } from "./state.js";

const REACH_PX = { touch: 24, other: 12 };
const SLIP_PX = 6; // a tap may move this far and still be a tap
const NAMES = { lines: "line", zones: "zone", ignore: "ignored" };
const TWO_ENDS = ["lines", "distance"];
const HINTS = {
  lines: "Drag along the ground where feet will cross, or tap each end.",
  distance: "Tap the two marks on the ground.",
  zones: "Tap each corner on the ground.",
  ignore: "Tap each corner. Feet in here are ignored.",
};

const rounded = (value, least = 0) => Math.round(Math.min(Math.max(value, least), 1) * 1000) / 1000;
const apart = (one, other) => Math.hypot(...toPixels([one[0] - other[0], one[1] - other[1]]));

function placeOf(event) {
  const { left, top, width, height } = $("frame").getBoundingClientRect();
  return [rounded((event.clientX - left) / width), rounded((event.clientY - top) / height)];
}

function distanceToSide(place, start, end) {
  const [[x, y], [dx, dy]] = [place, end].map((point) => toPixels([point[0] - start[0], point[1] - start[1]]));
  const share = Math.min(Math.max((x * dx + y * dy) / (dx * dx + dy * dy || 1), 0), 1);
  return Math.hypot(x - share * dx, y - share * dy);
}

function distanceTo(place, shape) {
  const corners = cornersOf(shape);
  return Math.min(...corners.map((corner, index) => distanceToSide(place, corner, corners.at(index - 1))));
}

function encloses(shape, [x, y]) {
  const outline = new Path2D(`M${shape.points?.join("L") ?? "0 0"}Z`);
  return document.createElement("canvas").getContext("2d").isPointInPath(outline, x, y);
}

const nearest = (things, distance, reach) =>
  things.filter((thing) => distance(thing) <= reach).sort((a, b) => distance(a) - distance(b))[0];

// Each handle is a place, and what dragging it does.
function handles() {
  const found = [];
  const { chosen, tab, draft } = state;
  for (const corner of chosen ? cornersOf(chosen) : []) found.push([corner, (to) => corner.splice(0, 2, ...to)]);
  for (const [index, middle] of middlesOf(chosen?.points ?? []).entries()) {
    found.push([middle, (to) => chosen.points.splice(index + 1, chosen.points.includes(middle) ? 1 : 0, Object.assign(middle, to))]);
  }
  for (const person of tab === "perspective" ? (draft.scene.people ?? []) : []) {
    found.push([[person.x, person.y], ([x, y]) => Object.assign(person, { x, y })]);
    found.push([[person.x, Math.max(person.y - person.height, 0)], ([, y]) => (person.height = rounded(person.y - y, 0.02))]);
  }
  return found;
}

function mover(shape, from) {
  const corners = cornersOf(shape);
  const first = structuredClone(corners);
  return (to) => {
    for (const axis of [0, 1]) {
      const values = first.map((corner) => corner[axis]);
      const shift = Math.min(Math.max(to[axis] - from[axis], -Math.min(...values)), 1 - Math.max(...values));
      corners.forEach((corner, index) => (corner[axis] = rounded(values[index] + shift)));
    }
  };
}

function grab(place, reach) {
  const handle = nearest(handles(), ([at]) => apart(at, place), reach);
  if (handle) return handle[1];
  const shapes = shownShapes().map(([, shape]) => shape);
  state.chosen = nearest(shapes, (shape) => distanceTo(place, shape), reach) ?? shapes.findLast((shape) => encloses(shape, place));
  tell("list");
  return state.chosen && mover(state.chosen, place);
}

function finish() {
  const { kind, points } = state.drawing;
  if (points.length < (TWO_ENDS.includes(kind) ? 2 : 3)) return;
  if (kind === "distance") {
    state.chosen = state.draft.scene.distance = { from: points[0], to: points[1] };
  } else {
    const shapes = state.draft[kind];
    let number = 1;
    while (shapes.some((shape) => shape.name === `${NAMES[kind]}-${number}`)) number++;
    const outline = kind === "lines" ? { from: points[0], to: points[1], labels: { in: "in", out: "out" } } : { points };
    shapes.push((state.chosen = { name: `${NAMES[kind]}-${number}`, ...outline }));
  }
  stopDrawing();
}

function stopDrawing() {
  state.drawing = null;
  tell("list");
}

// Returns what dragging from this new corner does.
function addCorner(place, reach) {
  const { kind, points } = state.drawing;
  if (points.length >= 3 && apart(place, points[0]) <= reach) return finish();
  if (points.length && apart(place, points.at(-1)) <= SLIP_PX) return;
  points.push(place);
  tell("list");
  const moved = TWO_ENDS.includes(kind) ? 1 : points.length - 1;
  return (to) => (points[moved] = to);
}

let drag = null;

$("stage").onpointerdown = (event) => {
  if (!event.isPrimary || event.button || !["draw", "perspective"].includes(state.tab)) return;
  const from = placeOf(event);
  drag = { from, move: (state.drawing ? addCorner : grab)(from, REACH_PX[event.pointerType] ?? REACH_PX.other) };
  $("stage").setPointerCapture(event.pointerId);
};
$("stage").onpointermove = (event) => {
  if (!event.isPrimary || !drag?.move) return;
  drag.begun ||= apart(placeOf(event), drag.from) > SLIP_PX;
  if (!drag.begun) return;
  drag.move(placeOf(event));
  tell("edit");
};
// Otherwise a quick drag ends in a fling, which swallows the next tap.
$("stage").addEventListener("touchmove", (event) => event.preventDefault(), { passive: false });
$("stage").onlostpointercapture = (event) => {
  if (!event.isPrimary) return;
  drag = null;
  if (TWO_ENDS.includes(state.drawing?.kind)) finish();
};

for (const button of document.querySelectorAll("[data-add]")) {
  button.onclick = () => {
    Object.assign(state, { drawing: { kind: button.dataset.add, points: [] }, chosen: null });
    button.blur(); // or Enter would press it again
    tell("list");
  };
}
$("done").onclick = finish;
$("abandon").onclick = stopDrawing;
addEventListener("keydown", ({ key, target }) => {
  if (target.matches("input")) return;
  if (key === "Escape") stopDrawing();
  if (key === "Enter" && state.drawing) finish();
  if (key === "Delete" && state.chosen) remove(state.chosen);
});

on("list", () => {
  const { drawing, chosen, tab } = state;
  const usual = tab === "draw" ? "Tap a shape to change it." : "";
  $("hint").textContent = drawing ? HINTS[drawing.kind] : chosen ? "Drag it, or drag its handles." : usual;
  $("done").hidden = !(drawing?.points.length >= 3);
  $("abandon").hidden = !drawing;
});
