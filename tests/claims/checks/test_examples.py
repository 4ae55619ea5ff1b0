"""Each rule's own examples, and the choice of rules."""

import runpy
from dataclasses import replace

import pytest

from claimctl.claims.checks import RULES, Rule, check_patent
from claimctl.claims.claim_set import parse_claim_set
from claimctl.errors import InputError
from tests.fixtures.tools import ROOT


def rules_broken(text, description="", **choices):
    patent = replace(parse_claim_set(text).patent, description=description)
    return {finding.rule for finding in check_patent(patent, **choices)}


@pytest.mark.parametrize("name", Rule)
def test_the_bad_example_breaks_its_rule_alone_and_the_good_one_none(name):
    rule = RULES[name]
    for office in rule.offices:
        choices = {"office": office, "select": [name], "description": rule.description}
        choices["ignore"] = ["european"] if len(rule.offices) > 1 else []
        assert rules_broken(rule.bad, **choices) == {name}
        assert rules_broken(rule.good, **choices) == set()


def test_a_rule_of_the_other_office_does_not_run():
    assert rules_broken(RULES[Rule.MULTIPLE_ON_MULTIPLE].bad, office="EP") == {"two-part-form"}


@pytest.mark.parametrize("ignored", ["self-reference", "references"])
def test_a_rule_is_ignored_by_its_name_or_its_family(ignored):
    assert rules_broken(RULES[Rule.SELF_REFERENCE].bad, ignore=[ignored]) == set()


def test_a_rule_that_is_off_by_default_runs_when_it_or_its_family_is_selected():
    text = RULES[Rule.SELF_CONTRADICTION].bad
    assert rules_broken(text) == set()
    assert rules_broken(text, select=["impossible"]) == {"self-contradiction"}


def test_an_unknown_rule_is_refused_with_the_nearest_name():
    with pytest.raises(InputError, match="did you mean self-reference"):
        rules_broken("1. A kettle.", ignore=["self-refrence"])


def test_the_reference_page_is_made_from_the_rules_as_they_are():
    script = runpy.run_path(str(ROOT / "docs/reference/rules.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"]()
