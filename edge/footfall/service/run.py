"""`footfall run`: loads the model and the kernels, opens the camera, and counts until it is stopped."""

import logging
import signal
from functools import partial

from footfall.base.errors import FootfallError
from footfall.camera import Source, open_source
from footfall.device.clock import Clock
from footfall.device.swap import keep_out_of_swap
from footfall.device.systemd import Supervisor
from footfall.frame_loop import build_pipeline, load_kernels
from footfall.kernels import jit
from footfall.model.bundle import load_model
from footfall.model.structure import Model
from footfall.service.wiring import NewPipeline, Service
from footfall.site import Site

log = logging.getLogger(__name__)


def run(site: Site) -> None:
    """Count until the video ends or a signal comes."""
    supervisor = Supervisor()
    model = load_model(site.model.path)
    prepare_kernels(model)
    keep_out_of_swap()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: supervisor.stop())
    with open_source(site.camera) as source:
        serve(site, source, model.name, partial(build_pipeline, model, site.geometry, site.detector), supervisor)
    if source.fault and not source.live:
        raise FootfallError(source.fault)


def prepare_kernels(model: Model) -> None:
    for notice in jit.cache.notices:
        log.warning("%s", notice)
    load_kernels(model)
    jit.cache.seal()  # not left until exit, because a service often ends by a signal or a power cut


def serve(
    site: Site,
    source: Source,
    model: str,
    new_pipeline: NewPipeline,
    supervisor: Supervisor,
    clock: Clock | None = None,
) -> None:
    with Service(site, source, model, clock) as service:
        service.count(new_pipeline, supervisor)
