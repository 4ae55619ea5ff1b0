"""The CUDA export: all that can be checked with no GPU, and under the `gpu` mark, the rest."""

import numpy as np
import onnx
import pytest
from onnxruntime.capi.onnxruntime_pybind11_state import get_all_operator_schema
from tritonclient.grpc import model_config_pb2

from claimctl.engine.bundle import GeneratorBundle, ScorerBundle
from claimctl.engine.device import Device
from claimctl.engine.resources import driver_problem
from claimctl.engine.scorer import Classifier
from claimctl.engine.values import Sampling
from claimctl.errors import ClaimctlError
from claimctl.triton.configs import read_config
from claimctl.triton.repository import bundle_folder
from claimctl_client.connect import connect
from claimctl_export import parity
from claimctl_export.repository import export_repository
from claimctl_export.settings import Target
from claimctl_training.core.checkpoint import load_generator, load_scorer

# From ONNX Runtime's docs/OperatorKernels.md, CUDAExecutionProvider, at opset 18: the types that
# each type parameter takes, leaving out those that no graph of ours could hold.
FLOATS, INDICES = {"float", "float16"}, {"int32", "int64"}
NUMBERS = FLOATS | INDICES
ANY = NUMBERS | {"bool"}
CUDA_KERNELS = {
    "Add": {"T": NUMBERS},
    "Attention": {"T": FLOATS},
    "BiasGelu": {"T": FLOATS},
    "Cast": {"T1": ANY, "T2": ANY},
    "ConstantOfShape": {"T1": {"int64"}, "T2": ANY},
    "CumSum": {"T": NUMBERS, "T2": INDICES},
    "EmbedLayerNormalization": {"T": FLOATS},
    "Equal": {"T": ANY, "T1": {"bool"}},
    "Expand": {"T": ANY},
    "FastGelu": {"T": FLOATS},
    "Gather": {"T": ANY, "Tind": INDICES},
    "Gemm": {"T": FLOATS},
    "GroupQueryAttention": {"T": {"float16"}, "M": {"int32"}},
    "LayerNormalization": {"T": FLOATS, "U": {"float"}},
    "LogSoftmax": {"T": FLOATS},
    "MatMul": {"T": FLOATS},
    "Mul": {"T": NUMBERS},
    "Not": {"T": {"bool"}},
    "ReduceSum": {"T": NUMBERS},
    "Reshape": {"T": ANY},
    "ScatterND": {"T": ANY},
    "Shape": {"T": ANY, "T1": {"int64"}},
    "SkipLayerNormalization": {"T": FLOATS},
    "Slice": {"T": ANY, "Tind": INDICES},
    "Tanh": {"T": FLOATS},
    "TopK": {"T": NUMBERS, "I": {"int64"}},
    "Unsqueeze": {"T": ANY},
    "Where": {"B": {"bool"}, "T": NUMBERS},
}
PAIRS = [("a", ""), ("a gear on the shaft " * 8, "a lid;"), ("a lens " * 200, "a prism " * 200)]

needs_gpu = pytest.mark.skipif(bool(driver_problem()), reason=f"no GPU: {driver_problem()}")
DEVICES = ["cpu", pytest.param("cuda", marks=[pytest.mark.gpu, needs_gpu])]


def graph_of(repository, model, name="model.onnx"):
    return onnx.load(bundle_folder(repository, model) / name)


def off_the_gpu(model):
    """Each (operator, type parameter, type) of the graph that has no documented CUDA kernel."""
    schemas = sorted(get_all_operator_schema(), key=lambda schema: schema.since_version)
    schemas = {(s.domain, s.name): s for s in schemas if s.since_version <= 18}
    graph = onnx.shape_inference.infer_shapes(model).graph
    types = {v.name: v.type.tensor_type.elem_type for v in (*graph.input, *graph.output)}
    types |= {v.name: v.type.tensor_type.elem_type for v in graph.value_info}
    types |= {tensor.name: tensor.data_type for tensor in graph.initializer}
    faults = set()
    for node in (node for node in graph.node if node.op_type != "Constant"):
        schema = schemas[node.domain, node.op_type]
        if node.op_type not in CUDA_KERNELS:
            faults.add((node.op_type, "", ""))
        inputs = [
            (slot.typeStr, n) for slot, n in zip(schema.inputs, node.input, strict=False) if n
        ]
        bound = {parameter: types[name] for parameter, name in inputs}
        # ONNX cannot infer through ONNX Runtime's own operators; their schemas can.
        for slot, name in zip(schema.outputs, node.output, strict=False):
            if name and not types.get(name):
                to = [attribute.i for attribute in node.attribute if attribute.name == "to"]
                types[name] = to[0] if to else bound[slot.typeStr]
        for parameter, name in inputs:
            found = onnx.TensorProto.DataType.Name(types[name]).lower()
            allowed = CUDA_KERNELS.get(node.op_type, {}).get(parameter, {found})
            if found not in allowed or types[name] != bound[parameter]:
                faults.add((node.op_type, parameter, found))
    return faults


