"""Gives planned words their antecedent basis, by asking the checker."""

from collections.abc import Sequence

from claimctl.claims.checks import Finding, Rule, Severity, check_patent, lexicon
from claimctl.claims.checks.words import singular
from claimctl.claims.english.inflection import indefinite_article, possible_tags
from claimctl.claims.english.tagging import Phrase, tagged
from claimctl.claims.patent import Claim, Patent
from claimctl.grounding.grammar.syntax import name_in

_MOST_ROUNDS = 3
_FAULTY = (Severity.ERROR, Severity.WARNING)
_UNCOUNTED = lexicon.word_set("""
    data information water air light heat power energy oil fuel steam content noise traffic
    feedback software equipment media metadata moisture dust food waste soil blood tissue ice
    electricity oxygen hydrogen nitrogen radiation audio video text code milk coffee circuitry
""")


def findings_in(earlier: Sequence[Claim], before: str, words: str) -> list[Finding]:
    """Check `words` as the next words of a claim that starts with `before`."""
    number = earlier[-1].number + 1 if earlier else 1
    patent = Patent("plan", (*earlier, Claim(number, f"{before}{words}.")))
    found = check_patent(patent, start=len(earlier))
    return [each for each in found if each.start >= len(before) and each.severity in _FAULTY]


def lacks_basis(finding: Finding) -> bool:
    """An ambiguous name, or one that only gains an adjective, does not need introducing."""
    is_doubtful = "may lack" in finding.message and ": " not in finding.message
    is_lacking = finding.severity is Severity.ERROR or is_doubtful
    return finding.rule is Rule.ANTECEDENT_BASIS and is_lacking


def introduced(earlier: Sequence[Claim], before: str, words: str) -> str:
    """Return the words with `a lid` for each `the lid` that nothing has introduced."""
    for _ in range(_MOST_ROUNDS):  # One fix can bring another finding to light.
        lacking = list(filter(lacks_basis, findings_in(earlier, before, words)))
        if (fixed := _fixed(before, words, lacking)) == words:
            break
        words = fixed
    return words


def _fixed(before: str, words: str, findings: Sequence[Finding]) -> str:
    for finding in reversed(findings):
        start = finding.start - len(before)
        phrase, name = tagged(words[start : start + 200]), words[start + len("the ") :]
        # In `let the lid tilt`, the checker may take the verb for the end of a new name.
        shorter, _, last = finding.words[len("the") :].rpartition(" ")
        ends_in_a_verb = shorter and f"a{shorter} " in before and "B" in possible_tags(last)
        if phrase.says(r"the (?!other|same|above)\S+") and not (
            ends_in_a_verb and finding.severity is Severity.WARNING
        ):
            article = f"{indefinite_article(name)} " if _is_one_thing(phrase, last) else ""
            words = words[:start] + article + name
    return words


def _is_one_thing(phrase: Phrase, noun: str) -> bool:
    """`the lid` and `the set of lids` take `a`. `the two lids` and `the water` take nothing."""
    if phrase.word(1) in lexicon.COLLECTIVES:
        return True
    # The tagger and the checker each take some verbs for plurals, so both must see one.
    is_plural = name_in(phrase).tags.endswith("S") and singular(noun) != noun
    is_counted = is_plural or phrase.says("the (?:at least|one|multiple)") or phrase.starts("DQ")
    return not is_counted and name_in(phrase).word(-1) not in _UNCOUNTED
