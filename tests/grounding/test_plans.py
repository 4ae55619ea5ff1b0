"""From a description to claims, with no generator: each case takes the plan's first wordings."""

import random

import pytest

from claimctl import Claim, Disclosure, Patent, check_patent, map_features
from claimctl.grounding.plan import Planner
from claimctl.grounding.reading import read_invention
from tests.fixtures.inventions import FEEDER, FEEDER_CLAIM, planned

KETTLE = "A kettle comprising:\na body; and\na lid"


@pytest.mark.parametrize(
    "abstract",
    [
        "A kettle includes a body and a lid.",
        "The present invention relates to a kettle (1) comprising a body (2) and a lid (3a).",
        "Disclosed herein is a kettle, which comprises: a body; and a lid.",
        "A kettle is provided. In one embodiment, the kettle may include a body and a lid.",
        "I have invented a kettle. It has a body and a lid. This makes it easy to clean.",
        "Most kettles leak. My idea is a kettle with a body and a lid.",
        "A kettle has a body and a lid, thereby improving safety. Methods are also disclosed.",
        "The kettle includes:\n- a body\n- a lid",
        "The inventive concept provides a kettle, which kettle comprises a body and a lid.",
        "This disclosure is directed generally to kettles. A kettle includes a body and a lid.",
        "A kettle includes a\nbody and a lid.",
    ],
)
def test_the_talk_around_an_invention_does_not_reach_its_claim(abstract):
    assert planned(abstract, 3) == [f"{KETTLE}."]


@pytest.mark.parametrize(
    ("sentence", "claimed"),
    [
        ("The lid is hinged to the body.", ",\nwherein the lid is hinged to the body."),
        ("The lid faces the handle.", ",\nwherein the lid faces a handle."),
        ("The lid does not touch the water.", ",\nwherein the lid does not touch water."),
        ("The lid won't rust.", ",\nwherein the lid does not rust."),
        ("The body and the lid won't rust.", ",\nwherein the body and the lid do not rust."),
        ("When the lid opens, the body cools.", ",\nwherein, when the lid opens, the body cools."),
        ("The device weighs less than 2 kg.", ",\nwherein the kettle weighs less than 2 kg."),
    ],
)
def test_a_statement_about_a_known_part_becomes_a_clause(sentence, claimed):
    assert planned(f"A kettle includes a body and a lid. {sentence}") == [KETTLE + claimed]


@pytest.mark.parametrize(
    ("sentence", "element"),
    [
        ("A spring pushes the lid.", "a spring configured to push the lid"),
        ("A filter is mounted in the body.", "a filter mounted in the body"),
        ("The spout extends from the body.", "a spout extending from the body"),
        ("In the lid there is a vent.", "a vent in the lid"),
        ("It's got a whistle.", "a whistle"),
    ],
)
def test_a_new_part_becomes_an_element(sentence, element):
    (claim,) = planned(f"A kettle includes a body and a lid. {sentence}")
    assert claim == f"A kettle comprising:\na body;\na lid; and\n{element}."


@pytest.mark.parametrize(
    ("listed", "items"),
    [
        (
            "a pot having a base, a wall, and a rim, and a lid",
            "a pot having a base, a wall, and a rim; and|a lid",
        ),
        (
            "a seal between a pot and a lid and a handle",
            "a seal between a pot and a lid; and|a handle",
        ),
        ("a whistle, a bell, or a light", "a whistle, a bell, or a light"),
        (
            "20-40 wt% of tin, 5 wt% of lead and copper",
            "20-40 wt% of tin;|5 wt% of lead; and|copper",
        ),
        (
            "a pot; a lid, wherein the lid is flat; and a cord",
            "a pot;|a lid, wherein the lid is flat; and|a cord",
        ),
        (
            "a chip configured to: sense steam; and stop heating",
            "a chip configured to:|sense steam; and|stop heating",
        ),
    ],
)
def test_a_list_is_cut_only_between_its_own_items(listed, items):
    (claim,) = planned(f"A kettle includes {listed}.")
    assert claim.split("\n")[1:] == f"{items}.".split("|")


@pytest.mark.parametrize(
    ("abstract", "steps"),
    [
        (
            "A method includes heating water, adding tea, and stirring the tea.",
            "heating water;|adding tea; and|stirring the tea",
        ),
        (
            "A request is received. The request is stored in a queue.",
            "receiving a request; and|storing the request in a queue",
        ),
        (
            "A server may receive a request and send a reply.",
            "receiving, by a server, a request; and|sending a reply",
        ),
        (
            "The method includes the following. Open a valve, and fill a tank.",
            "opening a valve; and|filling a tank",
        ),
    ],
)
def test_actions_become_the_steps_of_a_method(abstract, steps):
    (claim,) = planned(abstract, title="Method for serving")
    assert claim.split("\n") == [
        "A method for serving, the method comprising:",
        *f"{steps}.".split("|"),
    ]


