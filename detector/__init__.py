"""Datasets, networks, training and ONNX export."""
