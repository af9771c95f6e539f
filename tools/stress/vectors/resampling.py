from typing import Any

import armnn_py as ann
from stress.vectors.case import Case, replays


@replays("resampling")
def onednn_resampling(case: Case) -> None:
    p = case.params
    fields: dict[str, Any] = {"factors": p["factors"]} if p["factors"] else {"sizes": p["dst_dims"][2:]}
    if p["prop_kind"] == "forward":
        y = ann.ops.resample(case.inputs["src"], method=p["alg"], **fields)
        case.expect("dst", y, 0 if p["alg"] == "nearest" else 1e-5)
    else:
        gradient = ann.ops.resample_backward(case.inputs["diff_dst"], p["src_dims"][2:], method=p["alg"], **fields)
        case.expect("diff_src", gradient, 1e-5)


@replays("Resize")
def armnn_resize(case: Case) -> None:
    p = case.params
    params = ann.ResamplingDescriptor(
        method=ann.ResamplingMethod.LINEAR if p["method"] == "Bilinear" else ann.ResamplingMethod.NEAREST,
        sizes=(p["target_height"], p["target_width"]),
        data_layout=p["data_layout"],
        convention=ann.ResamplingConvention.ARMNN,
        align_corners=p["align_corners"],
        half_pixel_centers=p["half_pixel_centers"],
    )
    y = case.execute(ann.NeonResamplingWorkload, params, "input")
    if p["dtype"] == "QAsymmU8":
        case.expect_within_a_step("output", y)
    else:
        tolerance = {"Float32": 1e-5, "Float16": 2e-3}[p["dtype"]]
        case.expect("output", y, tolerance if p["method"] == "Bilinear" else 0)
