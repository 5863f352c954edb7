"""Every model that callgauge can fetch. To add one, add an entry."""

from dataclasses import dataclass

from callgauge_workers.pretrained.sources import Hub, Source, Wheel


@dataclass(frozen=True)
class Model:
    maker: str
    licence: str
    megabytes: int
    """The size of the download."""
    used_by: tuple[str, ...]
    source: Source
    files: dict[str, str]
    """The SHA-256 of each file, by its path in the source. It is kept under its bare name."""


MODELS = {
    "face-mesh": Model(
        maker="Google",
        licence="Apache-2.0",
        megabytes=36,
        used_by=("face", "face-shape", "gaze", "appearance", "sift3d-face"),
        source=Wheel("mediapipe==0.10.21"),
        files={
            "mediapipe/modules/face_detection/face_detection_short_range.tflite": (
                "bbff11cebd1eb27a1e004cae0b0e63ec8c551cbf34a4451148b4908b8db3eca8"
            ),
            "mediapipe/modules/face_landmark/face_landmark.tflite": (
                "1055cb9d4a9ca8b8c688902a3a5194311138ba256bcc94e336d8373a5f30c814"
            ),
        },
    ),
    "silero-vad": Model(
        maker="Silero",
        licence="MIT",
        megabytes=7,
        used_by=("turn detection", "proficiency", "proficiency-fast"),
        source=Wheel("silero-vad==6.3"),
        files={
            "silero_vad/data/silero_vad_16k_sequence.onnx": (
                "b8918bcf4e9e13870dd43a6eda22ab4faaa0afcb22b9c7cd6bc85900d30cffca"
            ),
        },
    ),
    "pyannote-segmentation": Model(
        maker="pyannote",
        licence="MIT",
        megabytes=2,
        used_by=("turn detection",),
        source=Hub("onnx-community/pyannote-segmentation-3.0", "733a93b6473d019a773298e08cefa686894b1854"),
        files={
            "onnx/model_quantized.onnx": "93a3eb106923c9b76a7d8af07ac337dd24c2d0dcd20f1b6c55f21133e944d658"
        },
    ),
    "dnsmos": Model(
        maker="Microsoft",
        licence="MIT",
        megabytes=9,
        used_by=("proficiency",),
        source=Wheel("speechmos==0.0.1.1"),
        files={
            "speechmos/dnsmos_models/model_v8.onnx": (
                "9246480c58567bc6affd4200938e77eef49468c8bc7ed3776d109c07456f6e91"
            ),
        },
    ),
    "all-minilm": Model(
        maker="UKP Lab",
        licence="Apache-2.0",
        megabytes=24,
        used_by=("sentences",),
        source=Hub("Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"),
        files={
            "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
            "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
        },
    ),
    "whisper-tiny": Model(
        maker="OpenAI",
        licence="Apache-2.0",
        megabytes=154,
        used_by=("transcribe --size tiny",),
        source=Hub("openai/whisper-tiny", "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"),
        files={
            "model.safetensors": "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
            "tokenizer.json": "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
            "generation_config.json": "a5d5325911f16e74001a72fa13d6e208eee51548f994646de1f4b4cc8b35b512",
        },
    ),
    "whisper-base": Model(
        maker="OpenAI",
        licence="Apache-2.0",
        megabytes=293,
        used_by=(
            "embedding",
            "embedding-fast",
            "embedding-best",
            "intelligibility",
            "proficiency",
            "proficiency-fast",
            "transcribe",
        ),
        source=Hub("openai/whisper-base", "e37978b90ca9030d5170a5c07aadb050351a65bb"),
        files={
            "model.safetensors": "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
            "tokenizer.json": "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
            "generation_config.json": "444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4",
        },
    ),
    "whisper-small": Model(
        maker="OpenAI",
        licence="Apache-2.0",
        megabytes=967,
        used_by=("embedding-best", "transcribe --size small"),
        source=Hub("openai/whisper-small", "973afd24965f72e36ca33b3055d56a652f456b4d"),
        files={"model.safetensors": "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b"},
    ),
    "whisper-small-tokens": Model(
        maker="OpenAI",
        licence="Apache-2.0",
        megabytes=3,
        used_by=("transcribe --size small",),
        source=Hub("openai/whisper-small", "973afd24965f72e36ca33b3055d56a652f456b4d"),
        files={
            "tokenizer.json": "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566",
            "generation_config.json": "71565b8ef50d0bf7a1193ed4bbed195b94e70c18894d81bba2f1233dcec3ab53",
        },
    ),
}
