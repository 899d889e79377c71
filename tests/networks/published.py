# SPDX-License-Identifier: MIT
"""The cases that ONNX publishes, from Debian's libonnx-testdata."""
import dataclasses
import pathlib
import re

import onnx
from onnx import numpy_helper

from tolerance import Tolerance

ROOT = pathlib.Path('/usr/share/libonnx-testdata/data')
TOLERANCE = Tolerance(of_each=0.01, of_largest=0.004)
PLAIN_TYPES = ('FLOAT', 'FLOAT16', 'DOUBLE', 'BOOL', 'INT8', 'UINT8', 'INT32',
               'UINT32', 'INT64', 'UINT64')
QUANTISING_OPS = ('QuantizeLinear', 'QLinear')
# In the first, f18 cannot tell the inputs apart. In the second, ONNX aligns
# the corners of a size that is not whole, and ONNX Runtime rounds it first.
DIFFERENT = re.compile('test_((log)?softmax_large_number|'
                       'resize_downsample_scales_.*_align_corners)')
# ONNX has since corrected these. The first counted cells beyond the padding,
# and the others wrapped where they should saturate.
MISTAKEN = re.compile('test_(averagepool_3d_dilations_large_count_include_pad_'
                      'is_1_ceil_mode_is_True|qlinearmatmul_.D_int8_)')
VERSION = '.'.join(onnx.__version__.split('.')[:2])


class Published:
    def __init__(self, path):
        self.path = path
        self.name = path.parent.name
        self.model = onnx.load(str(path))
        self.graph = self.model.graph

    def has_only(self, *type_names):
        types = {onnx.TensorProto.DataType.Value(name) for name in type_names}
        return all(port.type.tensor_type.elem_type in types
                   for port in [*self.graph.input, *self.graph.output])

    def arrays(self, role, names):
        folder = self.path.parent / 'test_data_set_0'
        return {name: numpy_helper.to_array(
                    onnx.load_tensor(str(folder / f'{role}_{i}.pb')))
                for i, name in enumerate(names)}

    def has_arrays(self):
        """Sequences, strings, float8 and int4 have no .npy file."""
        return self.has_only(*PLAIN_TYPES, 'INT16', 'UINT16', 'BFLOAT16')

    def inputs(self):
        weights = {tensor.name for tensor in self.graph.initializer}
        return self.arrays('input', [port.name for port in self.graph.input
                                     if port.name not in weights])

    def outputs(self):
        return self.arrays('output', [port.name for port in self.graph.output])

    def tolerance(self):
        """For the device's outputs."""
        return dataclasses.replace(TOLERANCE, steps=any(
            op in node.op_type for node in self.graph.node
            for op in QUANTISING_OPS))


def cases(group='*'):
    return map(Published, sorted(ROOT.glob(f'{group}/*/model.onnx')))
