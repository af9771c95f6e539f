"""Every module that has public names or a quantised form. `tools/python -m generate` writes this file."""

from armnn_py.workloads.elementwise import quantized as _quantized_elementwise
from armnn_py.workloads.elementwise.activation import *
from armnn_py.workloads.elementwise.binary import *
from armnn_py.workloads.elementwise.cast import *
from armnn_py.workloads.elementwise.comparison import *
from armnn_py.workloads.elementwise.prelu import *
from armnn_py.workloads.elementwise.where import *
from armnn_py.workloads.movement import quantized as _quantized_movement
from armnn_py.workloads.movement.channel_shuffle import *
from armnn_py.workloads.movement.concat import *
from armnn_py.workloads.movement.depth_to_space import *
from armnn_py.workloads.movement.gather import *
from armnn_py.workloads.movement.gather_nd import *
from armnn_py.workloads.movement.pad import *
from armnn_py.workloads.movement.reorder import *
from armnn_py.workloads.movement.reshape import *
from armnn_py.workloads.movement.slice import *
from armnn_py.workloads.movement.space_to_batch import *
from armnn_py.workloads.movement.splitter import *
from armnn_py.workloads.movement.tile import *
from armnn_py.workloads.movement.transpose import *
from armnn_py.workloads.normalization import quantized as _quantized_normalization
from armnn_py.workloads.normalization.batch_normalization import *
from armnn_py.workloads.normalization.group_normalization import *
from armnn_py.workloads.normalization.instance_normalization import *
from armnn_py.workloads.normalization.layer_normalization import *
from armnn_py.workloads.normalization.local_response_normalization import *
from armnn_py.workloads.normalization.lp_normalization import *
from armnn_py.workloads.normalization.softmax import *
from armnn_py.workloads.products import quantized as _quantized_products
from armnn_py.workloads.products.batch_mat_mul import *
from armnn_py.workloads.products.convolution import *
from armnn_py.workloads.products.fully_connected import *
from armnn_py.workloads.products.mat_mul_n_bits import *
from armnn_py.workloads.products.transpose_convolution import *
from armnn_py.workloads.quantization import quantized as _quantized_quantization
from armnn_py.workloads.quantization.quantize import *
from armnn_py.workloads.recurrent.quantized_lstm import *
from armnn_py.workloads.recurrent.rnn import *
from armnn_py.workloads.recurrent.uint8_lstm import *
from armnn_py.workloads.reductions import quantized as _quantized_reductions
from armnn_py.workloads.reductions.arg_min_max import *
from armnn_py.workloads.reductions.cumulative_sum import *
from armnn_py.workloads.reductions.pooling import *
from armnn_py.workloads.reductions.reduce import *
from armnn_py.workloads.reductions.top_k import *
from armnn_py.workloads.resampling import quantized as _quantized_resampling
from armnn_py.workloads.resampling.resampling import *
from armnn_py.workloads.selection.detection_post_process import *
