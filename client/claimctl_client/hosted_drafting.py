"""Has a hosted model draft a claim set, and sends our findings back to it for repairs."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, replace
from threading import Event, Thread
from typing import TYPE_CHECKING

from claimctl.claims.checks import RULES, Severity, check_patent
from claimctl.claims.checks.tree import claim_tree
from claimctl.claims.claim_set import parse_claim_set
from claimctl.claims.model_output import clean_output
from claimctl.claims.patent import Claim, Patent
from claimctl.claims.recognition import CLAIM_LANGUAGE
from claimctl.claims.spans import split_spans
from claimctl.drafting.renumbering import renumber
from claimctl.engine.encoding import CLAIM_END, SPAN_END
from claimctl.engine.generation.backtracking.outline import Outline
from claimctl.engine.models import POLL_SECONDS
from claimctl.engine.values import FinishReason, GeneratedClaim, Sampling
from claimctl.errors import ClaimctlError, InputError
from claimctl.grounding.feature_map import find_holders
from claimctl.grounding.features import Rank, Role
from claimctl.grounding.passages import key_passages
from claimctl.grounding.reading import read_invention
from claimctl.grounding.support import stems, support_of

if TYPE_CHECKING:
    from claimctl_client.endpoint import HostedModel, Reply

MOST_REPAIRS = 2
_PASSAGE_WORDS = 1_500
"""With two repairs, the conversation then fits a context of 8,000 tokens."""
_MOST_FINDINGS = 12
_FORM = """\
Number the claims from 1. Claim 1 is independent: one sentence with a preamble, "comprising:", and \
one element or step to a line. Every further claim cites one earlier claim, and adds one feature \
that its parents lack. Introduce each part with "a" before you call it "the". Write no advantages, \
no examples and no "may". Answer with the claims alone."""
_FAITHFUL = """\
Claim the invention's main features in claim 1. Use the description's own terms, numbers and \
units, and keep each comparison and negation as it is."""
_NO_IDEAS = "Invent nothing: when the features run out, write fewer claims."
_IDEAS = "When the features run out, add dependent claims with ideas of your own."


@dataclass(frozen=True)
class _Answer:
    """One answer of the model, as claims, with what is wrong with it."""

    claims: tuple[Claim, ...]
    ending: FinishReason
    faults: tuple[str, ...]
    doubts: tuple[str, ...]
    """These go back for repair too, but the set has not failed if they remain."""
    ideas: tuple[int, ...]
    removed: int = 0
    """This many invented claims were taken out."""

    @property
    def badness(self) -> tuple[bool, int]:
        return not self.claims, 2 * len(self.faults) + len(self.doubts) + self.removed


def draft_with(
    model: "HostedModel",
    sampling: Sampling,
    *,
    index: int = 0,
    progress: Callable[[str], None] = lambda _: None,
    cancel: Event | None = None,
) -> GeneratedClaim | None:
    """Return the best of the model's answers, or None once `cancel` is set."""
    size = sampling.set_size or 1
    given = Outline.of_draft(sampling.prompt, size).finished
    asked = replace(
        sampling,
        prompt=_request(sampling),
        max_tokens=sampling.max_tokens * size,
        seed=None if sampling.seed is None else (sampling.seed + index) % 2**63,
    )
    request = {"role": "user", "content": asked.prompt}
    earlier: list[dict[str, str]] = []
    answers: list[_Answer] = []
    for repair in range(MOST_REPAIRS + 1):
        progress(
            f"Asking for repair {repair} of {MOST_REPAIRS}." if repair else "Asking for a draft."
        )
        if not (reply := _awaited(model, asked, earlier, cancel or Event())):
            return None
        answers.append(answer := _judged(reply, given, sampling))
        if not (findings := (*answer.faults, *answer.doubts)[:_MOST_FINDINGS]):
            break
        earlier = [request, {"role": "assistant", "content": reply.text}]
        listed = "".join(f"- {finding}\n" for finding in findings)
        asked = replace(
            asked, prompt=f"Fix these faults:\n{listed}Answer with all the claims alone."
        )
    best = min(answers, key=lambda each: each.badness)
    if len(best.claims) <= len(given):
        hint = "; raise --max-tokens" * (best.ending is FinishReason.LENGTH)
        raise ClaimctlError(f"{model.model} wrote no claim in {len(answers)} tries{hint}")
    if best.removed:
        progress(f"Removed {best.removed} of the claims, which were not from the description.")
    text = _as_text(best.claims)
    return GeneratedClaim(
        index, text, 0, best.ending, 0.0, bool(best.faults), best.faults, 0, best.ideas
    )


