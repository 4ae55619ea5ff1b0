"""Pre-training the source embeddings: from sentences and their trees to a stored content stream."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any

import torch

from claimctl.errors import InputError
from claimctl.storage.locks import locks_out
from claimctl.storage.manifest import Format
from claimctl.translation.choices import Objective
from claimctl.translation.vocabulary import SOURCE, Vocabulary
from claimctl_training.translation.models.weights import WEIGHTS_FILE, save_weights
from claimctl_training.translation.models.xlnet import ContentStream, LanguageModel, OrderedPassage
from claimctl_training.translation.pretraining.orders import ParsedSentence, token_order
from claimctl_training.translation.pretraining.rounds import train_in_rounds
from claimctl_training.translation.settings import Settings
from claimctl_training.translation.text.batches import batches
from claimctl_training.translation.text.parallel import read_sentences
from claimctl_training.translation.text.source_text import SourceFiles, SourceText
from claimctl_training.translation.text.trees import Tree
from claimctl_training.translation.upgrades import upgrade_run
from claimctl_training.translation.work_folder import TrainingJob, WorkFolder, latest_record

PRETRAINED = Format(
    "pre-trained embedding model",
    3,
    "embeddings.json",
    (SOURCE.filename, WEIGHTS_FILE),
    upgrade_run,
)

_PASSAGE_FRAGMENTS = 8  # A step holds whole passages; memory starts afresh with each.
_CLOSING_SECONDS = 2.0
_MOST_DEV_DOCUMENTS = 500
_HELD_OUT_SHARE = 0.05


@locks_out
def pretrain(
    text: Path,
    files: SourceFiles,
    out: Path,
    settings: Settings,
    job: TrainingJob,
    dev: Sequence[str] = (),
) -> Any:
    """Pre-train on `text`, and return the record that is stored with the model."""
    if settings.objective is Objective.NONE:
        raise InputError("the objective none has nothing to pre-train")
    settings = settings.with_defaults_of(latest_record(out, PRETRAINED, job))
    source = SourceText(read_sentences(text), files, settings, dev)
    inputs = {"text": text, **vars(files)}
    work = WorkFolder(out, PRETRAINED, settings.model_dump(mode="json"), inputs, job)
    if work.finished is None:
        vocabulary = source.vocabulary(work.folder, work.job)
        stream, record = pretrain_in(work, source, vocabulary, settings, share=1.0)
        with work.publish(record) as staged:
            vocabulary.save(staged, SOURCE)
            save_weights(stream, staged / WEIGHTS_FILE)
    return work.finished


def pretrain_in(
    work: WorkFolder,
    source: SourceText,
    vocabulary: Vocabulary,
    settings: Settings,
    share: float,
) -> tuple[ContentStream, dict[str, Any]]:
    """Spend at most `share` of the time that is left, and return the stream and its record."""
    job = work.job
    trees, origin = source.trees() if settings.objective.needs_trees else (None, None)
    if origin:
        job.tell(f"Trees: {origin}")
    if trees and settings.random_trees:
        dealer = Random(settings.seed)
        trees = [tree.shuffled(dealer) for tree in trees]
    sentences = [
        _sentence(vocabulary.locate(line), trees[index] if trees else Tree([0], [0]))
        for index, line in enumerate([*source.sentences, *source.dev])
    ]
    documents = [[sentences[index] for index in document] for document in source.documents]
    dev = [[sentence] for sentence in sentences[len(source.sentences) :]]
    random = Random(0)
    dev = random.sample(dev, min(len(dev), _MOST_DEV_DOCUMENTS))
    if not dev and settings.pretrain_rounds > 1:
        random.shuffle(documents)
        held_out = min(int(_HELD_OUT_SHARE * len(documents)), _MOST_DEV_DOCUMENTS)
        dev, documents = documents[:held_out], documents[held_out:]

    def batched(
        texts: list[list[ParsedSentence]], random: Random
    ) -> Iterator[list[OrderedPassage]]:
        drawn = [p for document in texts for p in passages(document, settings, random)]
        return batches(drawn, lambda passage: len(passage.tokens), settings, random)

    torch.manual_seed(settings.seed)
    model = LanguageModel(settings, len(vocabulary))
    record = train_in_rounds(
        model,
        lambda number: batched(documents, Random(f"{settings.seed}:{number}")),
        list(filter(None, batched(dev, random))),
        work,
        settings,
        seconds=share * (job.seconds_left() - _CLOSING_SECONDS),
    )
    counts = {"sentences": sum(map(len, documents)), "documents": len(documents)}
    return model.stream, {"trees": origin, **counts, "monolingual": source.monolingual, **record}


def passages(
    document: Sequence[ParsedSentence], settings: Settings, random: Random
) -> list[OrderedPassage]:
    """Cut a document into passages, with a freshly drawn order for each sentence in turn."""
    tokens: list[int] = []
    order: list[int] = []
    for sentence in document:
        order += [len(tokens) + at for at in token_order(sentence, settings, random)]
        tokens += sentence.tokens
    ranks = sorted(range(len(order)), key=order.__getitem__)
    size = _PASSAGE_FRAGMENTS * settings.fragment_tokens
    starts = range(0, len(tokens), size)
    return [
        OrderedPassage(tokens[start : start + size], ranks[start : start + size])
        for start in starts
    ]


def _sentence(located: Sequence[tuple[int, int]], tree: Tree) -> ParsedSentence:
    words = [tree.word_at(offset) for offset, _ in located]
    return ParsedSentence([token for _, token in located], words, tree)
