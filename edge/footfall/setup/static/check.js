// The Check tab. Taps are kept in this tab's storage until Finish, so a dropped link or a reload loses none.

import { call } from "./api.js";
import { $, html } from "./dom.js";
import { on, state, tell } from "./state.js";

const WAYS = ["in", "out"];
const FEW_PEOPLE = 50;

let taps = JSON.parse(sessionStorage.taps ?? "[]");
let refusal = null;
let shown = "";

const tally = () => Object.fromEntries(WAYS.map((way) => [way, taps.filter((tap) => tap === way).length]));
const labelsOf = (name) => state.saved?.geometry.lines.find((line) => line.name === name)?.labels ?? { in: "in", out: "out" };

function setTaps(next) {
  sessionStorage.taps = JSON.stringify((taps = next));
  show();
}

async function send(method, body) {
  refusal = await call(method, "check", body).then(() => null, (error) => error.message);
}

function verdict({ installer, model, revision }, error, saved) {
  const people = installer.in + installer.out;
  const kept = saved ? ` Saved with model ${model}${revision === null ? "" : ` and revision ${revision}`}.` : "";
  if (error === null) return `You counted nobody, so there is no error to give.${kept}`;
  const few = people < FEW_PEOPLE ? ` With so few, one person is ${Math.round(100 / people)}%.` : "";
  return `Error: ${Math.round(100 * error)}% of the ${people} that you counted.${few}${kept}`;
}

function showResult({ result, error, fault }) {
  $("check-result").hidden = !result;
  $("check-fault").textContent = refusal ?? fault ?? "";
  if (!result) return;
  $("check-title").textContent = `${result.line}, for ${Math.round(result.duration_s)} s`;
  const row = (way) => [html("th", {}, labelsOf(result.line)[way]), html("td", {}, result.installer[way]), html("td", {}, result.device[way])];
  $("check-rows").replaceChildren(...WAYS.map((way) => html("tr", {}, ...row(way))));
  $("check-verdict").textContent = verdict(result, error, !fault);
}

function show() {
  const { check } = state.live;
  for (const phase of ["idle", "counting", "waiting"]) $(`check-${phase}`).hidden = phase !== check.phase;
  if (check.phase === "idle") showResult(check);
  for (const way of WAYS) $(`tap-${way}`).textContent = `${labelsOf(check.line)[way]}\n${tally()[way]}`;
  $("check-clock").textContent = refusal ?? `${Math.floor(check.elapsed_s ?? 0)} s. The arrow shows “${labelsOf(check.line).in}”.`;
  if (check.phase !== shown) {
    shown = check.phase;
    if (shown !== "idle") Object.assign(state, { tab: "check", chosen: null, drawing: null });
    tell("list");
  }
}

for (const way of WAYS) $(`tap-${way}`).onclick = () => setTaps([...taps, way]);
$("tap-undo").onclick = () => setTaps(taps.slice(0, -1));
$("check-start").onclick = () => {
  setTaps([]);
  send("POST", { line: $("check-line").value });
};
$("check-finish").onclick = () => send("PUT", tally());
$("check-cancel").onclick = () => confirm("Throw this count away?") && send("DELETE");

on("live", show);
on("load", () => $("check-line").replaceChildren(...state.saved.geometry.lines.map(({ name }) => html("option", { value: name }, name))));
