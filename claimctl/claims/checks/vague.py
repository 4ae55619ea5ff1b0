"""The wordings that leave a claim's scope open. The rules and the quality score share them."""

import re

EXEMPLARY = (
    r"such as(?! to\b)|for (?:example|instance)|e\.g|etc|(?:and|or) the like|and so (?:on|forth)|"
    r"(?:but )?not limited to|(?:more |most )?preferably|ideally|typically|advantageously|"
    r"in particular(?! (?:[a-z]+s)\b)|especially|generally speaking|possibly|perhaps|"
    r"(?:as|if|when|where) (?:desired|appropriate)|"
    r"in (?:some|one|an|another|certain) embodiments?"
)
"""Examples and preferences, which may or may not limit the claim (MPEP 2173.05(d))."""

SUBJECTIVE = (
    r"eas(?:y|ily)|convenient(?:ly)?|user-friendly|desirabl[ey]|very|novel(?! view)|"
    r"innovative|aesthetically pleasing"
)
"""Terms that only a person's opinion can measure (MPEP 2173.05(b) IV)."""

_HOPEFUL = (
    r"seamless(?:ly)?|"
    r"preferable|may|might|could|should|various|(?:as|if|when|where) (?:needed|necessary|required)|"
    r"suitabl[ey]|appropriate(?:ly)?|optimal(?:ly)?|efficient(?:ly)?|advantageous|user experience|"
    r"(?:improv|enhanc)(?:e[sd]?|ing)|better|(?:described|disclosed) (?:herein|above)|"
    r"(?:the|this) (?:present )?invention"
)

VAGUE = re.compile(rf"\b(?:{EXEMPLARY}|{SUBJECTIVE}|{_HOPEFUL})\b", re.I)
"""Every wording that limits little. It is wider than what the rules report as a fault."""
