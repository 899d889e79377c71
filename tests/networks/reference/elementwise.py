# SPDX-License-Identifier: MIT
"""Ops that treat each element alone."""
import functools
import math

import numpy as np
from onnx.mapping import TENSOR_TYPE_TO_NP_TYPE

from .registry import arithmetic, op

erf = np.vectorize(math.erf, otypes=[np.float64])
erfc = np.vectorize(math.erfc, otypes=[np.float64])


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def divide(a, b):
    if a.dtype.kind == 'f':
        return a / b
    return (a - np.fmod(a, b)) // b


def hard_sigmoid(x, alpha=0.2, beta=0.5):
    return np.clip(alpha * x + beta, 0, 1)


def gelu(x, approximate='none'):
    # 1 + erf(u) and 1 + tanh(u) would cancel in the negative tail.
    if approximate == 'tanh':
        return x * sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x ** 3))
    return x * erfc(-x / math.sqrt(2)) / 2


def elu(x, alpha=1.0):
    return np.where(x < 0, alpha * np.expm1(x), x)


def selu(x, alpha=1.67326319217681884765625, gamma=1.05070102214813232421875):
    return gamma * elu(x, alpha)


def clip(x, min=None, max=None):
    if min is not None:
        x = np.maximum(x, min)
    return x if max is None else np.minimum(x, max)


def variadic(function):
    return lambda *inputs: functools.reduce(function, inputs)


ARITHMETIC = {
    'Abs': np.abs,
    'Add': np.add,
    'Ceil': np.ceil,
    'Celu': lambda x, alpha=1.0: (
        np.maximum(0, x) + np.minimum(0, alpha * np.expm1(x / alpha))),
    'Clip': clip,
    'Cos': np.cos,
    'Div': divide,
    'Elu': elu,
    'Erf': erf,
    'Exp': np.exp,
    'Floor': np.floor,
    'Gelu': gelu,
    'HardSigmoid': hard_sigmoid,
    'HardSwish': lambda x: x * hard_sigmoid(x, 1 / 6),
    'LeakyRelu': lambda x, alpha=0.01: np.where(x < 0, alpha * x, x),
    'Log': np.log,
    'Max': variadic(np.maximum),
    'Mean': lambda *inputs: sum(inputs) / len(inputs),
    'Min': variadic(np.minimum),
    'Mod': lambda a, b, fmod=0: np.fmod(a, b) if fmod else np.mod(a, b),
    'Mul': np.multiply,
    'Neg': np.negative,
    'PRelu': lambda x, slope: np.where(x < 0, slope * x, x),
    'Pow': np.power,
    'Reciprocal': np.reciprocal,
    'Relu': lambda x: np.maximum(x, 0),
    'Round': np.rint,
    'Selu': selu,
    'Sigmoid': sigmoid,
    'Sign': np.sign,
    'Sin': np.sin,
    'Softplus': lambda x: np.logaddexp(x, 0),
    'Softsign': lambda x: x / (1 + np.abs(x)),
    'Sqrt': np.sqrt,
    'Sub': np.subtract,
    'Sum': variadic(np.add),
    'Tanh': np.tanh,
    'ThresholdedRelu': lambda x, alpha=1.0: np.where(x <= alpha, 0, x),
}

EXACT = {
    'And': np.logical_and,
    'Cast': lambda x, to, saturate=1: x.astype(TENSOR_TYPE_TO_NP_TYPE[to]),
    'CastLike': lambda x, like: x.astype(like.dtype),
    'Equal': np.equal,
    'Greater': np.greater,
    'GreaterOrEqual': np.greater_equal,
    'Less': np.less,
    'LessOrEqual': np.less_equal,
    'Not': np.logical_not,
    'Or': np.logical_or,
    'Where': lambda condition, x, y: np.where(condition, x, y),
    'Xor': np.logical_xor,
}

for name, function in ARITHMETIC.items():
    arithmetic(name)(function)
for name, function in EXACT.items():
    op(name)(function)