def test_options_and_examples_go_to_dependent_claims_under_the_parent_that_they_need():
    assert planned(FEEDER, 9) == [
        FEEDER_CLAIM,
        "The dog feeder of claim 1, wherein the hopper holds 5 kg of food.",
        "The dog feeder of claim 1, wherein the bowl is made of a metal.",
        "The dog feeder of claim 3, wherein the metal comprises steel.",
    ]


def test_a_users_claim_keeps_its_own_name_and_its_parts_are_not_introduced_again():
    given = ["A pet bowl filler comprising a hopper and an auger."]
    assert planned(FEEDER, 3, given=given) == [
        "The pet bowl filler of claim 1, wherein the auger is driven by a motor.",
        "The pet bowl filler of claim 1, further comprising a bowl sitting on a load cell.",
    ]


def test_a_whole_description_gives_its_summary_to_claim_1_and_its_details_to_the_others():
    filler = "It will be understood that changes are possible. " * 30
    description = f"""BACKGROUND
    A known kettle includes a pot and a whistle.
    SUMMARY
    [0004] A kettle includes a body and a lid.
    DETAILED DESCRIPTION
    [0009] FIG. 1 shows the body 10 and the lid 12. {filler}
    [0010] The lid 12 is screwed onto the body 10. The trolley 40 has a wheel.
    """
    assert planned("", 4, description=description) == [
        f"{KETTLE}.",
        "The kettle of claim 1, wherein the lid is screwed onto the body.",
    ]


@pytest.mark.parametrize("kept", ["stores 16 bits", "treats type 2 diabetes", "weighs 20 g"])
def test_a_number_that_is_no_reference_sign_stays(kept):
    description = f"A pump includes a chip 10. The chip 10 {kept}. FIG. 1 shows how it {kept}."
    assert planned("", description=description)[0].endswith(f"wherein the chip {kept}.")


@pytest.mark.parametrize(
    ("sentences", "claimed"),
    [
        ("A hinge holds the lid. It weighs 400 g.", "wherein the kettle weighs 400 g."),
        ("The lid swings up. It seals the body.", "wherein the lid seals the body."),
        ("The lid vents steam, for example, if the body is hot.", "steam if the body is hot."),
        ("The lid never touches water.", "wherein the lid never touches water."),
        ("The lid shows when the body will boil.", "when the body will boil."),
    ],
)
def test_a_pronoun_a_negation_and_a_tense_keep_their_sense(sentences, claimed):
    assert planned(f"A kettle includes a body and a lid. {sentences}")[0].endswith(claimed)


def test_a_second_invention_is_left_out_and_listed():
    abstract = "A kettle includes a body and a lid. A method includes casting a bell."
    (claim,) = planned(abstract, 3)
    left_out = map_features(Disclosure(abstract=abstract), claim).features[-1]
    assert (left_out.text, left_out.claims) == ("a method includes casting a bell", ())


def test_any_text_gives_a_plan_or_nothing_and_never_a_word_of_its_own():
    pieces = [
        *FEEDER.lower().replace("kg", "").replace(" can ", " ").replace(" g.", "").split(),
        "wherein",
        "such as",
        "may",
        "which",
        "it",
        "or",
        "not",
        *",;:().",
    ]
    chance = random.Random(0)
    for _ in range(150):
        abstract = " ".join(chance.choices(pieces, k=chance.randint(1, 40)))
        claims = "\n".join(f"{n}. {text}" for n, text in enumerate(planned(abstract, 3), start=1))
        unsupported = map_features(Disclosure(abstract=abstract), claims).unsupported
        assert [words for words in unsupported if words.isalpha()] == [], abstract


def test_every_start_of_a_planned_claim_can_be_finished_without_an_error():
    planner = Planner(read_invention(Disclosure(abstract=FEEDER)), ())
    for cut in range(0, len(FEEDER_CLAIM) - 1, 3):
        begun = FEEDER_CLAIM[:cut]
        if plan := planner.plan(begun):
            claim = Claim(1, begun + "".join(choice[0] for choice in plan))
            assert check_patent(Patent("", (claim,))) == [], claim.text
            assert "until the load cell" in claim.text
