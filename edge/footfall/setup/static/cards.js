// The Draw tab: a card for each shape, with its name and its running counts.

import { $, html, listTexts } from "./dom.js";
import { on, remove, state, tell } from "./state.js";

const cards = new Map(); // by shape

function field(owner, key, title) {
  const input = html("input", { "aria-label": title, title, maxlength: 64, value: owner[key], autocapitalize: "off" });
  input.oninput = () => {
    owner[key] = input.value;
    tell("edit");
  };
  return input;
}

function bearingField(line) {
  const title = "Compass bearing of those who go in";
  const input = html("input", { "aria-label": title, title, type: "number", min: 0, max: 360, step: "any", value: line.bearing ?? "" });
  input.oninput = () => {
    if (input.value === "") delete line.bearing;
    else line.bearing = input.valueAsNumber;
    tell("edit");
  };
  return input;
}

function flip(line) {
  [line.from, line.to] = [line.to, line.from];
  if ("bearing" in line) {
    line.bearing = Number(((line.bearing + 180) % 360).toFixed(6));
    cards.get(line).card.querySelector("[type=number]").value = line.bearing;
  }
  tell("edit");
}

function makeCard(kind, shape) {
  const button = (text, click) => html("button", { click }, text);
  const head = html("div", { class: "row" }, field(shape, "name", "Name"));
  head.append(...(kind === "lines" ? [button("Flip", () => flip(shape))] : []), button("Delete", () => remove(shape)));
  const card = html("div", { class: `card ${kind}` }, head, html("output", { "aria-live": "off" }));
  if (kind === "lines") {
    const labels = ["in", "out"].map((way) => html("label", {}, `${way}:`, field(shape.labels, way, `Label for ${way}`)));
    const bearing = html("label", {}, "Bearing of in, degrees:", bearingField(shape));
    card.append(html("div", { class: "row more" }, ...labels), html("div", { class: "row more" }, bearing));
  }
  // On a click, since the cards move when one opens, and a press must end on the button where it began.
  card.onclick = () => {
    if (state.draft[kind].includes(shape)) Object.assign(state, { chosen: shape, drawing: null });
    tell("list");
  };
  $("cards").append(card);
  return { kind, card };
}

function listCards() {
  const shapes = ["lines", "zones", "ignore"].flatMap((kind) => state.draft[kind].map((shape) => [kind, shape]));
  for (const [shape, { kind, card }] of cards) {
    if (!state.draft[kind].includes(shape)) cards.delete(shape) && card.remove();
  }
  for (const [kind, shape] of shapes) {
    if (!cards.has(shape)) cards.set(shape, makeCard(kind, shape));
    cards.get(shape).card.classList.toggle("chosen", shape === state.chosen);
  }
  cards.get(state.chosen)?.card.scrollIntoView({ block: "nearest" });
}

const classRow = (name, labels, [inward, outward]) =>
  html("span", { class: name.toLowerCase() }, `${name}: ${inward} ${labels.in} · ${outward} ${labels.out}`);

// The rows of a card's counts. A line has one for each class, in the colour of that class's boxes.
function countsOf(kind, shape) {
  const { saved, live } = state;
  if (!saved.geometry[kind].some((one) => JSON.stringify(one) === JSON.stringify(shape))) return ["Not saved yet"];
  if (kind === "ignore") return ["Nobody is counted here"];
  const row = live.tag === saved.tag && live.seen?.[kind].find(([name]) => name === shape.name);
  if (!row) return ["…"];
  if (kind === "lines") return [classRow("Pedestrians", shape.labels, row.slice(1, 3)), classRow("Cyclists", shape.labels, row.slice(3))];
  return [`${row[1]} inside · ${row[2]} entered${row[3] === null ? "" : ` · mean dwell ${row[3].toFixed(1)} s`}`];
}

function showCounts() {
  for (const [shape, { kind, card }] of cards) card.querySelector("output").replaceChildren(...countsOf(kind, shape));
  const { speed, trips = [] } = state.live.seen ?? {};
  const flows = trips.map(([origin, end, people]) => `${people} from ${origin} to ${end}`);
  listTexts("flows", [...flows, ...(speed ? [`Walking speed ${speed}.`] : [])]);
}

on("list", listCards);
on("list edit live", showCounts);
on("review", () => listTexts("advice", state.review.advice));
