import numpy as np
import pytest

from callgauge_workers.video.face_models import DETECTOR, FACE_MODELS, MESH, run_network
from makers import MAKERS, pattern
from spoken import need_models


@pytest.mark.parametrize(("network", "side", "darkest"), [(DETECTOR, 128, -1), (MESH, 192, 0)])
def test_a_face_networks_outputs_are_its_makers(network, side, darkest):
    need_models(FACE_MODELS)
    outputs = run_network(network, pattern(side), darkest=darkest)
    for output, expected in zip(outputs, MAKERS[network], strict=True):
        np.testing.assert_allclose(output.ravel()[::157], expected, atol=1e-2)
