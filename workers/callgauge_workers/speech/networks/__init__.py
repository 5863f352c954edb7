"""Pretrained networks, run on ONNX Runtime."""
