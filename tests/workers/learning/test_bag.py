import tracemalloc

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.base import clone

from callgauge_workers.extractors.contract import BagSettings
from callgauge_workers.learning.bag import Bag
from callgauge_workers.learning.codebooks import FisherVector
from callgauge_workers.models.parts import dump_parts, load_parts

pytestmark = pytest.mark.filterwarnings("error")
either_encoding = pytest.mark.parametrize("encoding", ["histogram", "fisher"])
CORNERS = np.array([[0, 0], [0, 1000], [1, 0]])


def frames_near(corners, seed=0):
    noise = np.random.default_rng(seed).normal(size=(len(corners), 2)) * [0.01, 10]
    return (CORNERS[corners] + noise).astype(np.float32)


def test_a_histogram_gives_each_clusters_share_with_absent_frames_last():
    bag = Bag(3, (BagSettings(),), (2,), 0).fit([frames_near([0, 1, 2] * 50)])
    span = frames_near([0] * 5 + [1] * 3 + [2] * 2)
    span[-1] = np.nan
    vector = bag.transform([span])[0]
    np.testing.assert_allclose([*sorted(vector[:3]), vector[3]], [0.1, 0.3, 0.5, 0.1])


@either_encoding
def test_counts_of_pieces_add_up_to_the_batch_vector_also_after_saving(encoding):
    random = np.random.default_rng(0)
    spans = [random.normal(size=(2500, 7)).astype(np.float32) for _ in range(2)]
    spans[0][100:300, 3:] = spans[0][250:400, :3] = np.nan
    bag = Bag(4, (BagSettings(encoding=encoding), BagSettings(variance_kept=0.9)), (3, 4), 0).fit(spans)
    loaded = load_parts(dump_parts(bag, {}), {})
    tally = sum(loaded.count(piece) for piece in np.split(spans[0], [0, 1, 1, 260, 2400]))
    np.testing.assert_allclose(loaded.normalise(tally), bag.transform(spans)[0], atol=1e-6)
    np.testing.assert_array_equal(clone(bag).fit_transform(spans), bag.transform(spans))


def test_a_joint_codebook_still_hears_the_voice_when_the_face_is_gone():
    voice = CORNERS[[0, 1] * 100]
    face = np.repeat(frames_near([0, 2] * 50), 2, axis=0)
    face[100:] = np.nan
    frames = np.hstack([voice, face])
    bag = Bag(6, (BagSettings(), BagSettings(standardise=False)), (2, 2), 0).fit([frames])
    with_face, quiet, loud = bag.transform([frames[:100], frames[100::2], frames[101::2]])
    assert with_face @ quiet == with_face @ loud == quiet @ loud == 0
    assert quiet[-1] == 0


def test_pca_keeps_only_the_directions_that_vary():
    random = np.random.default_rng(0)
    frames = random.normal(size=(500, 2)) @ random.normal(size=(2, 30)) + random.normal(size=(500, 30)) / 100
    bag = Bag(4, (BagSettings(variance_kept=0.95, encoding="fisher"),), (30,), 0).fit([frames])
    assert bag.width_ == 2 * 4 * 2 + 1


@either_encoding
@pytest.mark.parametrize("training", [np.ones((50, 2)), np.full((5, 2), np.nan), np.eye(2), np.empty((0, 2))])
def test_too_little_to_fill_a_codebook_still_gives_finite_vectors(encoding, training):
    bag = Bag(8, (BagSettings(variance_kept=0.95, encoding=encoding),), (2,), 0).fit([training])
    vectors = bag.transform([frames_near([0, 1]), np.empty((0, 2)), np.full((3, 2), np.nan)])
    assert np.isfinite(vectors).all() and vectors[0].any() and not vectors[1].any()
    assert vectors[2].tolist() == [0] * (bag.width_ - 1) + [1]
    assert bag.transform([]).shape == (0, bag.width_)


def test_lazily_loaded_spans_are_never_held_together():
    class Lazy:
        def __len__(self):
            return 100

        def __getitem__(self, index):
            return range(100)[index] * np.ones((100_000, 4), np.float32)

    tracemalloc.start()
    Bag(4, (BagSettings(),), (4,), 0).fit(Lazy())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16e6


def test_a_fisher_vector_is_the_gradient_of_the_likelihood():
    random = np.random.default_rng(0)
    frames, weights = random.normal(size=(20, 1)), np.array([0.3, 0.7])
    parameters = np.array([[-1.0, 0.8], [0.5, 1.3]])

    def likelihood(values):
        return np.log(norm.pdf(frames, values[:, 0], values[:, 1]) @ weights).sum()

    steps = 1e-6 * np.eye(4).reshape(4, 2, 2)
    gradient = [(likelihood(parameters + step) - likelihood(parameters - step)) / 2e-6 for step in steps]
    whitening = parameters[:, 1:] / np.sqrt(np.outer(weights, [1, 2]))
    counts = FisherVector(weights, parameters[:, :1], parameters[:, 1:] ** 2).count(frames)
    np.testing.assert_allclose(counts, gradient * whitening.ravel(), rtol=1e-5)
