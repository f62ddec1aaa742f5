"""Between torch and ONNX. The graph keeps the weights' names, so that a clinic's training can start from it."""

import copy
import warnings
from io import BytesIO

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from cephalo.detect.lateral.network.architecture import Voter

_STORED = ".half"


def to_onnx(voter: Voter) -> bytes:
    """Export for any batch and image size, with the filters stored in 16 bits and computed in 32."""
    inputs = {"images": torch.zeros(1, 1, 96, 96)}
    if hasattr(voter, "subject"):
        inputs["subjects"] = torch.zeros(1, dtype=torch.long)
    axes = {"images": {0: "batch", 2: "rows", 3: "columns"}, "subjects": {0: "batch"}}
    buffer = BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            copy.deepcopy(voter).to(memory_format=torch.contiguous_format).eval(),
            tuple(inputs.values()),
            buffer,
            input_names=list(inputs),
            output_names=["votes"],
            dynamic_axes={name: axes[name] for name in inputs} | {"votes": {0: "batch", 2: "down", 3: "across"}},
            opset_version=17,
            do_constant_folding=False,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    for weight in model.graph.initializer:
        if len(weight.dims) == 4:
            cast = helper.make_node("Cast", [weight.name + _STORED], [weight.name], to=onnx.TensorProto.FLOAT)
            weight.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weight).astype(np.float16), cast.input[0]))
            model.graph.node.insert(0, cast)
    return model.SerializeToString()


def weights_of(graph: bytes) -> dict[str, torch.Tensor]:
    """Return the weights of an exported network by their names in torch."""
    return {
        weight.name.removesuffix(_STORED): torch.tensor(numpy_helper.to_array(weight), dtype=torch.float32)
        for weight in onnx.load_from_string(graph).graph.initializer
    }
