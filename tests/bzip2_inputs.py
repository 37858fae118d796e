"""Inputs that reach the corners of bzip2, and the real program's answer to them."""

import random
import subprocess
import sys

COMMAND = [sys.executable, "-m", "dumpmill.cli", "bzip2"]
LEVEL_1_BLOCK = 99_981

_RUNS = [1, 1, 2, 3, 3, 4, 4, 4, 5, 6, 254, 255, 256, 258, 259, 510, 511]


def real_bzip2(data, *flags):
    return subprocess.run(["bzip2", *flags], input=data, capture_output=True, check=True).stdout


def without_runs(length, alphabet=b"abcdefghijklmnop", seed=0):
    """Neighbours differ, so each byte takes one place in a block."""
    draw = random.Random(seed).choices
    data = bytearray(length)
    data[::2], data[1::2] = draw(alphabet[::2], k=len(data[::2])), draw(alphabet[1::2], k=len(data[1::2]))
    return bytes(data)


def text(length, seed=0):
    chance = random.Random(seed)
    words = [b"<http://example.org/%x> " % chance.getrandbits(chance.randint(1, 40)) for _ in range(3000)]
    return b"".join(chance.choices(words, k=length // 20))[:length]


def mixture(chance, length):
    """Runs of the lengths that matter, text, noise, skewed noise and repeats."""
    data = b""
    while len(data) < length:
        size = chance.choice([1, 30, 2000, 40_000])
        match chance.randrange(5):
            case 0:
                values = chance.choices(chance.randbytes(chance.choice([2, 5, 200])), k=1 + size // 20)
                data += b"".join(bytes([value]) * chance.choice(_RUNS) for value in values)
            case 1:
                data += text(size, chance.random())
            case 2:
                data += chance.randbytes(size)
            case 3:
                data += bytes(min(int(chance.expovariate(0.7)), 255) for _ in range(size))
            case 4:
                data += data[-size:] * 3
    return data[:length]
