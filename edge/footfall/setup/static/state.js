// What the parts of the page share. The draft is geometry as in a site file, and differs from `saved` until Save.

export const state = {
  tab: "draw",
  saved: null, // the geometry in force, with its tag, revision and place
  draft: { scene: {}, lines: [], zones: [], ignore: [] },
  chosen: null, // the shape that shows its handles
  drawing: null, // { kind, points }
  live: { seen: null, check: { phase: "idle" } },
  review: { figures: [], to_correct: [], advice: [] },
  problem: null, // why the draft cannot be saved
};

const events = new EventTarget();

// "load": new geometry. "list": the shapes or the choice changed. "edit": a shape changed. "live": a new frame.
export const on = (names, handler) => names.split(" ").forEach((name) => events.addEventListener(name, handler));
export const tell = (name) => events.dispatchEvent(new Event(name));

export const isEdited = () => state.saved !== null && JSON.stringify(state.draft) !== JSON.stringify(state.saved.geometry);
export const cornersOf = (shape) => shape.points ?? [shape.from, shape.to];

export function adopt(saved) {
  Object.assign(state, { saved, draft: structuredClone(saved.geometry), chosen: null, drawing: null, problem: null });
  tell("load");
  tell("list");
}

// The shapes that the present tab shows, each with its kind.
export function shownShapes() {
  const { draft, tab, live, saved } = state;
  if (live.check.phase !== "idle") {
    return (saved?.geometry.lines ?? []).filter((line) => line.name === live.check.line).map((line) => ["lines", line]);
  }
  if (tab === "perspective") return draft.scene.distance ? [["distance", draft.scene.distance]] : [];
  return ["ignore", "zones", "lines"].flatMap((kind) => draft[kind].map((shape) => [kind, shape]));
}

export function remove(shape) {
  for (const kind of ["lines", "zones", "ignore"]) state.draft[kind] = state.draft[kind].filter((one) => one !== shape);
  if (state.draft.scene.distance === shape) delete state.draft.scene.distance;
  state.chosen = null;
  tell("list");
}
