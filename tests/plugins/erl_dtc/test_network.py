"""The network and the losses, against the paper's equations written out plainly."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from wakeline.arrays import index_in_group, offsets_of
from wakeline_plugins.erl_dtc import losses
from wakeline_plugins.erl_dtc.device import torch_session
from wakeline_plugins.erl_dtc.dual_sfe import DualAttention
from wakeline_plugins.erl_dtc.network import Network
from wakeline_plugins.erl_dtc.parameters import Design
from wakeline_plugins.erl_dtc.series import Series
from wakeline_plugins.erl_dtc.spatial_anchors import SpatialAnchors
from wakeline_plugins.erl_dtc.ta_man import TaMan
from wakeline_plugins.erl_dtc.time_encoding import absolute
from wakeline_plugins.erl_dtc.windows import windows_of

SMALL = {"width": 8, "heads": 2, "lstm_width": 3, "stride": 5}
WATERS = SpatialAnchors(np.eye(3), np.ones((3, 1)))
ABLATIONS = [{}, {"aggregation": False}, {"motion": False}, {"position": False}]


@pytest.fixture(autouse=True)
def seeded_without_gradients():
    with torch_session(Design(), 0), torch.no_grad():
        yield


def noise(counts):
    rng, offsets = np.random.default_rng(0), offsets_of(np.array(counts))
    order = index_in_group(offsets)
    speed, course = rng.uniform(0, [20, 360], (len(order), 2)).T
    points = rng.normal(size=(len(order), 3))
    return Series(points, order * 60.0, order * 60.0, order, speed, course, offsets)


@given(st.lists(st.integers(1, 150), min_size=2, max_size=4), st.sampled_from(ABLATIONS))
def test_padding_never_changes_an_embedding(counts, ablation):
    design, series = Design(**SMALL, **ablation), noise(counts)
    network, statistics = Network(design, 4).eval(), torch.randn(len(counts), 4)
    together = network(windows_of(series, WATERS, design, "cpu"), statistics)[0]
    alone = network(windows_of(series.take(np.array([0])), WATERS, design, "cpu"), statistics[:1])
    assert torch.allclose(together[0], alone[0][0], atol=1e-5)


def test_a_series_is_read_alike_behind_a_thousand_other_windows():
    design, series = Design(**SMALL), noise([5000, 200])
    ta_man = TaMan(design)

    def last_features(series):
        windows = windows_of(series, WATERS, design, "cpu")
        features, counts, _ = ta_man(windows.branches[0], windows)
        return features[-counts[-1] :]

    alone = last_features(series.take(np.array([1])))
    assert torch.allclose(last_features(series), alone, atol=1e-5)


@given(st.integers(1, 60), st.integers(2, 10))
def test_the_windows_cover_every_fix_and_no_other_series(count, stride):
    windows = windows_of(noise([count, 30]), WATERS, Design(stride=stride), "cpu")
    assert set(windows.rows[: windows.counts[0]].ravel()) == set(range(count))


def test_the_absolute_encoding_is_equation_9():
    expected = [math.sin(7), math.cos(7), math.sin(7 / 100), math.cos(7 / 100)]
    assert absolute(torch.tensor([7.0]), 4)[0].tolist() == pytest.approx(expected, abs=1e-6)


def test_ta_man_is_equations_12_to_18():
    design = Design(**SMALL, lstm_layers=2)
    windows, ta_man = windows_of(noise([58]), WATERS, design, "cpu"), TaMan(design)
    steps = ta_man.lstm(windows.branches[0])[0]
    micro = ta_man.widen(torch.cat((steps[:, -1, :3], steps[:, 0, 3:]), dim=1))
    micro += absolute(torch.tensor([*range(10), 9.6]), 8)
    micro += ta_man.time.relative(windows.elapsed_days[:, None])

    def aggregate(features, query):
        groups = features.split(3)
        weights = [(group @ query / math.sqrt(8)).softmax(dim=0) for group in groups]
        return torch.stack([w @ group for w, group in zip(weights, groups, strict=True)]), weights

    local, (matrix, query) = ta_man.queries
    meso, alpha = aggregate(micro, local.weight[0])
    macro, beta = aggregate(meso, query.weight[0] @ matrix.weight)
    features, counts, attention = ta_man(windows.branches[0], windows)
    assert counts.tolist() == [2]
    assert torch.allclose(features, macro, atol=1e-5)
    assert torch.isclose(attention[4], 9 * alpha[1][1] * beta[0][1], rtol=1e-4)


@pytest.mark.parametrize("motion_values", [False, True])
def test_dual_attention_is_equations_19_to_25(motion_values):
    module = DualAttention(Design(**SMALL, motion_values=motion_values))
    module.gamma.fill_(0.3)
    position, motion = torch.randn(2, 1, 5, 8)

    def heads(projected):
        return [part.view(5, 2, 4).transpose(0, 1) for part in projected[0].split(8, dim=1)]

    (qp, kp, values), (qm, km, *more) = heads(module.own(position)), heads(module.motion(motion))
    values = values + more[0] if motion_values else values
    attend = torch.nn.functional.scaled_dot_product_attention
    fused = attend(qp, kp, values) + 0.3 * attend(qm, km, values)
    found = module(position, motion, torch.ones(1, 5, dtype=torch.bool))
    assert torch.allclose(found[0], module.out(torch.cat(list(fused), dim=1)), atol=1e-5)


def test_the_contrastive_loss_is_infonce():
    both = torch.nn.functional.normalize(torch.randn(6, 4))

    def odds(i, j):
        return math.exp(float(both[i] @ both[j]) / 0.2)

    each = [odds(i, (i + 3) % 6) / sum(odds(i, j) for j in range(6) if j != i) for i in range(6)]
    assert losses.contrastive(both[:3], both[3:], 0.2) == pytest.approx(-np.log(each).mean())


def test_the_clustering_losses_on_an_example_worked_by_hand():
    points, centres = torch.tensor([[0.0], [1.0]]), torch.tensor([[0.0], [2.0]])
    assert losses.k_means(points, centres, torch.tensor([0, 1])) == 0.5
    assert losses.inter_cluster(centres) == pytest.approx(math.exp(-4), rel=1e-4)

    q = np.array([[5 / 6, 1 / 6], [1 / 2, 1 / 2]])
    p = np.array([[25 / 27, 2 / 27], [1 / 3, 2 / 3]])
    target = losses.sharpened(losses.soft_assignment(points, centres))
    assert target.numpy() == pytest.approx(p, rel=1e-5)
    divergence = (p * np.log(p / q)).sum() / 2
    assert losses.soft(points, centres, target) == pytest.approx(divergence, rel=1e-4)

    near, together = torch.tensor([[[3.0]], [[9.0]]]), torch.tensor([[True], [False]])
    assert losses.neighbourhood(points, near, together) == 4.5