def test_every_node_has_a_cuda_kernel_for_its_types(cuda_repository):
    graphs = sorted(cuda_repository.rglob("*.onnx"))
    assert [off_the_gpu(onnx.load(graph)) for graph in graphs] == [set()] * 4


def test_every_node_of_a_roberta_scorer_has_one_too(tiny_generator, tiny_roberta_scorer, tmp_path):
    export_repository(tiny_generator, tiny_roberta_scorer, tmp_path / "out", target=Target.CUDA)
    assert off_the_gpu(graph_of(tmp_path / "out", "bert_scorer")) == set()


def test_the_cpu_graphs_would_not_pass(fp32_repository):
    found = off_the_gpu(graph_of(fp32_repository, "gpt2_sampler"))
    assert found == {("GroupQueryAttention", "T", "float")}


def test_the_graphs_are_the_fused_operators_in_fp16(cuda_repository):
    counts = {
        "gpt2_sampler": {"GroupQueryAttention": 2, "SkipLayerNormalization": 5, "FastGelu": 2},
        "bert_scorer": {"Attention": 2, "SkipLayerNormalization": 4, "BiasGelu": 2},
    }
    for model, expected in counts.items():
        graph = graph_of(cuda_repository, model).graph
        operators = [node.op_type for node in graph.node]
        assert {name: operators.count(name) for name in expected} == expected
        matrices = {tensor.data_type for tensor in graph.initializer if len(tensor.dims) == 2}
        assert matrices == {onnx.TensorProto.FLOAT16}


def test_attention_takes_no_bias_which_cuda_would_refuse(cuda_repository):
    nodes = graph_of(cuda_repository, "gpt2_sampler").graph.node
    assert {node.input[10] for node in nodes if node.op_type == "GroupQueryAttention"} == {""}


def test_only_the_two_networks_ask_for_a_gpu(cuda_repository):
    def kinds(path):
        return [group.kind for group in read_config(path.parent).instance_group]

    gpu = [model_config_pb2.ModelInstanceGroup.KIND_GPU]
    configs = cuda_repository.glob("*/config.pbtxt")
    assert {p.parent.name for p in configs if kinds(p) == gpu} == {"gpt2_sampler", "bert_scorer"}


@pytest.mark.parametrize("device", DEVICES)
def test_the_generator_matches_pytorch_up_to_a_full_context(
    cuda_repository, tiny_generator, device
):
    bundle = GeneratorBundle.read(bundle_folder(cuda_repository, "gpt2_sampler"))
    tokens = np.random.default_rng(0).integers(1, 300, 1023).tolist()
    sequences = [[bundle.end_of_text, *tokens[:length]] for length in (1, 40, 1023)]
    model = load_generator(tiny_generator).model
    assert 0 <= parity.generator_parity(bundle, model, sequences, Device(device))["mean_kl"] <= 0.01


@pytest.mark.parametrize("device", DEVICES)
def test_the_scorer_is_finite_and_right_on_a_ragged_batch(cuda_repository, tiny_scorer, device):
    bundle = ScorerBundle.read(bundle_folder(cuda_repository, "bert_scorer"))
    classifier = Classifier(bundle, Device(device))
    assert np.isfinite(classifier.logits([classifier.encoder.encode(*p) for p in PAIRS])).all()
    figures = parity.scorer_parity(bundle, load_scorer(tiny_scorer).model, PAIRS, Device(device))
    assert figures["mean_probability_error"] < 0.005


@pytest.mark.skipif(not driver_problem(), reason="this machine has a GPU")
@pytest.mark.parametrize("in_process", [True, False])
def test_with_no_gpu_loading_fails_with_the_reason(cuda_repository, in_process):
    refused = pytest.raises(ClaimctlError, match=r"exported for CUDA, but no GPU is usable: .+;")
    with refused, connect(repository=cuda_repository, in_process=in_process):
        pass


@pytest.mark.gpu
@needs_gpu
def test_triton_serves_the_repository_on_the_gpu(cuda_repository, in_process):
    greedy = Sampling(prompt="A pump comprising:\na", top_k=1, max_tokens=4)
    with connect(repository=cuda_repository) as backend:
        assert backend.describe().target == "cuda"
        assert len(backend.generate_and_score(Sampling(seed=0, top_k=10_000), 64)) == 64
        assert backend.generate(greedy)[0].text == in_process.generate(greedy)[0].text
