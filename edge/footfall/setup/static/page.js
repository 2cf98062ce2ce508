// Joins the parts: tabs, saving, the device's status, and the requests that repeat.

import { call, repeat } from "./api.js";
import "./cards.js";
import "./check.js";
import { $, html } from "./dom.js";
import "./perspective.js";
import "./pointer.js";
import { adopt, isEdited, on, state, tell } from "./state.js";

const FRAME_REST_MS = 70;
const REVIEW_REST_MS = 150;
const REVIEW_PERIOD_MS = 2000; // the advice changes with what is seen, as well as with the draft
const AWAKE_PERIOD_MS = 1000;

let saving = false;
let refusal = null; // of the last save

// The text is replaced only when it changes, or a screen reader would repeat it at every frame.
function showNotice(id, message) {
  $(id).hidden = !message;
  if (message && $(id).textContent !== message) $(id).textContent = message;
}

const showAlarm = (message) => showNotice("alarm", message);

async function load() {
  refusal = null;
  adopt(await call("GET", "geometry"));
}

async function showFrame() {
  state.live = await call("GET", "live");
  showAlarm(state.live.fault);
  showNotice("doubt", state.live.seen?.doubt);
  if (state.live.tag !== state.saved?.tag && !isEdited() && !state.drawing && !saving) await load();
  tell("live");
}

let reviewed = { draft: "", at_ms: 0 };

async function review() {
  const draft = JSON.stringify(state.draft);
  if (!state.saved || (draft === reviewed.draft && performance.now() < reviewed.at_ms + REVIEW_PERIOD_MS)) return;
  reviewed = { draft, at_ms: performance.now() };
  try {
    state.review = await call("POST", "review", { geometry: state.draft });
    state.problem = null;
  } catch (error) {
    state.problem = error.message;
  }
  tell("review");
}

async function save() {
  saving = true;
  showSaving();
  try {
    reviewed.draft = JSON.stringify(state.draft);
    refusal = null;
    adopt(await call("PUT", "geometry", { geometry: state.draft, tag: state.saved.tag }));
  } catch (error) {
    refusal = error.message;
  }
  saving = false;
  showSaving();
}

function showSaving() {
  const { saved, problem } = state;
  const { distance } = state.draft.scene;
  const fault = isEdited() && (distance && !distance.metres ? "Enter the distance in metres." : (refusal ?? problem));
  const inForce = saved ? `Counting with ${saved.place}` : "";
  $("saved").textContent = fault || (saving ? "Saving…" : isEdited() ? "Changes are not saved" : inForce);
  $("saved").className = fault ? "bad" : "faint";
  $("save").disabled = $("discard").disabled = saving || !isEdited();
}

async function diagnose() {
  $("diagnose").disabled = true;
  $("findings").replaceChildren(html("li", {}, "Testing…"));
  const findings = await call("GET", "findings").catch((error) => [{ part: "test", ok: false, text: error.message }]);
  const row = ({ part, ok, text }) => html("li", { class: ok ? "" : "bad" }, html("b", {}, `${part}${ok ? "" : " FAULT"}: `), text);
  $("findings").replaceChildren(...findings.map(row));
  $("diagnose").disabled = false;
}

function showTabs() {
  for (const button of document.querySelectorAll("[data-tab]")) {
    const chosen = button.dataset.tab === state.tab;
    button.setAttribute("aria-selected", chosen);
    button.disabled = !chosen && state.live.check.phase !== "idle";
    $(button.dataset.tab).hidden = !chosen;
  }
}

let awake_ms = -Infinity;

function keepAwake() {
  if (performance.now() < awake_ms + AWAKE_PERIOD_MS) return;
  awake_ms = performance.now();
  call("POST", "awake").catch(() => {}); // the next frame will say what is wrong
}

for (const button of document.querySelectorAll("[data-tab]")) {
  button.onclick = () => {
    Object.assign(state, { tab: button.dataset.tab, chosen: null, drawing: null });
    tell("list");
    if (state.tab === "status") diagnose();
  };
}
$("save").onclick = save;
$("discard").onclick = () => load().catch((error) => showAlarm(error.message));
$("diagnose").onclick = diagnose;
addEventListener("pointerdown", keepAwake);
addEventListener("keydown", keepAwake);
addEventListener("beforeunload", (event) => isEdited() && event.preventDefault());

on("list", showTabs);
on("edit list", () => {
  if (JSON.stringify(state.draft) !== reviewed.draft) refusal = state.problem = null;
});
on("list edit review", showSaving);
tell("list");
keepAwake();
repeat(showFrame, FRAME_REST_MS, (error) => showAlarm(error.message));
repeat(review, REVIEW_REST_MS, (error) => showAlarm(error.message));