def _request(sampling: Sampling) -> str:
    disclosure, size = sampling.disclosure, sampling.set_size or 1
    if not disclosure.text and not sampling.prompt.strip():
        raise InputError(
            "an endpoint needs something to draft from: give a description or a prompt"
        )
    parts = [f"Draft {size} patent claim{'s' * (size > 1)}. {_FORM}"]
    if sampling.is_grounded:
        parts.append(f"{_FAITHFUL} {_IDEAS if sampling.ideas else _NO_IDEAS}")
    if disclosure.title.strip():
        parts.append(f"Title: {disclosure.title.strip()}")
    if disclosure.describes:
        parts.append(f"Description:\n{key_passages(disclosure, _PASSAGE_WORDS)}")
    if sampling.prompt.strip():
        parts.append(f"Start with these words, unchanged:\n{sampling.prompt}")
    return "\n\n".join(parts)


def _awaited(
    model: "HostedModel", asked: Sampling, earlier: Sequence[dict[str, str]], cancel: Event
) -> "Reply | None":
    """A call cannot be interrupted, so it runs in a thread that a cancellation leaves behind."""
    reply: Future[Reply] = Future()

    def call() -> None:
        try:
            reply.set_result(model.write(asked, earlier))
        except Exception as error:
            reply.set_exception(error)

    if not cancel.is_set():
        Thread(target=call, daemon=True).start()
    while not cancel.is_set():
        if wait([reply], POLL_SECONDS).done:
            return reply.result()
    return None


def _judged(reply: "Reply", given: Sequence[Claim], sampling: Sampling) -> _Answer:
    claims = _claims_in(reply.text, given)[: sampling.set_size or 1]
    if len(claims) <= len(given):
        return _Answer((), reply.finish_reason, ("the answer holds no new claim",), (), ())
    ideas = _invented(claims, len(given), sampling) if sampling.is_grounded else []
    removed = 0 if sampling.ideas else len(ideas)
    if removed:
        claims, ideas = _without(claims, ideas), []
    findings = check_patent(Patent("answer", claims), select=RULES, start=len(given))
    faults, doubts = (
        [f"claim {each.claim}: {each.message}" for each in findings if each.severity is severity]
        for severity in (Severity.ERROR, Severity.WARNING)
    )
    if sampling.is_grounded:
        faults += _unsupported([c for c in claims[len(given) :] if c.number not in ideas], sampling)
        doubts += _left_out(claims, sampling)
    return _Answer(claims, reply.finish_reason, tuple(faults), tuple(doubts), tuple(ideas), removed)


def _unsupported(claims: Sequence[Claim], sampling: Sampling) -> Iterator[str]:
    for claim in claims:
        if lacking := support_of(sampling.disclosure.text).lacks(claim.text):
            words = ", ".join(dict.fromkeys(f"“{each.words}”" for each in lacking))
            yield f"claim {claim.number}: the description does not support {words}"


def _left_out(claims: Sequence[Claim], sampling: Sampling) -> Iterator[str]:
    """A defining feature is always missed, and any other while the set has room for it."""
    invention, has_room = read_invention(sampling.disclosure), len(claims) < sampling.set_size
    for feature, holders in zip(invention.features, find_holders(invention, claims), strict=True):
        is_due = feature.rank is Rank.DEFINING or (has_room and feature.role is not Role.UNCLAIMED)
        if is_due and not holders:
            yield f"no claim has the feature “{feature.text}”"


def _claims_in(text: str, given: Sequence[Claim]) -> tuple[Claim, ...]:
    """The user's own claims stay as they were, whatever the model made of them."""
    written = parse_claim_set(clean_output(text).text).patent.claims
    if not any(CLAIM_LANGUAGE.search(claim.text) for claim in written):
        return ()
    new = [claim for claim in written if claim.number > len(given)]
    claims = parse_claim_set(renumber(_as_text([*given, *new])).text).patent.claims
    return tuple(replace(c, text=SPAN_END.join(split_spans(c.text))) for c in claims)


def _invented(claims: Sequence[Claim], given: int, sampling: Sampling) -> list[int]:
    """Find the claims that hold no feature and rest on new words, and those that cite them."""
    support, invention = support_of(sampling.disclosure.text), read_invention(sampling.disclosure)
    holding = {claim.number for holders in find_holders(invention, claims) for claim in holders}
    invented: list[int] = []
    for node in claim_tree(Patent("answer", tuple(claims)))[max(given, 1) :]:
        text = node.claim.text
        own = set(stems(text)).difference(*(stems(claims[at].text) for at in node.ancestors))
        is_new = node.claim.number not in holding and len(support.lacks(text)) > len(own) / 3
        if is_new or not set(invented).isdisjoint(node.cited):
            invented.append(node.claim.number)
    return invented


def _without(claims: Sequence[Claim], numbers: Sequence[int]) -> tuple[Claim, ...]:
    kept = [claim for claim in claims if claim.number not in numbers]
    return parse_claim_set(renumber(_as_text(kept)).text).patent.claims


def _as_text(claims: Sequence[Claim]) -> str:
    return CLAIM_END.join(f"{claim.number}. {claim.text}" for claim in claims)
