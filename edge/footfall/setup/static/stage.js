// Draws on the picture: people, shapes, figures and handles.

import { $, svg } from "./dom.js";
import { cornersOf, on, shownShapes, state } from "./state.js";

const ARROW_PX = 30;
// Someone 100 tall, standing on the origin.
const FIGURE = "M0-100a7 7 0 0 1 0 14a7 7 0 0 1 0-14M-10-84h20l5 36h-4l-3-22v70h-6l-2-46l-2 46h-6v-70l-3 22h-4z";

export const toPixels = ([x, y]) => [x * $("frame").clientWidth, y * $("frame").clientHeight];
export const between = (one, other) => one.map((value, axis) => (value + other[axis]) / 2);
export const middlesOf = (points) => points.map((point, index) => between(point, points[(index + 1) % points.length]));

const outline = (points) => points.map(toPixels).join(" ");

function dot(point, kind = "handle") {
  const [cx, cy] = toPixels(point);
  return svg("circle", { cx, cy, r: kind === "handle" ? 7 : 4, class: kind });
}

function label([x, y], text) {
  const [width, height] = toPixels([1, 1]);
  const half = Math.min(4 * [...text].length, width / 2);
  return svg("text", { x: Math.min(Math.max(x, half), width - half), y: Math.min(Math.max(y, 14), height - 5) }, text);
}

function arrow(line) {
  const [[x0, y0], [x1, y1]] = cornersOf(line).map(toPixels);
  const [x, y] = between([x0, y0], [x1, y1]);
  const angle = Math.atan2(y1 - y0, x1 - x0) - Math.PI / 2;
  const transform = `translate(${x} ${y}) rotate(${(angle * 180) / Math.PI})`;
  const reach = ARROW_PX + 6 + 4 * [...line.labels.in].length * Math.abs(Math.cos(angle)) + 4;
  return [
    svg("path", { d: `M0 0h${ARROW_PX}m-8-6l8 6l-8 6`, transform, class: "arrow" }),
    label([x + reach * Math.cos(angle), y + reach * Math.sin(angle) + 4], line.labels.in),
  ];
}

function drawShape([kind, shape]) {
  const corners = cornersOf(shape);
  const [x, y] = toPixels(corners.reduce((top, corner) => (corner[1] < top[1] ? corner : top)));
  const group = svg("g", { class: kind }, svg(shape.points ? "polygon" : "polyline", { points: outline(corners) }));
  group.append(label([x, y - 12], shape.name ?? `${shape.metres ?? "?"} m`), ...(kind === "lines" ? arrow(shape) : []));
  if (shape === state.chosen) {
    group.append(...corners.map((corner) => dot(corner)), ...middlesOf(shape.points ?? []).map((at) => dot(at, "between")));
  }
  return group;
}

function figure({ x, y, height }) {
  const transform = `translate(${toPixels([x, y])}) scale(${toPixels([0, height])[1] / 100})`;
  return svg("path", { d: FIGURE, transform, class: "figure", "vector-effect": "non-scaling-stroke" });
}

function drawPerspective() {
  const stated = (state.draft.scene.people ?? []).map((person) =>
    svg("g", { class: "people" }, figure(person), dot([person.x, person.y]), dot([person.x, person.y - person.height])),
  );
  return [...state.review.figures.map(figure), ...stated];
}

function drawShapes() {
  const { drawing, tab } = state;
  $("shapes").replaceChildren(...(tab === "perspective" ? drawPerspective() : []), ...shownShapes().map(drawShape));
  if (drawing) {
    const corners = drawing.points.map((point) => dot(point));
    $("shapes").append(svg("g", { class: drawing.kind }, svg("polyline", { points: outline(drawing.points) }), ...corners));
  }
}

function tracked({ boxes = [], trails = [] }) {
  const rectangles = boxes.map((box) => {
    const [[x, y], [width, height]] = [box.slice(0, 2), box.slice(2)].map(toPixels);
    return svg("rect", { x, y, width, height });
  });
  return [...rectangles, ...trails.map((trail) => svg("polyline", { points: outline(trail) }))];
}

let paused = false;

function drawPeople() {
  const { picture, seen, check } = state.live;
  $("pause").disabled = check.phase !== "idle";
  paused &&= check.phase === "idle";
  $("pause").textContent = paused ? "Play" : "Pause";
  if (paused) return;
  if (picture) $("picture").src = picture;
  $("people").replaceChildren(...tracked(seen ?? {}));
  $("cyclists").replaceChildren(...tracked(seen?.cyclists ?? {}));
}

$("pause").onclick = () => {
  paused = !paused;
  drawPeople();
};
$("picture").onload = ({ target }) => $("frame").style.setProperty("--aspect", target.naturalWidth / target.naturalHeight);
new ResizeObserver(drawShapes).observe($("frame"));
on("list edit review", drawShapes);
on("live", drawPeople);
