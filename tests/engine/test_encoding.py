import pytest
from tokenizers import Tokenizer

from claimctl.engine.encoding import ClaimCodec, PairEncoder, format_claim_set, last_claim


def tokenizer_of(folder):
    return Tokenizer.from_file(str(folder / "tokenizer.json"))


@pytest.fixture(scope="module")
def codec(gpt2_base):
    return ClaimCodec(tokenizer_of(gpt2_base), end_of_text=0)


def test_a_claim_set_numbers_every_claim_but_the_first():
    text = format_claim_set([["A pump comprising:", "a seal."], ["The pump of claim 1."]])
    assert text == "A pump comprising:\na seal.\n\n2. The pump of claim 1."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A pump:\na seal.", "A pump:\na seal."),
        ("1. A pump.", "A pump."),
        ("A pump.\n\n2. The pump", "The pump"),
        ("A pump.\n\n2.", ""),
        ("1.5 mm of foil", "1.5 mm of foil"),
    ],
)
def test_the_last_claim_comes_without_its_number(text, expected):
    assert last_claim(text) == expected


@pytest.mark.parametrize("text", ["a 5 µm gap at 40 °C\n\n2. 泵", "a <|endoftext|> b", " a\t b \n"])
def test_text_comes_back_exactly_and_is_never_a_control_token(codec, text):
    assert codec.decode(codec.encode(text)) == text
    assert codec.end_of_text not in codec.encode(text)


def test_a_prompt_that_ends_in_a_blank_line_is_a_prefix_of_its_training_text(codec):
    prompt = codec.encode("A pump.\n\n")
    assert codec.encode("A pump.\n\n2. The")[: len(prompt)] == prompt


@pytest.mark.parametrize(
    ("lengths", "kept", "truncated"),
    [
        ((300, 10), (243, 10), True),
        ((10, 300), (10, 243), True),
        ((300, 300), (126, 127), True),
        ((243, 10), (243, 10), False),
    ],
)
def test_a_long_pair_loses_the_end_of_its_longer_span(bert_base, lengths, kept, truncated):
    tokenizer = tokenizer_of(bert_base)
    pair = PairEncoder(tokenizer, 256).encode("lid " * lengths[0], "gear " * lengths[1])
    assert tuple(pair.tokens.count(tokenizer.token_to_id(w)) for w in ("lid", "gear")) == kept
    assert pair.segments == [0] * (kept[0] + 2) + [1] * (kept[1] + 1)
    assert pair.truncated is truncated


@pytest.mark.parametrize("base", ["bert_base", "roberta_base"])
def test_a_pair_is_laid_out_as_its_tokenizer_would(request, base):
    tokenizer = tokenizer_of(request.getfixturevalue(base))
    spans = ("a shaft;", "a gear on the shaft.")
    ours, theirs = PairEncoder(tokenizer, 256).encode(*spans), tokenizer.encode(*spans)
    assert (ours.tokens, ours.segments) == (theirs.ids, theirs.type_ids)


def test_a_separator_inside_a_span_is_text(bert_base):
    tokenizer = tokenizer_of(bert_base)
    pair = PairEncoder(tokenizer, 256).encode("a [SEP] lid", "a [CLS] gear")
    assert pair.tokens.count(tokenizer.token_to_id("[SEP]")) == 2
    assert pair.tokens.count(tokenizer.token_to_id("[CLS]")) == 1
