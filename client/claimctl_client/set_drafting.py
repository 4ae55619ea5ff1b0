"""Drafts a claim set from a description, with our generator or a hosted model, and reviews it."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from threading import Event
from typing import TYPE_CHECKING

from claimctl.claims.checks import RULES, Severity, check_patent
from claimctl.claims.claim_set import parse_claim_set
from claimctl.engine.encoding import CLAIM_END
from claimctl.engine.values import GeneratedClaim, Sampling, TextDelta
from claimctl.errors import InputError
from claimctl.grounding import FeatureMap, map_features
from claimctl_client.backends.interface import Backend
from claimctl_client.hosted_drafting import draft_with

if TYPE_CHECKING:
    from claimctl_client.endpoint import HostedModel


@dataclass(frozen=True)
class DraftedSet:
    claim: GeneratedClaim
    feature_map: FeatureMap
    """It is empty if nothing was said of the invention."""
    warnings: tuple[str, ...]
    """These are the checker's warnings about the claims."""
    remarks: tuple[str, ...]
    """These say what the description did not suffice for."""

    @property
    def text(self) -> str:
        return self.claim.text

    @property
    def ideas(self) -> tuple[int, ...]:
        return self.claim.ideas

    @property
    def notes(self) -> tuple[str, ...]:
        """Return all that the drafter should be told, as sentences."""
        faults = (f"Gave up: {fault}." for fault in self.claim.faults)
        return (*self.remarks, *faults, *(f"Warning: {each}." for each in self.warnings))


def hosted_writer(endpoint: str | None, model: str | None) -> "HostedModel | None":
    """Return the model that `--endpoint` and `--model` name, if they are given."""
    if not endpoint and not model:
        return None
    if not endpoint or not model:
        raise InputError("--endpoint and --model go together: give the server and its model's name")
    from claimctl_client.endpoint import HostedModel  # The `openai` package is slow to load.

    return HostedModel(endpoint, model)


def draft_set(
    writer: "Backend | HostedModel",
    sampling: Sampling,
    *,
    progress: Callable[[str], None] | None = None,
    cancel: Event | None = None,
) -> DraftedSet | None:
    """Return None once `cancel` is set. `progress` is told of each step in a sentence."""
    progress, cancel = progress or (lambda _: None), cancel or Event()
    if isinstance(writer, Backend):
        claim = _streamed(writer, sampling, progress, cancel)
    else:
        claim = draft_with(writer, sampling, progress=progress, cancel=cancel)
    return review(claim, sampling) if claim else None


def review(claim: GeneratedClaim, sampling: Sampling) -> DraftedSet:
    """Map what was written to the description, and find what its drafter should know."""
    disclosure, patent = sampling.disclosure, parse_claim_set(claim.text).patent
    feature_map = map_features(disclosure, claim.text) if disclosure.text else FeatureMap((), ())
    is_checked = sampling.checked or sampling.is_grounded
    findings = check_patent(patent, select=RULES) if is_checked else []
    warnings = (
        f"claim {each.claim}: " * (len(patent.claims) > 1) + each.message
        for each in findings
        if each.severity is Severity.WARNING and not any(each.message in f for f in claim.faults)
    )
    remarks = []
    if len(patent.claims) < sampling.set_size:
        remarks.append(
            f"The set has {len(patent.claims)} of the {sampling.set_size} claims asked for, since "
            "the description has no further feature to claim. Describe more, or ask for ideas."
        )
    if sampling.is_grounded and not feature_map.features:
        remarks.append(
            "No part or step could be read from the description, which must be in English."
        )
    if disclosure.text and not disclosure.describes:
        remarks.append("A title alone has no features to claim, so the claims are invented.")
    return DraftedSet(claim, feature_map, tuple(dict.fromkeys(warnings)), tuple(remarks))


def _streamed(
    backend: Backend, sampling: Sampling, progress: Callable[[str], None], cancel: Event
) -> GeneratedClaim | None:
    text = ""
    with closing(backend.stream(sampling)) as events:
        for event in events:
            if cancel.is_set():
                break
            if isinstance(event, GeneratedClaim):
                return event
            if isinstance(event, TextDelta):
                text += event.text
                progress(f"Drafted claim {text.count(CLAIM_END) + 1} of {sampling.set_size or 1}.")
    return None
