import random

import pytest

from fuzz.target import all_targets

TARGETS = all_targets()


def mutated(seeds, words, rng):
    data = bytearray(rng.choice(seeds))
    for _ in range(rng.choice((1, 1, 2, 4, 8))):
        start = rng.randint(0, len(data))
        end = start + rng.choice((0, 1, 1, 4, 40))
        other = rng.choice(seeds)
        place = rng.randint(0, len(other))
        word = rng.choice(words or [b"\0"])
        pieces = [b"", rng.randbytes(end - start), data[start:end] * 3, other[place : place + 60], word, word * 20]
        data[start:end] = rng.choice(pieces)
    return bytes(data[: rng.randint(0, len(data))] if rng.random() < 0.1 else data)


@pytest.mark.parametrize("name", TARGETS)
def test_seeds_and_their_mutations_keep_the_properties(name):
    target, rng = TARGETS[name], random.Random(name)
    seeds = list(target.seeds())
    for data in [*seeds, b"", *(mutated(seeds, target.words, rng) for _ in range(target.rounds))]:
        try:
            target.check(data)
        except BaseException as error:
            error.add_note(f"The input was {data!r:.2000}")
            raise
