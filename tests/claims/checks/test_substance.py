"""The narrowing and impossible rules, on many wordings of each fault."""

import pytest

from claimctl.claims.checks import RULES, Family, check_patent
from claimctl.claims.claim_set import parse_claim_set

PUMP = """1. A portable pump comprising:
a rigid housing having a length of 10 to 30 cm;
a motor disposed inside the housing;
a drive shaft coupled to the motor;
a plurality of vanes; and
a controller configured to monitor the motor,
wherein the drive shaft is longer than the motor, and the housing comprises 5 to 20 wt% of glass.
2. The pump of claim 1, """
BREWING = """1. A method of brewing, comprising:
heating a mash at a temperature of 60 to 70 °C;
filtering the mash to obtain a wort; and
adding yeast to the wort, wherein the filtering is performed after the heating.
2. The method of claim 1, """


def found(text):
    findings = check_patent(parse_claim_set(text).patent, select=RULES)
    families = Family.NARROWING, Family.IMPOSSIBLE
    return {finding.rule for finding in findings if RULES[finding.rule].family in families}


FAULTS = {
    "adds-nothing": [
        "wherein the motor is a motor",
        "wherein the pump comprises the motor",
        "further comprising the drive shaft",
        "wherein the motor is located within the housing",
        "wherein the motor is connected to the drive shaft",
        "wherein the motor is shorter than the drive shaft",
        "wherein the controller is present",
        "wherein the pump includes a motor and a controller",
        "wherein the housing is rigid",
        "wherein the housing has a length of 100 to 300 mm",
    ],
    "removes-limitation": [
        "wherein the pump does not comprise the motor",
        "wherein the pump has no motor",
        "wherein the portable pump lacks a controller",
        "wherein the pump is free of any drive shaft",
        "wherein the pump is devoid of the housing",
        "wherein the motor is omitted",
        "wherein the controller is not present",
        "wherein the motor is absent from the pump",
        "wherein the drive shaft does not exist",
        "wherein the motor is replaced by a crank",
        "comprising a crank instead of the motor",
        "without the controller",
        "wherein there is no motor",
        "wherein no motor is provided",
        "wherein the pump operates without the motor",
        "wherein the pump no longer includes the controller",
        "wherein the pump comprises neither the motor nor the controller",
        "wherein the housing contains no glass",
        "characterized in that the pump excludes the motor",
        "wherein the motor is not part of the pump",
        "wherein the pump is motorless",
        "wherein the pump works in the absence of the motor",
        "wherein a crank is used in place of the motor",
        "wherein the pump need not include the motor",
        "wherein the motor is left out",
        "wherein the motor is never used",
    ],
    "contradicts-parent": [
        "wherein the drive shaft is not coupled to the motor",
        "wherein the motor is disconnected from the drive shaft",
        "wherein the motor is located outside the rigid housing",
        "wherein the motor is outside the housing",
        "wherein the housing is flexible",
        "wherein the housing is not rigid",
        "wherein the housing is non-rigid",
        "wherein the controller does not monitor the motor",
        "wherein the controller never monitors the motor",
        "wherein the pump has only one vane",
    ],
    "range-outside-parent": [
        "wherein the length of the housing is 0.5 m",
        "wherein the length is between 5 and 20 cm",
        "wherein the housing is 20 inches long",
        "wherein the housing has a length of at least 400 mm",
        "wherein the housing comprises 25% by weight of glass",
        "wherein the glass is present in an amount of 1 to 10 wt.%",
    ],
    "reversed-range": [
        "wherein the motor weighs between 9 kg and 2 kg",
        "wherein the motor has a width of from 2 cm to 5 mm",
        "wherein the motor has a width greater than 10 mm and less than 5 mm",
        "wherein a speed of the motor is 10⁴ to 10³ rpm",
        "wherein a width of the motor is 50 mm or more and 20 mm or less",
    ],
    "over-100-percent": [
        "wherein the motor comprises 150% copper by weight",
        "wherein the motor makes up 120 percent of the total weight of the pump",
        "wherein the motor contains 60 wt% of iron and 70 wt% of copper",
        "wherein the motor has an efficiency of more than 100%",
        "wherein the drive shaft is made of 140 wt% steel",
    ],
    "impossible-value": [
        "wherein the motor has a mass of -3 kg",
        "wherein the drive shaft is −5 mm long",
        "wherein the diameter of the drive shaft is less than zero",
        "wherein the motor weighs minus two kilograms",
        "wherein the motor runs at -300 °C",
        "wherein the motor is kept below absolute zero",
        "wherein the drive shaft has a negative length",
        "wherein the number of vanes is -2",
        "wherein the drive shaft has a diameter of 0 mm",
    ],
    "self-relation": [
        "wherein the motor is coupled to the motor",
        "wherein the motor is larger than itself",
        "wherein the motor is formed from itself",
        "wherein the housing is disposed inside the housing",
        "wherein the controller controls the controller",
        "wherein the motor comprises the motor",
        "wherein a width of the motor is greater than the width of the motor",
        "wherein the motor has a width greater than its own width",
        "wherein the motor is spaced apart from said motor",
        "the motor being mounted on the motor",
        "wherein the motor is positioned between the motor and the housing",
    ],
    "circular-relation": [
        "wherein the housing is inside the motor",
        "wherein the motor encloses the housing",
        "wherein the motor is longer than the drive shaft",
        "wherein the motor comprises the pump",
        "wherein the controller is above the motor and the motor is above the controller",
        "wherein the controller is heavier than the motor, which is heavier than the controller",
        "wherein the controller is both wider than the motor and narrower than the motor",
        "wherein the controller is larger and smaller than the motor",
        "wherein the housing is within the controller and the controller is within the motor",
        "wherein the motor drives the controller, and the controller drives the motor",
    ],
    "self-contradiction": [
        "wherein the drive shaft is both hollow and solid",
        "wherein the motor is sealed and the motor is not sealed",
        "wherein the controller touches the housing and does not touch the housing",
        "wherein the motor has a fan and has no fan",
    ],
}


