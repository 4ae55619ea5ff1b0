"""Takes out of a sentence what no claim may hold: reference signs, fillers and advantages."""

import re
from collections import Counter

from claimctl.claims.checks import lexicon
from claimctl.claims.checks.meaning.units import UNIT
from claimctl.claims.english.inflection import indefinite_article, inflect, possible_tags
from claimctl.grounding.cues import DOCUMENT, EMBODIMENT, PRAISE, any_of

_SPOKEN = {
    r"\bcan['’]t\b": "cannot",
    r"\bwon['’]t\b": "will not",
    r"n['’]t\b": " not",
    r"['’]s got\b": " has",
    r"\b(it|there|that|here)['’]s\b": r"\1 is",
    r"['’]re\b": " are",
    r"['’]ve\b": " have",
    r"\b(has|have) got\b": r"\1",
    r"\b(?:your|my|our)\b(?! (?:invention|idea))": "the",
}

_SIGN = r"S?\d{1,4}[a-z]?['′″]*"
_REFERENCE_SIGNS = rf"(?<!formula) \({_SIGN}(?:\s*(?:[,;–-]|and|or|to)\s*{_SIGN})*\)"
_BARE_SIGNS = re.compile(
    rf"\b(?P<name>[A-Za-z]{{3,}}\)?) (?P<first>{_SIGN})(?:(?:, | and |, and |-| to ){_SIGN})*+"
    rf"(?![\w%°]|[.,]\d|[\s-]?{UNIT}| or (?:more|less))(?= ?(?P<next>[a-z]*))"
)
_NO_NAMES = lexicon.FUNCTION_WORDS | {"least", "most", "approximately", "formula", "claim", "fig"}
_REMARK = any_of(
    r"e\.g; i\.e; for example; such as; see; not shown; herein\w*; also; FIG; prefer\w*; like"
)
_REMARK_IN_BRACKETS = rf" \({_REMARK}\b(?:[^()]|\([^()]*\))*\)"
_IN_ONE_EMBODIMENT = (
    r"(?:, )?\b(?:in|according to|in accordance with) (?:[\w-]+ ){1,5}?"
    rf"(?:{EMBODIMENT}|(?<=some )(?:cases|instances))(?: described| disclosed)?(?: herein)?\b"
    rf"(?: of {DOCUMENT}| of [^,]{{1,60}}(?=,)|(?! of)),?"
)
_OF_THE_INVENTION = rf"(?:, )?\b(?:according to|in accordance with|of) {DOCUMENT}\b,?"
_LINK = any_of(r"""
    furthermore; moreover; additionally; in addition(?! to); also; then; next(?! to); finally; and;
    (?:\w+ly|further|first|second|third|now|here|herein|overall)(?=,); first(?= (?:the|an?|we|I) );
    (?:more )?specifically; in particular; for example; for instance; subsequently; thereafter; but;
    afterwards?; after that; so(?! that); in use; in operation; in general; besides; meanwhile;
    plus; optionally; alternatively; if (?:desired|needed|the user wants);
    to (?:solve|achieve|address|this end)\b[^,]*
""")
_FILLER = any_of(r"""
    (?<!, )preferably; ideally; advantageously; typically; usually; simply; really; basically;
    just(?! (?:under|below|above|over|before|after|as|one)\b);
    maybe; perhaps; herein; (?<=\ba )(?:novel|simple|little|tiny|cheap)(?! (?:or|more|less|of)\b);
    (?<=he )(?:disclosed|proposed|inventive); (?<=an )(?:improved|exemplary|example);
    (?:also|further|additionally|generally|mainly|optionally)(?= (?:may|can|incl|compr|ha[sv]));
    (?<= is |are |may |can |uld )(?:also|further|then); then(?= \w+s ); (?<=, )then(?! \w+ing\b)
""")
_AND_SO_ON = any_of(r"""
    etc\.?; and so on; (?:and|or) the likes?; among other things,?; or something; too$; as well$;
    but (?:is|are) not limited to,; for example$
""")
_CONSEQUENCE = any_of(rf"""
    (?:and )?(?<!be )(?<!is )(?<!are )(?:thereby|thus|hence|therefore|whereby|as a result); because;
    (?<=, )which (?:means|makes|helps|saves|lets|allows|avoids);
    so (?:that )?(?:the user|people|nobody|no|there|we|I); to(?= {PRAISE}\b);
    (?:so that|so as to|such that|in order to|which)(?=[^;,]*\b{PRAISE}\b)
""")
_EDITS = {
    _REFERENCE_SIGNS: "",
    _REMARK_IN_BRACKETS: "",
    _IN_ONE_EMBODIMENT: " ",
    _OF_THE_INVENTION: " ",
    rf"^\s*(?:{_LINK},? )+": "",
    rf"\b{_FILLER}\b": "",
    rf",? {_AND_SO_ON}(?!\w)": "",
    r"\s+": " ",
    r",? characteri[sz]ed in that\b|(?<=[,;]) (?:and )?where(?= (?:the|each|an?) )": ", wherein",
    rf",? {_CONSEQUENCE}\b[^;]*?(?=$|, (?:and )?wherein\b)": "",
    r"\bsaid\b": "the",
    r"\bso (?=(?:the|an?|it|they|when|if) )": "such that ",
    r" (?=[,;:] )|(?<=[,;:]) ?,|(?<=\() ": "",
}
"""These are made in order. None of them changes the sense of the words that stay."""


