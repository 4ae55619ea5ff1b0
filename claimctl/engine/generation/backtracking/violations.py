"""The rules that a claim must keep at the end of each span. No model runs here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from claimctl.claims.checks import RULES, Finding, Rule, Severity, check_patent, lexicon
from claimctl.claims.checks.preambles import subject_of
from claimctl.claims.checks.tree import claim_tree
from claimctl.claims.checks.words import read_words, root
from claimctl.claims.claim_set import parse_claim_set
from claimctl.claims.patent import Claim, Patent
from claimctl.claims.recognition import OPENER
from claimctl.claims.references import find_references
from claimctl.claims.repetition import DOUBLED, alike, gist, stutters
from claimctl.engine.encoding import CLAIM_END, SPAN_END, without_number
from claimctl.engine.values import FinishReason, PairScore, Sampling

_OF_A_WHOLE_CLAIM = (Rule.NO_FULL_STOP, Rule.DUPLICATE_CLAIM, Rule.ADDS_NOTHING)
_OF_THE_PROMPT = (Rule.NUMBERING_GAP, Rule.NUMBERING_REPEAT, Rule.NUMBERING_ORDER)
_NEVER_MEANT = (Rule.SEVERAL_SENTENCES,)
"""These are only warnings for a person, who may have had a reason. The generator has none."""
_IRRELEVANT = 0.2
"""A span scored below this is drawn again. At 0.5, one in seven of real spans would be."""
_SAYS_NOTHING = lexicon.TRANSITIONS | {"comprise", "comprises", "include", "includes", "further"}


@dataclass(frozen=True)
class Violation:
    message: str
    start: int
    """The text went wrong at this offset in the claim."""
    hard: bool = True
    """A hard violation is retried until the budget is spent, and a soft one only a few times."""


@dataclass(frozen=True)
class Attempt:
    """A claim as far as it has been written, which is to the end of a span."""

    earlier: tuple[Claim, ...]
    claim: Claim
    given: int
    """This many of its characters were not drawn, and so cannot be drawn again."""
    ending: FinishReason | None

    @property
    def patent(self) -> Patent:
        return Patent("attempt", (*self.earlier, self.claim))

    @property
    def spans(self) -> list[str]:
        return self.claim.text.split(SPAN_END)

    @property
    def span_start(self) -> int:
        return self.claim.text.rfind(SPAN_END) + 1

    @property
    def latest_pair(self) -> tuple[str, str] | None:
        *before, latest = (" ".join(span.split()) for span in self.spans)
        is_drawn = len(self.claim.text) > self.given
        return (before[-1], latest) if before and before[-1] and latest and is_drawn else None

    @property
    def is_whole(self) -> bool:
        return self.ending in (FinishReason.STOP, FinishReason.LENGTH)


def find_violations(attempt: Attempt, sampling: Sampling) -> list[Violation]:
    found = list(_as_one_whole_claim(attempt))
    if not attempt.given and not attempt.earlier and not _has_a_preamble(attempt):
        found.append(Violation("it does not start by naming its subject", 0))
    if sampling.set_size:
        found += _as_part_of_a_set(attempt)
    if sampling.checked:
        found += [*_by_the_checker(attempt), *_as_repetitive(attempt)]
    return found


def find_faults(attempt: Attempt) -> list[Violation]:
    """Return what is surely wrong with a claim that cannot be drawn again."""
    return [
        each for each in (*_as_one_whole_claim(attempt), *_by_the_checker(attempt)) if each.hard
    ]


def findings_from(
    patent: Patent, offset: int, *, is_whole: bool, interrupt: Callable[[], object] | None = None
) -> Iterator[Finding]:
    """Yield the findings that the last claim owes to its text from `offset` on."""
    last = len(patent.claims) - 1
    for finding in check_patent(patent, select=RULES, start=last, interrupt=interrupt):
        is_new = finding.end > offset and finding.rule not in _OF_THE_PROMPT
        if is_whole if finding.rule in _OF_A_WHOLE_CLAIM else is_new:
            yield finding


def by_the_scorer(attempt: Attempt, score: PairScore) -> Iterator[Violation]:
    """Judge the latest span by `score`, which is the scorer's answer for `attempt.latest_pair`."""
    if score.probability < _IRRELEVANT:
        yield Violation("it strays from the span before", attempt.span_start, hard=False)