@pytest.mark.parametrize(
    ("rule", "limitation"), [(rule, each) for rule, wordings in FAULTS.items() for each in wordings]
)
def test_a_fault_is_found_in_any_wording(rule, limitation):
    assert found(f"{PUMP}{limitation}.") == {rule}


@pytest.mark.parametrize(
    ("rule", "limitation"),
    [
        ("removes-limitation", "wherein the method does not include filtering the mash"),
        ("removes-limitation", "wherein the step of heating is omitted"),
        ("removes-limitation", "wherein the filtering step is skipped"),
        ("removes-limitation", "wherein the method is performed without heating"),
        ("removes-limitation", "wherein no wort is present"),
        ("contradicts-parent", "wherein the mash is not heated"),
        ("circular-relation", "wherein the filtering occurs before the heating"),
        ("range-outside-parent", "wherein the temperature is 200 °F"),
        ("adds-nothing", "comprising filtering the mash"),
    ],
)
def test_the_steps_of_a_method_are_read(rule, limitation):
    assert found(f"{BREWING}{limitation}.") == {rule}


@pytest.mark.parametrize(
    "text",
    [
        PUMP + "wherein the motor is a brushless motor.",
        PUMP + "further comprising a second motor.",
        PUMP + "wherein the pump comprises three vanes.",
        PUMP + "wherein the drive shaft is not directly coupled to the motor.",
        PUMP + "wherein the drive shaft is disconnected from the motor when the motor stalls.",
        PUMP + "wherein the controller has no housing.",
        PUMP + "wherein the housing is folded back on itself.",
        PUMP + "wherein there is no seal arranged between the motor and the housing.",
        PUMP + "wherein the number of vanes equals the number of poles minus one.",
        PUMP + "wherein the controller takes data from the motor via the motor.",
        PUMP
        + "wherein a lamp marks the periods in which the drive shaft is not coupled to the motor.",
        PUMP + "wherein the controller tells a state where the motor is on from a state where the "
        "motor is not on.",
        PUMP
        + "wherein the controller further draws power, supplied by the controller, for a lamp.",
        "1. A method comprising sending a signal to a receiver with a delay.\n"
        "2. The method of claim 1, further comprising sending a tone to the receiver without the "
        "delay.",
        "1. A method comprising splitting a frame that exceeds the limit.\n"
        "2. The method of claim 1, further comprising sending a frame that does not "
        "exceed the limit.",
        "1. A gel comprising less than 1% of soap.\n2. The gel of claim 1, comprising no soap.",
        "1. A gel having a content of soap of less than 1% by mass.\n"
        "2. The gel of claim 1, comprising no soap.",
        "1. A gel, wherein the amount of soap is at most 5 ppm.\n"
        "2. The gel of claim 1, wherein the gel contains no soap.",
        "1. A pot with a pin 2.\n2. The pot of claim 1, further comprising a pin 3.",
        PUMP + "wherein the housing is 150 mm long.",
        PUMP + "wherein the length is at least 20 cm.",
        PUMP + "wherein the drive shaft has a length of 50 cm.",
        PUMP + "wherein each vane is adjacent to another vane.",
        PUMP + "wherein an end of the drive shaft is wider than an end of the drive shaft.",
        PUMP + "wherein the housing has an elongation at break of 300%.",
        PUMP + "wherein the motor runs at -40 °C to 85 °C.",
        PUMP + "wherein the controller has an offset of -2 mm.",
        PUMP + "wherein the motor is above or below the controller.",
        PUMP + "wherein the controller is coupled to the housing and the housing to a base.",
        PUMP + "wherein the housing has a gear ratio of 10:1 to 2:1.",
        PUMP + "wherein the motor leaks 10⁻⁴ to 10⁻² g.",
        BREWING + "further comprising cooling the wort from 90 °C to 20 °C.",
        BREWING + "further comprising boiling the wort at a temperature of 100 °C.",
        BREWING + "further comprising not heating, by a coil, any wort.",
        BREWING + "wherein the temperature is 150 °F.",
        BREWING + "wherein the method does not include heating the yeast.",
        "1. A kit comprising a cup or a jug.\n2. The kit of claim 1, comprising the cup.",
        PUMP + "wherein the housing holds a vacuum of at least 10-5 Torr.",
        "1. A gene comprising a part having 95% identity to X and a part having 95% identity to Y.",
        "1. A method comprising treating patients with a drug.\n"
        "2. The method of claim 1, further comprising counting those patients that lack the drug.",
        "1. A gel with a wall of a width inferior to 9 mm.\n"
        "2. The gel of claim 1, wherein the width is inferior to 5 mm.",
        "1. A gel with a phenol compound.\n"
        "2. The gel of claim 1, wherein the phenol compound is phenol.",
        PUMP + "wherein the controller takes its power from a cell instead of the motor.",
        PUMP + "wherein, with no motor running, the vanes are at rest.",
        PUMP + "wherein a sum of a gap and the motor is longer than the drive shaft.",
        PUMP + "wherein the drive shaft is coupled to the shaft.",
        "1. A gel with a cap and a rim, wherein the cap is greater than or equal to the rim.\n"
        "2. The gel of claim 1, wherein the cap is greater than the rim.",
        PUMP + "wherein the drive shaft is secured to the motor.",
        PUMP + "wherein the housing has a shape of a hexagon.",
        PUMP + "wherein the motor comprises 10% by weight of the pump.",
        PUMP + "wherein the motor is replaceable by a user.",
        PUMP + "wherein the controller detects that the motor is absent.",
        PUMP + "wherein the controller is configured to store fault codes in the controller.",
        PUMP + "wherein a volume of the housing is within plus or minus 5 percent of a litre.",
        PUMP + "wherein the vanes are angled at 90° to one another.",
        PUMP + "wherein the controller listens from 500 MHz to 20 Ghz.",
        PUMP + "wherein the controller stores a weight of zero point values.",
        BREWING + "wherein the wort is cooled between 80 °C and 20 °C.",
        BREWING + "wherein the temperature is 5 to 10 °C higher than that of the yeast.",
        "1. A kit comprising a cup and an optional jug.\n"
        "2. The kit of claim 1, wherein the jug is present in the kit.",
        "1. A box with a lid and a base, wherein the lid is substantially parallel to the base.\n"
        "2. The box of claim 1, wherein the lid is parallel to the base.",
        "1. A compound with a linker X4.\n2. The compound of claim 1, wherein X4 is absent.",
        "1. A kit comprising a cup or a jug.\n2. The kit of claim 1, wherein the cup is absent.",
        "1. An alloy consisting essentially of tin.\n2. The alloy of claim 1, also having zinc.",
    ],
)
def test_a_sound_limitation_is_left_alone(text):
    assert found(text) == set()
