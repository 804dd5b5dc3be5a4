"""The kernels that take NMEA lines apart, against Python's own text methods."""

import re
from functools import reduce
from operator import xor

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from wakeline.io.nmea.scanning import checksums, commas, line_ranges, tag_times, texts

PIECES = ["\\", "*", ",", ",c:17", "\\c:", "0", "2.5", "b", "F", "!AIVDM,1,1", " ", "\t", "\n"]
blocks = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


def scanned(block):
    data = np.frombuffer(block.encode(), np.uint8)
    return [line.strip() for line in block.split("\n")], data, *line_ranges(data)


@given(blocks)
def test_lines_and_their_fields(block):
    lines, data, first, stop = scanned(block)
    assert texts(data, first, stop).to_list() == [line or None for line in lines]
    cuts = commas(data, first, stop, 3)
    third = [(line + ",,").split(",")[2] or None for line in lines]
    assert texts(data, cuts[1] + 1, cuts[2]).to_list() == third


@given(blocks)
def test_checksums(block):
    lines, data, first, stop = scanned(block)
    stars, sums, written = checksums(data, first, stop)
    for n, line in enumerate(lines):
        covered, _, after = line.partition("*")
        said = int(after[:2], 16) if re.fullmatch(r"(?i)[\da-f]+", after[:2]) else -1
        assert stars[n] - first[n] == len(covered)
        assert sums[n] == reduce(xor, covered.lstrip("\\").encode(), 0)
        assert max(written[n], -1) == said


@given(blocks)
def test_tag_times(block):
    lines, data, first, stop = scanned(block)
    found = [re.search(r"[\\,]c:([\d.]*)", line) for line in lines]
    expected = [(match and match[1]) or None for match in found]
    assert texts(data, *tag_times(data, first, stop)).to_list() == expected
