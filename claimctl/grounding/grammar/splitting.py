"""Cuts a sentence into its clauses, and a list into its items."""

import re
from itertools import pairwise

from claimctl.claims.checks import lexicon
from claimctl.claims.english.inflection import possible_tags
from claimctl.claims.english.tagging import Phrase
from claimctl.grounding.grammar.syntax import SUBORDINATORS, read_clause

_NO_STEPS = lexicon.word_set(
    "comprising including containing consisting having being according corresponding depending"
)
_LEAD_OF_A_STEP = r"in response|in a case|responsive|based|when|if|after|upon|for each"
_OPENS_AN_INNER_LIST = lexicon.word_set("""
    having including comprising containing defining with between among includes include has have
    comprises comprise contains consisting based from being
""")


def split_clauses(phrase: Phrase, *, has_verb: bool = False) -> list[Phrase]:
    """Cut at each `wherein`, and wherever a further main clause starts.

    With `has_verb`, the phrase is the end of a clause whose verb came earlier.
    """
    listed = _last_item(phrase)
    whereins = (at for at, word in enumerate(phrase.words) if word == "wherein" and at > listed)
    clauses: list[Phrase] = []
    for after, end in pairwise([-1, *whereins, len(phrase)]):
        part, start = phrase[after + 1 : end].stripped(), 0
        for joint in re.finditer(";C?|,?C|,", part.tags):
            before, words = part[start : joint.start()], part.words[joint.start() : joint.end()]
            if "or" in words or (after < 0 and joint.start() <= listed):
                continue
            is_whole = (has_verb and not clauses) or _is_a_clause(before)
            if is_whole and _opens_a_clause(before, joint[0], part[joint.end() :]):
                clauses.append(before)
                start = joint.end()
        clauses.append(part[start:])
    return clauses


def split_list(phrase: Phrase) -> list[Phrase]:
    """Cut what follows `comprising` into items. An item's own list stays inside it."""
    phrase = phrase.stripped()
    mark = ";" if ";" in phrase.tags else ","
    joints = re.finditer(f"{mark}C?", phrase.tags)
    cuts = [j.start() for j in joints if _opens_an_item(phrase, j.start(), phrase[j.end() :])]
    closing = [at for at in cuts if phrase.tags[at + 1] == "C"]
    if closing and phrase.word(closing[-1] + 1) != "and":
        return [phrase]  # These are alternatives, and to cut them would require them all.
    if mark == ",":
        cuts = _of_the_outer_list(phrase, cuts, closing)
        if not closing and (last := _bare_and(phrase, max(cuts, default=0))):
            cuts.append(last)
    items = (phrase[start:end].stripped() for start, end in pairwise([0, *cuts, len(phrase)]))
    return list(filter(None, items))


def is_step(phrase: Phrase) -> bool:
    """Whether the phrase starts as a step of a method does: `heating the water`."""
    if phrase.says(_LEAD_OF_A_STEP):
        phrase = phrase[phrase.tags.find(",") + 1 :]
    phrase = phrase[phrase.starts("R*") :]
    is_verb = phrase.starts("G") or (
        phrase.starts(".[D,]") and "G" in possible_tags(phrase.word(0))
    )
    return bool(is_verb) and phrase.word(0) not in _NO_STEPS


def _last_item(phrase: Phrase) -> int:
    """Find the joint before a list's last item, since a `wherein` ahead of it is inside an item."""
    first = phrase.words.index("wherein") if "wherein" in phrase.words else len(phrase)
    has_inner_steps = re.search("[IV]G[^,]*,G", phrase.tags[first:])
    lists_steps = re.search("[VBG]:?G", phrase.tags[:first]) and not has_inner_steps
    is_unclosed = first < len(phrase) and "CD" not in phrase.tags[:first]
    for joint in reversed(list(re.finditer(";C?|,C", phrase.tags))):
        after = phrase[joint.end() :]
        is_an_item = after.word(0) != "wherein" and not read_clause(after)
        if joint[0] == ";C" and after.says("an?") and ":" in phrase.tags[: joint.start()]:
            is_an_item = True  # It closes a list, even if a participle in it looks like a verb.
        elif joint[0][0] == ",":
            has_own_list = not _OPENS_AN_INNER_LIST.isdisjoint(phrase.words[first : joint.start()])
            is_a_part = is_an_item and after.says("an?") and is_unclosed and not has_own_list
            is_an_item = bool(is_step(after) if lists_steps else is_a_part)
        if is_an_item:
            return joint.start()
    return -1


