import io
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from callgauge_workers.errors import MediaError
from callgauge_workers.media.audio import read_audio
from callgauge_workers.media.resampling import Resampler, to_mono_16k
from media_files import FORMATS, moving_pictures, recording, tone
from real_data import DATA, needs_real_data


def hear(data, **options):
    return np.concatenate(list(read_audio(io.BytesIO(data), **options)))


def pitch(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * 16_000 / len(samples)


def loud_stretch(samples):
    return np.flatnonzero(np.abs(samples) > 0.15)[[0, -1]] / 16_000


def taking_turns(crosstalk=0.0):
    first, second = tone(4, 220), tone(4, 330)
    first[24_000:], second[:32_000] = 0, 0
    return np.array([first + crosstalk * second, second + crosstalk * first])


@pytest.mark.parametrize("suffix", FORMATS)
def test_every_format_gives_the_tone_at_its_time_and_level(suffix):
    sound = np.concatenate([np.zeros(24_000), tone(1, rate=48_000), np.zeros(24_000)])
    samples = hear(recording(suffix, sound, rate=48_000))
    assert samples.dtype == np.float32
    assert len(samples) / 16_000 == pytest.approx(2, abs=0.03)
    assert loud_stretch(samples) == pytest.approx([0.5, 1.5], abs=0.015)
    assert pitch(samples) == pytest.approx(440, abs=1)
    assert samples[12_000:20_000].std() == pytest.approx(0.3 / 2**0.5, rel=0.06)


@pytest.mark.parametrize("rate", [8000, 11_025, 16_000, 44_100, 96_000])
@pytest.mark.parametrize("codec", ["pcm_s16le", "pcm_s24le", "pcm_f32le", "pcm_f64le", "pcm_u8", "pcm_mulaw"])
def test_any_rate_and_sample_type_gives_the_same_wave(rate, codec):
    samples = hear(recording("wav", tone(1, rate=rate), rate=rate, audio_codec=codec))
    np.testing.assert_allclose(samples[200:-200], tone(1)[200:-200], atol=0.02)


def test_a_quiet_wav_is_not_mistaken_for_compressed_sound():
    # Samples of -1 are the bytes with which MP3 frames start.
    for seed in range(20):
        sound = np.random.default_rng(seed).integers(-1 - seed, 1, 8000) / 32_768
        np.testing.assert_array_equal(hear(recording("wav", sound)), sound)


def test_a_channel_is_picked_or_all_are_mixed():
    data = recording("wav", [tone(1, 200), tone(1, 700)])
    assert [pitch(hear(data, channel=channel)) for channel in (0, 1)] == [200, 700]
    np.testing.assert_allclose(hear(data), (tone(1, 200) + tone(1, 700)) / 2, atol=1e-4)
    with pytest.raises(MediaError, match="no channel 2: it has channels 0 to 1"):
        hear(data, channel=2)


def test_sound_that_starts_after_the_picture_is_padded():
    data = recording("webm", tone(1), moving_pictures(50), sound_start=0.7, options={"live": "1"})
    assert loud_stretch(hear(data)) == pytest.approx([0.7, 1.7], abs=0.015)


def test_a_gap_becomes_silence_and_later_sound_keeps_its_time():
    samples = hear(recording("webm", tone(3), gap=(1, 2)))
    assert not samples[17_000:31_000].any()
    assert loud_stretch(samples) == pytest.approx([0, 3], abs=0.02)


def test_rate_and_channels_may_change_midway():
    bare = {"write_xing": "0", "id3v2_version": "0"}
    first = recording("mp3", tone(1, 300), options=bare)
    second = recording("mp3", [tone(1, 900, 44_100)] * 2, rate=44_100, options=bare)
    samples = hear(first + second)
    assert (pitch(samples[4000:12_000]), pitch(samples[-12_000:-4000])) == (300, 900)


def test_16_bit_values_held_as_floats_are_refused():
    sound = tone(1, level=0.01) * 32768
    with pytest.raises(MediaError, match="divide them by 32768"):
        to_mono_16k(sound, 16_000)
    with pytest.raises(MediaError, match="divide them by 32768"):
        hear(recording("wav", sound, audio_codec="pcm_f32le"))


def test_samples_that_are_not_finite_are_silenced():
    sound = tone(1)
    sound[[10, 20]] = np.nan, np.inf
    samples = hear(recording("wav", sound, audio_codec="pcm_f32le"))
    np.testing.assert_array_equal(samples, np.where(np.isfinite(sound), sound, 0))


@pytest.mark.parametrize("crosstalk", [0, 0.1])
def test_a_party_on_each_channel_needs_the_callers_channel(crosstalk):
    data = recording("flac", taking_turns(crosstalk))
    with pytest.raises(MediaError, match="caller_channel"):
        hear(data, refuse_two_parties=True)
    assert pitch(hear(data, channel=1, refuse_two_parties=True)) == 330
    assert len(hear(data)) == 64_000


@pytest.mark.parametrize(
    "sound",
    [
        taking_turns(0.6),
        taking_turns()[0] * [[1], [0]] + np.random.default_rng(0).normal(0, 0.003, (2, 64_000)),
    ],
    ids=["two people in one room", "one channel holds only hiss"],
)
def test_stereo_of_one_scene_is_mixed(sound):
    samples = hear(recording("wav", sound), refuse_two_parties=True)
    np.testing.assert_allclose(samples, sound.mean(axis=0), atol=1e-4)


@needs_real_data
def test_real_phone_calls_have_two_parties_and_real_cameras_one():
    for call in (DATA / "harper-valley").rglob("*.flac"):
        with pytest.raises(MediaError, match="caller_channel"):
            hear(call.read_bytes(), refuse_two_parties=True)
    for clip in (DATA / "faces").glob("*.mpg"):
        assert hear(clip.read_bytes(), refuse_two_parties=True).any()


def test_memory_does_not_grow_with_length():
    source = io.BytesIO(recording("wav", np.zeros(8000 * 600), rate=8000))
    tracemalloc.start()
    length = sum(map(len, read_audio(source)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert length == 16_000 * 600
    assert peak < 5e6


def test_arrays_of_any_layout_and_type_convert_alike():
    stereo = np.array([tone(1, rate=44_100)] * 2)
    for samples in (stereo[0], stereo, stereo.T, stereo.astype(float), (stereo * 32_768).astype(np.int16)):
        np.testing.assert_allclose(to_mono_16k(samples, 44_100)[200:-200], tone(1)[200:-200], atol=1e-3)


def test_resampling_does_not_depend_on_how_the_stream_is_cut():
    random = np.random.default_rng(0)
    sound, resampler = random.normal(0, 0.1, 48_000), Resampler(48_000)
    pieces = [resampler.push(piece) for piece in np.split(sound, np.sort(random.integers(0, 48_000, 30)))]
    np.testing.assert_allclose(
        np.concatenate([*pieces, resampler.finish()]), to_mono_16k(sound, 48_000), atol=1e-6
    )


@pytest.mark.parametrize(
    ("samples", "rate"), [(np.zeros(9), 16), (np.zeros((20, 20)), 16_000), (np.array(["a"]), 16_000)]
)
def test_an_array_that_is_no_audio_is_refused(samples, rate):
    with pytest.raises(MediaError, match="must be"):
        to_mono_16k(samples, rate)


def test_reading_media_imports_nothing_heavy():
    script = "import sys; from callgauge_workers.media import audio, probe, video; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"cv2", "scipy", "numba", "pandas"} & set(loaded)