def _as_one_whole_claim(attempt: Attempt) -> Iterator[Violation]:
    text = attempt.claim.text
    if attempt.span_start >= attempt.given and _opens_another_claim(attempt):
        yield Violation("it runs on into another claim", attempt.span_start)
    if attempt.ending is FinishReason.LENGTH and not text.endswith("."):
        # Drawn again from near its end, it would only run into the limit again.
        yield Violation("it is cut off by the token limit", len(text) // 2)
    elif attempt.is_whole and not text.strip():
        yield Violation("it is empty", 0)


def _as_part_of_a_set(attempt: Attempt) -> Iterator[Violation]:
    """A set keeps its numbering and its references, and each dependent claim adds something."""
    claim = attempt.claim
    references = find_references(claim.text, claim.number)
    for place, reference in enumerate(references):
        is_the_parent = place == 0 and 0 < min(reference.numbers, default=0) < claim.number
        if reference.end > attempt.given and not (is_the_parent and len(reference.numbers) == 1):
            yield Violation("it cites a claim that it should not", reference.start)
    if not attempt.is_whole or not claim.text.strip():
        return
    followed = f"{claim.number}. {claim.text}{CLAIM_END}{claim.number + 1}. The end of claim 1."
    if [read.text for read in parse_claim_set(followed).patent.claims[:-1]] != [claim.text.strip()]:
        yield Violation("it does not read as one numbered claim", 0)
    if attempt.earlier and not references:
        yield Violation("it cites no earlier claim", 0)
    elif attempt.earlier and not _adds_something(attempt):
        yield Violation("it adds nothing to the earlier claims", 0)


def _by_the_checker(attempt: Attempt) -> Iterator[Violation]:
    for finding in findings_from(attempt.patent, attempt.given, is_whole=attempt.is_whole):
        if finding.severity is Severity.ERROR or finding.rule in _NEVER_MEANT:
            yield Violation(finding.message, finding.start)
        elif finding.severity is Severity.WARNING and finding.start >= attempt.span_start:
            yield Violation(finding.message, finding.start, hard=False)


def _as_repetitive(attempt: Attempt) -> Iterator[Violation]:
    *before, latest = map(gist, attempt.spans)
    if latest in before or stutters(latest):
        yield Violation("it repeats itself", attempt.span_start, hard=False)
    elif doubled := DOUBLED.search(attempt.claim.text, max(attempt.span_start, attempt.given)):
        yield Violation("it says some words twice", doubled.start(), hard=False)


def _has_a_preamble(attempt: Attempt) -> bool:
    """Whether dependent claims could name the claim's subject. An empty claim is another fault."""
    text = attempt.claim.text
    return not text.strip() or bool(OPENER.match(text) and subject_of(text))


def _opens_another_claim(attempt: Attempt) -> bool:
    """Whether the latest span has a number, or `check` would read it as an unnumbered claim."""
    latest = attempt.spans[-1]
    further = parse_claim_set(attempt.claim.text).patent.claims[1:]
    return without_number(latest) != latest or any(c.text == latest.strip() for c in further)


def _adds_something(attempt: Attempt) -> bool:
    """Whether the claim has a word that it does not inherit, and repeats no earlier claim."""
    inherited = claim_tree(attempt.patent)[-1].ancestors
    known = {word for place in inherited for word in _roots(attempt.earlier[place].text)}
    body = _body(attempt.claim)
    repeats = any(alike(gist(body), gist(_body(other))) for other in attempt.earlier)
    return bool(_roots(body) - known) and not repeats


def _body(claim: Claim) -> str:
    """Return the part of the claim that follows `The kettle of claim 1`."""
    references = find_references(claim.text, claim.number)
    return claim.text[references[0].end :] if references else claim.text


def _roots(text: str) -> set[str]:
    words = (word for word in read_words(text) if word.content and word.text not in _SAYS_NOTHING)
    return {root(part) for word in words for part in word.parts}
