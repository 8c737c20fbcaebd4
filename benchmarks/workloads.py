"""Work for Benchyard and its peers to measure. Tune the measuring on other work than this.

A unit is a function that sets up and returns a small piece of work. A case calls its unit 100
times, so 103 times plants a slowdown of 3%.
"""

import bisect
import hashlib
import heapq
import itertools
import json
import random
import re
import struct
import zlib

import numpy as np

WORDS = [f"w{index * 7919 % 1000}" for index in range(40)]


def attribute():
    number = 3 + 4j
    return lambda: number.real


def formatting():
    return lambda: f"{WORDS[3]}:{12.5:.2f}"


def word_count():
    def count():
        counts = {}
        for word in WORDS:
            counts[word] = counts.get(word, 0) + 1

    return count


def recursion():
    def fibonacci(n):
        return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

    return lambda: fibonacci(7)


def objects():
    class Point:
        def __init__(self, x, y):
            self.x, self.y = x, y

    return lambda: [Point(x, x) for x in range(8)]


def generator():
    return lambda: sum(x * x for x in range(30))


def heap():
    values = [index * 37 % 101 for index in range(30)]
    return lambda: heapq.nsmallest(4, values)


def search():
    ordered = list(range(5000))
    return lambda: bisect.bisect(ordered, 1234)


def sets():
    left, right = set(WORDS[:30]), set(WORDS[10:])
    return lambda: left & right


def bimodal():
    """Spells of 100 fast units and 100 slow ones, at random."""
    choose, state = random.Random(), [0, 10]

    def unit():
        state[0] += 1
        if state[0] % 100 == 0:
            state[1] = choose.choice([10, 10, 30])
        return sum(range(state[1]))

    return unit


def regex():
    pattern, text = re.compile(r"w\d+5"), " ".join(WORDS)
    return lambda: pattern.findall(text)


def parsing():
    text = json.dumps({word: [1, 2.5] for word in WORDS[:8]})
    return lambda: json.loads(text)


def packing():
    layout = struct.Struct("<16d")
    return lambda: layout.pack(*range(16))


def checksum():
    data = bytes(range(256)) * 16
    return lambda: zlib.crc32(data)


def digest():
    data = bytes(range(256)) * 8
    return lambda: hashlib.blake2b(data).digest()


def big_integers():
    left, right = 3**2000, 7**1000
    return lambda: left * right


def small_matmul():
    matrix = np.ones((32, 32), "f4")
    return lambda: matrix @ matrix


def vector_sine():
    values = np.linspace(0, 1, 400)
    return lambda: np.sin(values)


def sorting():
    values = np.arange(1000) * 7919 % 1009
    return lambda: np.sort(values)


def memory_stream():
    """Reads through 64 MB, which is more than the caches hold."""
    blocks = itertools.cycle(np.ones((1024, 8192)))
    return lambda: next(blocks).max()


UNITS = {
    unit.__name__: unit
    for unit in (
        *(attribute, formatting, word_count, recursion, objects, generator, heap, search, sets),
        *(bimodal, regex, parsing, packing, checksum, digest, big_integers, small_matmul),
        *(vector_sine, sorting, memory_stream),
    )
}


def case(name, repeats=100, slow_every=0):
    """With `slow_every`, one call in that many does twice the work."""
    unit, calls = UNITS[name](), itertools.count(1)
    if repeats == 1:
        return unit

    def run():
        doubled = slow_every and next(calls) % slow_every == 0
        for _ in itertools.repeat(None, 2 * repeats if doubled else repeats):
            unit()

    return run
