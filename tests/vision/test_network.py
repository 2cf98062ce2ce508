import cv2
import numpy as np
import pytest

from footfall.base.frame import Size
from footfall.model.structure import check_layers
from footfall.vision import network_input, planes
from footfall.vision.network import PATCH_SHAPE, PATCH_ZERO, plan_network, run_network
from footfall.vision.network_input import BOX_CELLS, EDGE_CHANNEL, LUMA_CHANNELS, OUTSIDE, cut_input
from footfall.vision.street import Street
from support import references
from support.networks import random_layers, random_network
from support.pictures import random_frame

SIZE = Size(640, 640)


@pytest.mark.parametrize("seed", range(12))
def test_the_kernel_is_plain_convolutions_and_dense_layers(seed):
    random = np.random.default_rng(seed)
    check_layers(layers := random_layers(random))
    network = random_network(layers, random)
    plan = plan_network(network)
    for patch in random.integers(256, size=(2, *PATCH_SHAPE), dtype=np.uint8):  # the second must not see the first
        np.testing.assert_allclose(run_network(plan, patch), references.network_outputs(*network, patch), atol=1e-4)


def test_the_kernel_runs_the_network_that_pytorch_trains(monkeypatch):
    torch = pytest.importorskip("torch")
    from footfall_tools.training.descent import Learner

    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    for random in map(np.random.default_rng, range(4)):
        learner = Learner(network := random_network(random_layers(random), random))
        np.testing.assert_equal(learner.network(), network)
        patch = random.integers(256, size=PATCH_SHAPE, dtype=np.uint8)
        expected = learner.outputs(torch.from_numpy(patch[None]))[0].detach().numpy()
        np.testing.assert_allclose(run_network(plan_network(network), patch), expected, atol=1e-4)


def looked_at(size):
    random = np.random.default_rng(0)
    frame, street = random_frame(random, size), Street(random_frame(random, size))
    street.look(frame)
    return frame.luma, street.planes


def patch_at(picture, x, y, height):
    patch = np.empty(PATCH_SHAPE, np.uint8)
    cut_input(*picture, float(x), float(y), float(height), patch)
    return patch


def resampled(plane, cell_px, centre, step_px, shape):
    """OpenCV's bilinear samples, `step_px` working pixels apart, from a plane whose cells are `cell_px` wide."""
    first = (np.array(centre) + (0.5 - np.array(shape[::-1]) / 2) * step_px) / cell_px - 0.5
    warp = np.column_stack([np.eye(2) * step_px / cell_px, first])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(plane.astype(np.float32), warp, shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)


@pytest.mark.parametrize(("height", "octave"), [(25, 0), (47.3, 0), (90, 1), (181, 2), (400, 3)])
def test_a_patch_is_what_opencv_resamples_from_the_octave_that_suits_the_box(height, octave):
    luma, octaves = picture = looked_at(SIZE)
    centre, cell_px, (rows, columns, _) = (317.3, 322.6), height / BOX_CELLS, PATCH_SHAPE
    fine = octaves[octave - 1][planes.Y] if octave else luma
    grey = resampled(fine, 2**octave, centre, cell_px / 2, (2 * rows, 2 * columns))
    gain = network_input.CONTRAST / (grey.std() + network_input.FLAT_PATCH)
    blue, red, difference, edges = (
        resampled(octaves[octave][plane], planes.cell_px(octave), centre, cell_px, (rows, columns))
        for plane in (planes.U, planes.V, planes.DIFFERENCE, planes.NEW_EDGE)
    )
    corners = [gain * (grey[y::2, x::2] - grey.mean()) for y in (0, 1) for x in (0, 1)]
    expected = np.dstack([*corners, 3 * (blue - 128), 3 * (red - 128), 1.9 * difference, gain * edges])
    errors = np.abs(patch_at(picture, centre[0], centre[1] + height / 2, height) - np.clip(expected + 128, 0, 255))
    assert errors.max() < 8  # OpenCV rounds its places to 1/32 of a pixel
    assert errors.mean() < 0.7


@pytest.mark.parametrize(
    ("x", "centre_y", "outside"),
    [(0, 32, np.s_[:, :12]), (64, 32, np.s_[:, 12:]), (32, 0, np.s_[:12]), (32, 64, np.s_[12:]), (-1e9, 1e9, np.s_[:])],
)
def test_what_lies_beyond_the_picture_is_blank_and_marked(x, centre_y, outside):
    patch, expected = patch_at(looked_at(Size(64, 64)), x, centre_y + 18, 36), np.zeros(PATCH_SHAPE[:2], bool)
    expected[outside] = True
    assert ((patch[..., EDGE_CHANNEL] == OUTSIDE) == expected).all()
    assert (patch[expected][:, :EDGE_CHANNEL] == PATCH_ZERO).all()


def test_a_flat_picture_has_no_contrast_to_raise():
    luma, octaves = looked_at(Size(64, 64))
    patch = patch_at((np.full_like(luma, 77), octaves), 32, 50, 36)
    assert (patch[..., :LUMA_CHANNELS] == PATCH_ZERO).all()
