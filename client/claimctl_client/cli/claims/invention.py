"""What `generate` and `complete` are told of the invention."""

from pathlib import Path

from claimctl.grounding.disclosure import Disclosure


def read_disclosure(title: str, abstract: str, description: Path | None) -> Disclosure:
    """A file's own title and abstract are used too, unless the options give others."""
    if not description:
        return Disclosure(title, abstract)
    from claimctl.corpus.descriptions import described, read_whole_file
    from claimctl.corpus.tally import Tally
    from claimctl.decoding import shown_name

    file = read_whole_file(description, Tally(), 2, prose=True)
    patent = described(file, shown_name(description))
    return Disclosure(title or patent.title, abstract or patent.abstract, patent.description)
