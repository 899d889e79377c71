# SPDX-License-Identifier: MIT
"""ONNX's own cases check the reference, and then the device."""
import collections
import pathlib
import re

import numpy as np
import onnx

import reference
from case import Case
from npuctl import Failed, assignments
from published import DIFFERENT, MISTAKEN, PLAIN_TYPES, VERSION, cases
from tolerance import Tolerance

MANUAL = pathlib.Path(__file__).parents[2] / 'Documentation/networks.md'
WITHOUT_CASES = {op for op in reference.OPS if not onnx.defs.has(op)}
# The manual's words for each refusal. The first that matches counts.
REFUSALS = {
    'an op that is not implemented': 'is not implemented',
    'strings, sequences or optionals': 'type string|not a tensor',
    '`float8` or `int4`, or quantising to 16 bits':
        r'type (float8|u?int4)|not to u?int16',
    'arithmetic on `double` or `bfloat16`': r'\b(fp64|bf16)\b',
    'rounding, `Mod`, or `Div` or `Pow` of integers, on a run\'s data':
        'the device has no (ceil|floor|round|f?mod|div|pow) of',
    'training, or the indices of `MaxPool`': 'training_mode|output Indices',
    'an input that lacks the shape that its model states':
        'was given the shape'}


def is_in_reference(case):
    return case.has_only(*PLAIN_TYPES) and all(
        node.op_type in reference.OPS and
        (node.op_type != 'MaxPool' or len(node.output) == 1)
        for node in case.graph.node) and not MISTAKEN.match(case.name)


def stated_counts():
    """The manual's column for this version of ONNX, if it has one."""
    rows = [line.strip('| ').split(' | ') for line in re.findall(
        r'^\| (?:Outcome|Right|Different|Refused:) .*', MANUAL.read_text(),
        re.MULTILINE)]
    columns = {heading: [int(count) for count in counts]
               for heading, *counts in list(zip(*rows))[1:]}
    return {row[0]: count for row, count in
            zip(rows[1:], columns.get(f'ONNX {VERSION}', [])) if count}


class Reference(Case):
    def check_case(self, case):
        results = reference.run_model(case.model, case.inputs())
        tolerance = Tolerance(of_each=1e-4, absolute=1e-5)
        for name, want in case.outputs().items():
            self.assertIsNone(tolerance.complaint(results[name], want))

    def test_single_nodes(self):
        checked = set()
        for case in cases('node'):
            if len(case.graph.node) > 1 or not is_in_reference(case):
                continue
            with self.subTest(case.name):
                try:
                    self.check_case(case)
                except NotImplementedError:
                    continue
                checked.add(case.graph.node[0].op_type)
        self.assertEqual(set(reference.OPS) - checked, WITHOUT_CASES)


class Device(Case):
    maxDiff = None

    def run_case(self, case):
        """Gives what is wrong with the outputs."""
        inputs, outputs = ((case.inputs(), case.outputs())
                           if case.has_arrays() else ({}, {}))
        files = {name: f'{i}.npy' for i, name in enumerate(inputs | outputs)}
        for name, value in inputs.items():
            np.save(self.folder / files[name], value)
        self.npuctl(
            'run', case.path,
            *assignments('--in', {name: files[name] for name in inputs}),
            *assignments('--out', {name: files[name] for name in outputs}))
        self.assertTrue(outputs)
        return [complaint for name, want in outputs.items()
                if (complaint := case.tolerance().complaint(
                    np.load(self.folder / files[name]), want))]

    def outcome(self, case):
        try:
            complaints = self.run_case(case)
        except Failed as failure:
            self.assertEqual(failure.status, 1, failure)
            for reason, pattern in REFUSALS.items():
                if re.search(pattern, failure.stderr):
                    return f'Refused: {reason}'
            raise
        if complaints and (DIFFERENT.match(case.name) or
                           MISTAKEN.match(case.name)):
            return 'Different'
        self.assertEqual(complaints, [])
        return 'Right'

    def test_each_is_right_or_refused_as_the_manual_says(self):
        counts = collections.Counter()
        for case in cases():
            with self.subTest(case.name):
                counts[self.outcome(case)] += 1
        stated = stated_counts()
        if not stated:
            self.skipTest(f'the manual has no counts for ONNX {VERSION}')
        self.assertDictEqual(dict(counts), stated)
