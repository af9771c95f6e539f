import armnn_py as ann
from stress.vectors.case import Case, replays

_TOLERANCES = {"Float32": 1e-5, "Float16": 2e-3}


@replays("InstanceNormalization")
def instance_normalization(case: Case) -> None:
    p = case.params
    y = ann.ops.instance_norm(case.inputs["input"], p["gamma"], p["beta"], eps=p["eps"], data_layout=p["data_layout"])
    case.expect("output", y, _TOLERANCES[p["dtype"]])


@replays("Convolution2d")
def convolution(case: Case) -> None:
    p = case.params
    params = ann.ConvolutionDescriptor(
        strides=(p["stride_y"], p["stride_x"]),
        dilations=(p["dilation_y"], p["dilation_x"]),
        padding=((p["pad_top"], p["pad_bottom"]), (p["pad_left"], p["pad_right"])),
        data_layout=p["data_layout"],
    )
    y = case.execute(ann.NeonConvolutionWorkload, params, "input", "weights", "bias")
    if p["dtype"] == "QAsymmU8":
        case.expect_within_a_step("output", y)
    else:
        case.expect("output", y, _TOLERANCES[p["dtype"]])
