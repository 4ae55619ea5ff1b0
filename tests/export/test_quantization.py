import numpy as np

from claimctl_export.quantization import Activations, Linear, smoothing

RNG = np.random.default_rng(0)
LAYER = Linear(RNG.standard_t(3, (65, 200)).astype(np.float32), RNG.normal(size=200).astype("f"))


def test_no_two_adjacent_products_can_saturate_sixteen_bits():
    weights = LAYER.quantized()[0].astype(int)
    pairs = weights[:64].reshape(32, 2, -1)
    assert 255 * np.maximum(pairs, 0).sum(axis=1).max() <= 32_767
    assert 255 * np.minimum(pairs, 0).sum(axis=1).min() >= -32_768
    assert np.abs(weights).max() > 63, "yet it is finer than seven bits"


def test_quantized_weights_are_within_half_a_step():
    weights, steps = LAYER.quantized()
    assert (np.abs(weights * steps - LAYER.weight) <= 0.501 * steps).all()


def test_smoothing_tames_a_huge_channel_and_keeps_the_output():
    inputs = RNG.normal(size=(500, 65)).astype(np.float32)
    inputs[:, 7] = 100 * inputs[:, 7] + 1000
    seen = Activations(65)
    seen.observe(inputs)
    mean, scale = smoothing(seen, LAYER)
    evened, layer = (inputs - mean) / scale, LAYER.reading(mean, scale)
    reach = np.abs(evened).max(axis=0)
    assert reach[7] < 20 * np.median(reach)
    expected = inputs @ LAYER.weight + LAYER.bias
    np.testing.assert_allclose(evened @ layer.weight + layer.bias, expected, atol=0.05)
