"""Makes ``outputs.json``: what each network says of a synthetic input in its makers' own code.

It needs torch, transformers, silero-vad, speechmos, librosa and ai-edge-litert, and the models fetched:
``PYTHONPATH=tests/support python -m makers.record MODELS_FOLDER``.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from ai_edge_litert.interpreter import Interpreter
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession
from safetensors.torch import load_file
from silero_vad import load_silero_vad
from speechmos import dnsmos
from transformers import WhisperConfig, WhisperFeatureExtractor, WhisperForConditionalGeneration

from makers import OUTPUTS_FILE, pattern, two_vowels
from synthetic_voices import RATE, utterance

TOKENS = [50258, 50259, 50359, 50363, 2425, 456]


def whisper(name, samples):
    """With its positions cut to the sound's length. Of each layer, a grid of frames and channels is kept."""
    mel = WhisperFeatureExtractor()(samples, sampling_rate=RATE, padding="longest", return_tensors="pt")
    positions = mel.input_features.shape[-1] // 2
    weights = load_file(Path(sys.argv[1], name, "model.safetensors"))
    table = "model.encoder.embed_positions.weight"
    model = WhisperForConditionalGeneration(
        WhisperConfig.from_pretrained(f"openai/{name}", max_source_positions=positions)
    )
    model.load_state_dict(weights | {table: weights[table][:positions]}, strict=False)
    states = []
    for layer in model.model.encoder.layers[:6]:
        layer.register_forward_hook(lambda _, __, out: states.append(out[0] if type(out) is tuple else out))
    logits = model.eval()(mel.input_features, decoder_input_ids=torch.tensor([TOKENS])).logits
    return {
        "layers": [kept(state[0, 10::60, ::128]) for state in states],
        "logits": kept(logits[0, :, ::9000]),
    }


def face_network(name, picture):
    network = Interpreter(str(Path(sys.argv[1], "face-mesh", name)))
    network.allocate_tensors()
    network.set_tensor(network.get_input_details()[0]["index"], picture[None].astype(np.float32))
    network.invoke()
    return [kept(network.get_tensor(each["index"]).ravel()[::157]) for each in network.get_output_details()]


def segmentation(clips):
    """By the float32 export of the makers' network, since its original is only given out after a login."""
    network = InferenceSession(hf_hub_download("onnx-community/pyannote-segmentation-3.0", "onnx/model.onnx"))
    paused = [np.pad(clip, (0, round(0.15 * RATE))) for clip in clips]
    classes = np.exp(network.run(None, {"input_values": np.concatenate(paused)[None, None]})[0][0])
    # Its classes are: nobody, each of three voices, and each pair of them.
    voices = np.column_stack([classes[:, each].sum(axis=1) for each in ([1, 4, 5], [2, 4, 6], [3, 5, 6])])
    starts = np.cumsum([0, *map(len, paused[:-1])])
    return [
        kept(voices[start // 270 :][: len(clip) // 270].mean(axis=0))
        for start, clip in zip(starts, clips, strict=True)
    ]


def kept(values):
    return np.round(np.array(values.tolist()), 4).tolist()


if __name__ == "__main__":
    sound = utterance()
    with torch.no_grad():
        outputs = {name: whisper(name, sound) for name in ("whisper-tiny", "whisper-base", "whisper-small")}
        outputs["silero-vad"] = kept(
            load_silero_vad().audio_forward(torch.tensor(np.tile(sound, 2)), RATE)[0]
        )
    pictures = {
        "face_detection_short_range.tflite": pattern(128) / 127.5 - 1,
        "face_landmark.tflite": pattern(192) / 255,
    }
    outputs |= {name: face_network(name, picture) for name, picture in pictures.items()}
    outputs["pyannote-segmentation"] = segmentation(two_vowels())
    outputs["dnsmos"] = kept(dnsmos.run(np.resize(sound, 9 * RATE + 200), RATE)["p808_mos"])
    OUTPUTS_FILE.write_text(json.dumps(outputs | {"tokens": TOKENS}) + "\n")
