// The Perspective tab: the figures, and a measured distance.

import { $ } from "./dom.js";
import { on, remove, state, tell } from "./state.js";

const FROM_ABOVE = "From straight above, that is twice the width of their shoulders.";

function note() {
  if (state.draft.scene.people) {
    return `Pause the picture. Drag each yellow figure's feet to someone's feet, and its head to their height. ${FROM_ABOVE}`;
  }
  if (state.review.figures.length) {
    return `Learned from walkers. Each figure should be as tall as someone standing there. ${FROM_ABOVE}`;
  }
  return "The figures will appear once a few people have been seen walking by.";
}

$("correct").onclick = () => {
  state.draft.scene.people = structuredClone(state.review.to_correct);
  tell("list");
};
$("learn").onclick = () => {
  delete state.draft.scene.people;
  tell("list");
};
$("metres").oninput = ({ target }) => {
  state.draft.scene.distance.metres = target.value ? target.valueAsNumber : undefined;
  tell("edit");
};
$("unmeasure").onclick = () => remove(state.draft.scene.distance);

on("list review", () => {
  const { people, distance } = state.draft.scene;
  $("perspective-note").textContent = note();
  $("correct").hidden = Boolean(people);
  $("correct").disabled = !state.review.to_correct.length;
  $("learn").hidden = !people;
  $("measured").hidden = $("unmeasure").hidden = !distance;
});
on("list", () => ($("metres").value = state.draft.scene.distance?.metres ?? ""));
