"""Changes the form of a predicate's verbs."""

import re

from claimctl.claims.checks import lexicon
from claimctl.claims.english.inflection import Form, inflect, possible_tags
from claimctl.claims.english.tagging import Phrase, phrase_of
from claimctl.grounding.grammar.syntax import SUBORDINATORS, Clause, is_plural

HAVING = lexicon.word_set("have include comprise contain consist")
_STATES = HAVING | lexicon.word_set("""
    be define extend form sit lie face surround cover project protrude correspond represent
    indicate relate depend range vary differ exhibit serve act make configure adapt arrange dispose
    locate position provide couple connect attach mount compose base shape need require feature
    weigh last cost solve allow enable help
""")
"""These verbs tell how a thing is, and not what is done."""
_HEDGES = lexicon.word_set("may might can could")
_NEGATED = r"(?:\S+ ){0,2}(?:not|never|cannot|no)"
_TAGS: dict[Form, str] = {"VB": "B", "VBZ": "V", "VBP": "V", "VBG": "G"}


def verb_of(predicate: Phrase) -> str:
    """Return the dictionary form of the verb that has the meaning: `hold` in `may be held`."""
    group = re.match(r":?R*(?:MR*)?[VB](?:R*P)?", predicate.tags)
    if not group:
        return ""
    words = predicate.words[: group.end()]
    is_passive = predicate.tags[group.end() - 1] == "P" and lexicon.AUXILIARIES & {*words}
    at = group.end() - 1 if is_passive else len(group[0].rstrip("RP")) - 1
    return inflect(words[at], "VB")


def is_action(predicate: Phrase) -> bool:
    return verb_of(predicate) not in _STATES | {"", "do"} and not predicate.says(_NEGATED)


def reinflected(predicate: Phrase, form: Form) -> Phrase:
    """Put the first verb in this form, and each that is joined to it: `opens and closes`."""
    first = re.search("[VB]", predicate.tags)
    if not first:
        return predicate
    places, is_nested = [first.start()], False
    for at in range(first.end(), len(predicate)):
        before, tag = predicate.tags[:at].rstrip("R"), predicate.tags[at]
        is_joined = before.endswith((",C", ";C") if is_nested else ("C", ",", ";"))
        if tag == first[0] and is_joined:
            places.append(at)
            is_nested = False
        is_infinitive = tag == first[0] == "B" and before[-1] == "T"
        is_nested = is_nested or is_infinitive or predicate.words[at] in SUBORDINATORS
    for at in places:
        predicate = predicate.with_word(at, inflect(predicate.words[at], form), _TAGS[form])
    return predicate


def as_gerunds(steps: Phrase) -> Phrase:
    """Make a verb of what opens each step: the noun of `heating water`, or the order `open it`."""
    gives_orders = steps.starts("B|.D") and "B" in possible_tags(steps.word(0))
    for joint in re.finditer("^|[,;:]C?", steps.tags):
        at = joint.end()
        possible, tags = possible_tags(steps.word(at)), steps.tags[at:]
        if gives_orders and "B" in possible and re.match("B|.D", tags):
            steps = steps.with_word(at, inflect(steps.words[at], "VBG"), "G")
        elif "G" in possible and re.match("[NJ][JNSQ]+(?![JNSQV])", tags):
            steps = steps.with_word(at, steps.words[at], "G")
    return steps


def without_modals(phrase: Phrase, *, as_done: bool = False) -> Phrase:
    """Say `is` for `may be`. `Can slide` is `is configured to slide` or, `as_done`, `slides`."""
    for at in reversed([at for at, tag in enumerate(phrase.tags) if tag == "M"]):
        modal, rest = phrase.words[at], _as_bare_verb(phrase[at + 1 :])
        rest = rest[rest.starts(":") :] if as_done else rest
        if modal not in _HEDGES and not SUBORDINATORS.isdisjoint(phrase.words[:at]):
            continue  # `which bills will be late` is not `which bills are late`.
        plural = _has_plural_subject(phrase[:at])
        if modal == "will" and rest.says("not") and rest.word(1) != "be":
            phrase = phrase.with_word(at, "do" if plural else "does", "V")
            continue
        if modal == "cannot" or rest.says("not") or not rest.starts("R*(?:,[^,]*,|:)?B"):
            phrase = phrase.with_word(at, "can", "M") if modal in ("may", "might") else phrase
            continue
        if modal in ("can", "could") and is_action(rest) and not as_done:
            able = phrase_of(f"{'are' if plural else 'is'} configured to", "VPT")
            phrase = phrase[:at] + able + rest
        else:
            phrase = phrase[:at] + reinflected(rest, "VBP" if plural else "VBZ")
    return phrase


def in_the_present(clause: Clause, *, as_done: bool) -> Clause:
    """Return the clause as a plain statement, with no modal verbs."""
    predicate = without_modals(clause.subject + clause.predicate, as_done=as_done)
    return Clause(without_modals(clause.lead), clause.subject, predicate[len(clause.subject) :])


def as_step(clause: Clause) -> Phrase | None:
    """Word `the water is heated` as `heating the water`, if the clause tells of an action."""
    subject, predicate = clause.subject.stripped(), clause.predicate
    if subject.word(-1) == "method" and predicate.starts("VR*G") and verb_of(predicate) in HAVING:
        return predicate[1:]
    is_made = predicate.says(r"(?:is|are) (?:\w+ly )?formed(?! of| from)")
    if not (is_action(predicate) or is_made) or subject.starts("[^,]*G[^,]*,"):
        return None
    if passive := re.match(r"R*V(R*)P(?:CP)?", predicate.tags):
        verbs, rest = predicate[passive.start(1) : passive.end()], predicate[passive.end() :]
        if "V" in re.sub("[WI][^,C]*V", "", rest.tags) or re.search("[C,]R*P", rest.tags):
            return None  # A further verb would be left with no subject.
        for at in (at for at, tag in enumerate(verbs.tags) if tag == "P"):
            verbs = verbs.with_word(at, inflect(verbs.words[at], "VBG"), "G")
        return verbs + subject + rest
    step = reinflected(predicate, "VBG")
    if subject.tags == "O" or subject.word(-1) in ("method", "process"):
        return step
    verb = step.tags.find("G") + 1
    rest = step[verb:].stripped()
    if rest.tags[:1] in ("I", "T", "R", "") and step.tags[verb : verb + 1] != ",":
        return None  # The verb has no object, as in `the water flows to a tank`.
    return step[:verb] + phrase_of(", by", ",I") + subject + phrase_of(",", ",") + rest


def _as_bare_verb(words: Phrase) -> Phrase:
    """After a modal, the tagger may take the verb of `may each heat water` for a noun."""
    words = words.with_word(0, "each", "R") if words.says("each") else words
    at = words.starts("R*")
    return (
        words.with_word(at, words.words[at], "B") if "B" in possible_tags(words.word(at)) else words
    )


def _has_plural_subject(before: Phrase) -> bool:
    """A relative clause's subject is the noun before it. Any other's is at the clause's start."""
    if relative := re.search(r"([NS]),?WR*$", before.tags):
        return relative[1] == "S"
    starts = [at + 1 for at, word in enumerate(before.words) if word in SUBORDINATORS]
    if re.search(r"[VB].*CR*$", before.tags):
        starts = []
    elif starts and re.search("[VM]", before.tags[starts[-1] :]):
        starts.pop()
    return is_plural(before[max(starts, default=0) :])
