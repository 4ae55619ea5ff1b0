"""Damaging spans the way a generator does: cut short, with words lost, misplaced or repeated."""

import random

_WORDS_IN_A_CUT = (4, 24)


def cut_at_random(span: str, rng: random.Random) -> str:
    """Return a run of the span's words that starts and ends anywhere."""
    words, length = span.split(), rng.randint(*_WORDS_IN_A_CUT)
    start = rng.randint(0, max(len(words) - length, 0))
    return " ".join(words[start : start + length])


def damage(span: str, rng: random.Random) -> str:
    words = span.split()
    if len(words) < 3:
        return span
    start = rng.randrange(len(words) - 1)
    match rng.choice(("fragment", "drop", "jumble", "stutter")):
        case "fragment":
            words = words[start : start + rng.randint(2, 8)]
        case "drop":
            words = [word for word in words if rng.random() > 0.25] or words
        case "jumble":
            order = sorted(range(len(words)), key=lambda index: index + rng.uniform(0, 4))
            words = [words[index] for index in order]
        case _:
            words[start:start] = words[start : start + rng.randint(1, 4)] * rng.randint(1, 3)
    return " ".join(words)