def in_written_english(text: str) -> str:
    """Spell out contractions, and say `the user` for `you`."""
    for pattern, replacement in _SPOKEN.items():
        text = re.sub(pattern, replacement, text, flags=re.I)
    return re.sub(r"\b[Yy]ou\b(?: (\w+))?", _the_user, text)


def without_bare_signs(description: str) -> str:
    """Take out the `12` of `the lid 12`, if there are drawings and the pair occurs again."""
    if not re.search(r"\bfig(?:ure)?s?\.? ?\d", description, re.I):
        return description
    seen = Counter(found.group("name", "first") for found in _BARE_SIGNS.finditer(description))

    def name_alone(found: re.Match[str]) -> str:
        name, following = found["name"].lower(), found["next"]
        before, after = possible_tags(name), possible_tags(following)
        is_a_name = name not in _NO_NAMES and before != "V"
        # In `type 2 diabetes` and `stores 16 bits`, the number belongs to the noun after it.
        is_a_noun = following not in _NO_NAMES and after in ("N", "S", "NS", "?")
        counts = following and (is_a_noun or ("V" in before and "S" in after))
        is_a_sign = is_a_name and not counts and seen[found.group("name", "first")] > 1
        return found["name"] if is_a_sign else found[0]

    return _BARE_SIGNS.sub(name_alone, description)


def clean(sentence: str) -> str:
    """Return the sentence as it could stand inside a claim, with no capital and no full stop."""
    text = in_written_english(" ".join(sentence.split()).rstrip(".!;, "))
    for pattern, replacement in _EDITS.items():
        text = re.sub(pattern, replacement, text, flags=re.I)
    text = re.sub(r"^(?:A|[A-Z][a-z-]+)(?![\w-])", lambda word: word[0].lower(), text.strip(" ,;"))
    # Taking out an adjective can leave `an lid`.
    return re.sub(r"\ban? (?=([a-z]{3}))", lambda found: f"{indefinite_article(found[1])} ", text)


def _the_user(found: re.Match[str]) -> str:
    word, before = found[1] or "", found.string[max(found.start() - 30, 0) : found.start()]
    is_object = re.search(r"\b(?:to|for|\w+[^s]s) $", before)
    is_verb = word == "are" or ("B" in possible_tags(word) and word not in ("can", "may", "will"))
    return f"the user {inflect(word, 'VBZ') if is_verb and not is_object else word}".strip()