def _is_a_clause(phrase: Phrase) -> bool:
    """A part of a sentence is no clause if it could be a lead, or if a `which` awaits its verb."""
    clause = read_clause(phrase)
    is_open = re.search("W[^VM]*$", phrase.tags)
    return bool(
        clause and not is_open and (not clause.lead or phrase.tags[len(clause.lead)] == ",")
    )


def _opens_a_clause(before: Phrase, joint: str, after: Phrase) -> bool:
    """A condition, or a `so that`, stays with all that it may govern."""
    clause = read_clause(after)
    if not clause or not clause.subject.starts("[DOQNSJI]"):
        return False
    if joint[0] == ";":
        return True
    if clause.lead:
        is_a_condition = clause.lead.word(0) in SUBORDINATORS - {"which", "that", "who", "where"}
        return (
            joint != "C"
            and is_a_condition
            and _is_a_clause(after)
            and "C" not in after.tags[len(clause.lead) :][:2]
        )
    is_governed = before.word(0) in SUBORDINATORS
    if is_governed or before.says(".* (?:so|such) that") or "," in clause.subject.tags.rstrip(","):
        return False
    if joint == "C":
        return bool(after.starts("[DO]")) and SUBORDINATORS.isdisjoint(before.words)
    return joint == ",C" or (bool(after.starts("[DO]")) and "C" not in clause.subject.tags)


def _opens_an_item(whole: Phrase, at: int, after: Phrase) -> bool:
    """An item starts as the first one does: as a step, or else as a newly named thing."""
    if is_step(whole):
        return is_step(after) and (whole.tags[at] == ";" or not _ends_in_a_lead(whole[:at]))
    if whole.tags[at] == ";":
        return ":" not in whole.tags[:at] or bool(after.starts("[DQ]"))
    if whole.tags[at - 1] in "GJ" and whole.tags[at + 1] != "C":
        return False  # `a memory storing, for each line, ...` or `a flat, round lid`
    if after.says("an?|at least|one or more|multiple|first and second") or after.starts("Q"):
        return not after.starts("[^,]*?I[DJNS]*[NS]V") and "being" not in after.words[:9]
    is_abbreviation = any(word.isupper() for word in (*after.written[:1], whole.written[at - 1]))
    is_an_aside = is_abbreviation and whole.says("an?")  # `a particulate filter, DPF, and ...`
    return bool(after.starts("[JP]*[NS]")) and not is_an_aside


def _ends_in_a_lead(steps: Phrase) -> bool:
    """Whether the last words open the next step: `..., if it is hot`, or the verb `cutting`."""
    *earlier, last = steps.tags.split(",")
    interrupts = bool(earlier) and earlier[-1].endswith("G")  # `sending, if it is hot, a signal`
    is_a_lead = steps[len(steps) - len(last) :].stripped().says(_LEAD_OF_A_STEP)
    return last.endswith("G") or (bool(is_a_lead) and not interrupts)


def _of_the_outer_list(phrase: Phrase, cuts: list[int], closing: list[int]) -> list[int]:
    """A list has one `and`, so an earlier `and` closes a list that lies inside an item."""
    kept: list[int] = []
    for cut in cuts:
        items = pairwise([0, *kept, cut])
        nests = [start for start, end in items if _OPENS_AN_INNER_LIST & {*phrase.words[start:end]}]
        if cut in closing[:-1] and (nests or phrase.word(cut + 1) != "and"):
            kept = [at for at in kept if at <= max(nests, default=0)]
        elif not closing or cut <= closing[-1]:
            kept.append(cut)
    return kept


def _bare_and(phrase: Phrase, start: int) -> int | None:
    """Find the `and` of `a base and a lid`, which is the first that no inner list takes."""
    inner_lists = 0
    for at in range(start + 1, len(phrase) - 1):
        inner_lists += phrase.words[at] in _OPENS_AN_INNER_LIST and not is_step(phrase)
        if phrase.words[at] != "and":
            continue
        after = phrase[at + 1 :]
        # With no article, `a film of tin and lead` may be one thing.
        is_apart = start or is_step(phrase) or after.starts("[DQI]") or "I" not in phrase.tags[:at]
        if inner_lists:
            inner_lists -= 1
        elif is_apart and phrase.tags[at - 1] != "J" and _opens_an_item(phrase, at, after):
            return at
    return None
