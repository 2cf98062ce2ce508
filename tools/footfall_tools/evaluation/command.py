"""`footfall-tools evaluate`."""

from pathlib import Path

from footfall.base.errors import FootfallError
from footfall.model.bundle import load_model
from footfall_tools.clips import find_clips
from footfall_tools.evaluation.crossing_list import FILE_NAME
from footfall_tools.evaluation.curves import draw_curves
from footfall_tools.evaluation.tables import clip_table, line_table, variant_table
from footfall_tools.evaluation.trial import STAGES, ablations, run_trial, variant

CURVE_FORMATS = (".png", ".svg", ".pdf")


def evaluate(
    folders: list[Path],
    model_paths: list[Path],
    switches: dict[str, bool],
    ablate: bool,
    survey: bool,
    curves: Path | None,
) -> None:
    if unknown := [stage for stage in switches if stage not in STAGES]:
        raise FootfallError(f"there is no stage {unknown[0]!r}; the stages are {', '.join(STAGES)}")
    if curves and (curves.suffix.lower() not in CURVE_FORMATS or not curves.parent.is_dir()):
        raise FootfallError(
            f"cannot write {curves}: it needs a folder that exists, and one of {', '.join(CURVE_FORMATS)}"
        )
    if ablate and switches:
        raise FootfallError("--ablate switches each stage by itself, so it takes no --on or --off")
    clips = [clip for folder in folders for clip in find_clips(folder, ("gt.txt", FILE_NAME))]
    if curves and not any(clip.labelled for clip in clips):
        raise FootfallError("--curves needs a clip with a gt.txt")
    models = [load_model(path) for path in model_paths] or [load_model()]
    if len({model.name for model in models}) < len(models):
        models = [
            model._replace(name=f"{model.name} ({path})") for model, path in zip(models, model_paths, strict=True)
        ]
    variants = [variant(model, switches) for model in models]
    variants[1:1] = ablations(models[0]) if ablate else []

    trials = {}
    for tried in variants:
        results = trials[tried.name] = [run_trial(clip, tried, survey) for clip in clips]
        print(f"{tried.name}\n\n{clip_table(results)}\n", flush=True)
        if not ablate and any(result.lines for result in results):
            print(f"{line_table(results)}\n", flush=True)
    if len(trials) > 1:
        print(variant_table(trials))
    if curves:
        draw_curves(trials, curves)
