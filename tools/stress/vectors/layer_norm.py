import armnn_py as ann
from stress.vectors.case import Case, replays


@replays("layer_norm")
def layer_norm(case: Case) -> None:
    flags = {flag.replace("scaleshift", "scale_shift"): True for flag in case.params["flags"]}
    fields = {"propagation": case.params["prop_kind"], "eps": case.params["epsilon"], **flags}
    params = ann.LayerNormalizationDescriptor(**fields)
    assert {*params.input_names, *params.output_names} == {*case.inputs, *case.outputs}
    inputs = [ann.TensorHandle(case.inputs[name]) for name in params.input_names]
    outputs = [ann.TensorHandle.allocate(ann.TensorInfo(case.outputs[name].shape)) for name in params.output_names]
    ann.NeonLayerNormalizationWorkload(ann.LayerNormalizationQueueDescriptor(params, inputs, outputs)).execute()
    for name, output in zip(params.output_names, outputs):
        case.expect(name, output.to_numpy(), 1e-5)
