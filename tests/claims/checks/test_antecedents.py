import pytest

from claimctl.claims.checks import Rule, check_patent
from claimctl.claims.claim_set import parse_claim_set


def unsupported(text):
    findings = check_patent(parse_claim_set(text).patent)
    return [(f.claim, f.words, f.severity) for f in findings if f.rule is Rule.ANTECEDENT_BASIS]


@pytest.mark.parametrize(
    "body",
    [
        "a ball, wherein the ball falls",
        "a ball, wherein the ball wobbles freely",
        "balls, wherein the balls wobble",
        "a ball and a cup, wherein the ball and the cup form part of a game",
        "a plurality of balls, each of the plurality of balls being red",
        "one or more balls, the one or more balls being red",
        "at least one ball, said at least one ball being red",
        "a ball of a metal selected from the group consisting of tin and lead",
        "a ball of a metal selected from the group of soft metals",
        "a ball made by the steps of casting and grinding",
        "a ball, wherein the surface of the ball is rough",
        "a wheel, wherein the outer diameter of the wheel exceeds the width thereof",
        "a ball and a cup, the distance between the ball and the cup being fixed",
        "a rubber ball, the ball being red",
        "first and second gears, the second gear driving the first gear",
        "a first gear and a second gear, the first and second gears being meshed",
        "a first and a second gear, the first gear being red",
        "an upper and a lower plate, the upper plate being red",
        "an upper plate and a lower plate, the upper and lower plates being red",
        "a heat sink, the heatsink being black",
        "a light-emitting diode, the light emitting diode being red",
        "a light-emitting diode (LED), the LED being red",
        "a battery (12) and a lens (14a), the battery (12) lighting the lens",
        "one or more batteries and lenses, the battery lighting the lenses",
        "a controlled stream of fluid, the controlled fluid being hot",
        "a sphere, wherein the outer surface of said sphere is rough",
        "a support bearing at least one pin, the support being flat",
        "a resin of a molecular weight Mw, the molecular weight being low",
        "a tool at a working distance hcut from a plate, the working distance being fixed",
        "a compute system on a chip (SOC), the compute SOC being cooled",
        "a bush that further has an outer rim, wherein said bush further comprises an inner "
        "collar, said bush inner collar being red",
        "a clerk taking a request for a service, the service request being urgent",
        "a chip for selecting at least one mode, the selected at least one mode being stored",
        "a fuel cell with a long case of steel, and having an inlet, the fuel cell inlet being red",
        "eight latches, the ith latch driving the i-th latch",
        "a clock, where T is the sampling period",
        "a drug, wherein the Cmax of the drug is low",
        "a pin that slides in the axial direction",
        "a radio, wherein the maximum bandwidth supported by the radio is low",
        "a chip giving an indication of a time, the indicated time being late",
        "a chip for changing a mode, the change being logged",
        "a band filter with a first sub-filter and a second sub-filter, the filter being small",
        "a first tank and a second tank of oil, and a pipe into the tank comprising the oil",
        "parts: a panel of tin; a panel inner filler; a pin in the panel",
        "an ellipse, wherein the major diameter of the ellipse is long",
        "a first gear and a second gear, the first and the second gears being meshed",
        "first to fourth gears, the third gear driving the first through second gears",
        "a first input port, a first output port and a wire to the first input and output ports",
        "a first pin forming part of a hinge, the first pin being red",
        "orders that when run by a chip cause the chip to hum",
        "a circuit to compare signals and to act on the comparison",
        "a coil to draw current, wherein the current drawn is low",
        "a dye having the chemical structure: X",
        "a lever and a spare lever, wherein the lever is red",
        "a left lever and a right lever, each said lever being red",
        "a left lever (3) and a right lever (4), wherein the lever (3) is red",
        "a left lever and a right lever, wherein the lever that is longer is red",
        "a left lever and a right lever, the levers being red",
        "a plurality of levers, each lever having a pin, wherein the lever is red",
        "a plurality of arms, each having a lever, the levers being red",
        "two sensors, one having a sensor face, wherein the sensor faces are flat",
        "a first wire from a plug and a second wire, wherein the wire from the plug is red",
        "a lever and another lever, wherein the other lever is red",
        "a rod with an end, wherein the other end is red",
        "at least one lever, being a plurality of levers, the plurality of levers being red",
        "a pin on a lever and a nut on a lever, wherein the lever is red",
        "a ball made by heating tin, wherein the step of heating is slow",
        "a wooden toy and a tin toy, wherein the toy is red",
        "a circuit to filter a signal and to store the filtered signal",
        "a circuit for determining a speed and acting on the determination",
        "a face of a valve, the valve face being flat",
        "a first link and a status of the first link, the first link status being up",
        "a ball made by casting tin, said casting step being slow",
        "a doll, the doll's arm being bent",
        "two balls, one touching the other and both having the same colour",
        "a dye having the following formula: X",
        "a peptide having the amino acid sequence of SEQ ID NO: 7",
        "a ball, the toy further comprising a cup",
        "a peptide having the amino acid sequence selected from SEQ ID NOs: 1 to 3",
        "a cell of the hybridoma deposited under number 1234",
        "a die that follows the Poisson distribution",
        "a probe for the SARS-CoV-2 virus",
        "a strap for the wrist joint",
        "a pair of lids, wherein the lids of the pair overlap",
        "a vat and a heater for keeping a temperature of the vat constant",
        "a first yeast and a second yeast, and a timer to add the second yeast one week later",
        "a pin, wherein a hole through which the pin passes is round",
        "a converter and a choke, wherein a current of the converter flows through the choke",
        "a patterned sheet, wherein the pattern is red",
        "a filter for purifying water and a tank for the purified water",
        "a timer that (a) waits, and (b) returns to said step (a)",
        "a ﬁlter and a baﬄe, wherein the filter lies on the baffle",
        "an engaged state, a disengaged state and a key for the engaged and the disengaged states",
        "a link rewritten by a server, wherein the link is red",
        "a curbside reel, wherein the curb-side reel is red",
        "a rotor, wherein the rotor axis is upright",
        "a gauge for the ambient pressure, and a heater to give the power needed to boil water",
        "(A) a resin and (B) a dye, wherein the component (A) is red",
        "two blocks, one block touching the other block back-to-back",
        "N pins, wherein the N is even",
        "a resin, wherein the molecular weight (Mw) of the resin is 500",
        "a group R¹ and a point T_{g}, wherein the group R¹ melts above the point T_{g}",
    ],
)
def test_sound_drafting_raises_no_alarm(body):
    assert unsupported(f"A toy comprising {body}.") == []


@pytest.mark.parametrize(
    ("body", "words", "severity"),
    [
        ("a ball, wherein the lever moves the ball", "the lever", "error"),
        ("a ball, wherein the lever wobbles", "the lever", "error"),
        ("a ball on said lever", "said lever", "error"),
        ("a ball on the lever, the lever being red", "the lever", "error"),
        ("a ball on the lever, and a lever", "the lever", "error"),
        ("a ball on the plurality of levers", "the plurality of levers", "error"),
        ("a ball, wherein the surface of the cup is rough", "the cup", "error"),
        ("a first gear and a second pin on the second gear", "the second gear", "error"),
        ("a first gear, the first and second gears", "the first and second gears", "error"),
        ("a gear, the first gear being red", "the first gear", "error"),
        ("a motor and a wire to the motor controller", "the motor controller", "error"),
        ("a data bus and a wire to the data processing unit", "the data processing unit", "error"),
        ("an upper plate; and the lower plate", "the lower plate", "error"),
        ("a plate, a pin on the lid plate, a nut on the lid plate", "the lid plate", "error"),
        ("an upper plate and a lower pin on the lower plate", "the lower plate", "warning"),
        ("a control unit, wherein the control is red", "the control", "warning"),
        ("two gears, the first gear being red", "the first gear", "warning"),
        ("a ball, wherein the temperature is low", "the temperature", "warning"),
        ("a pump, wherein the motor of the pump is red", "the motor", "warning"),
        ("a lever, wherein said aluminum lever is red", "said aluminum lever", "error"),
        ("a lever, wherein the aluminum lever is red", "the aluminum lever", "error"),
        ("a lever, wherein the polished lever is red", "the polished lever", "warning"),
        ("a lever, wherein the nearer lever is red", "the nearer lever", "warning"),
        ("a gel; the final gel being red", "the final gel", "warning"),
        ("a motor with a speed, wherein the desired speed is low", "the desired speed", "warning"),
        ("a sphere, wherein said surface of the sphere is rough", "said surface", "warning"),
        ("a box, wherein the rear face of the box is red", "the rear face", "warning"),
        ("a box with a pin on the side of the box", "the side", "warning"),
        ("a T_{g} sensor, wherein said T_{m} sensor is red", "said T_{m} sensor", "error"),
        ("first to third gears, the fourth gear being red", "the fourth gear", "error"),
        ("a first gear, the first and the second gears", "the first and the second gears", "error"),
    ],
)
def test_a_name_without_basis_is_reported_once(body, words, severity):
    assert unsupported(f"A toy comprising {body}.") == [(1, words, severity)]


@pytest.mark.parametrize(
    ("introduced", "mention", "complaint"),
    [
        ("a first lever and a second lever", "said lever", "“first lever” or “second lever”"),
        ("an upper arm and at least one lower arm", "the arm", "“upper arm” or “lower arm”"),
        ("a red tin cup and a blue tin cup", "the tin cup", "“red tin cup” or “blue tin cup”"),
        ("a plurality of levers", "the lever", "could mean any of the levers"),
        ("first and second levers", "the lever", "could mean any of the levers"),
        ("a first end and a second end", "the end", "“first end” or “second end”"),
        ("two levers", "the lever", "could mean any of the levers"),
        ("a lever", "the levers", "only one lever was introduced"),
        ("a lever", "the plurality of levers", "only one lever was introduced"),
        ("a lever", "the other lever", "only one lever was introduced"),
        ("a lever", "the at least one lever", "only one lever was introduced"),
        ("one or more levers", "the plurality of levers", "there may be only one"),
        ("parts: a lever on a pin; a lever on a nut", "said lever", "since two were introduced"),
        ("first data and second data", "the data", "“first data” or “second data”"),
        ("a red lever", "the tin lever", "“tin” was never introduced"),
    ],
)
def test_a_doubtful_mention_is_told_why(introduced, mention, complaint):
    claims = f"1. A toy with {introduced}.\n2. The toy of claim 1, wherein {mention} can move."
    (finding,) = check_patent(parse_claim_set(claims).patent)
    assert (finding.claim, finding.words, finding.severity) == (2, mention, "warning")
    assert finding.message.endswith(complaint)


@pytest.mark.parametrize(
    ("clause", "words"),
    [
        ("further comprising storing the signal for later", "the signal"),
        ("wherein the step of filtering is slow", "the step"),
    ],
)
def test_a_step_or_its_object_may_be_in_doubt(clause, words):
    first = "1. A method comprising receiving a first signal and a second signal."
    assert unsupported(f"{first}\n2. The method of claim 1, {clause}.") == [(2, words, "warning")]


def test_basis_comes_down_the_chain_of_parents_and_not_from_siblings():
    claims = """
        1. A toy comprising a ball.
        2. The toy of claim 1, further comprising a cup.
        3. The toy of claim 2, wherein the cup holds the ball.
        4. The toy of claim 1, wherein the cup is red.
        5. A game comprising a bat for the ball.
    """
    assert unsupported(claims) == [(4, "the cup", "error"), (5, "the ball", "error")]


def test_a_multiple_dependent_claim_needs_basis_under_each_parent():
    claims = """
        1. A toy comprising a ball.
        2. The toy of claim 1, further comprising a cup.
        3. The toy of claim 1 or 2, wherein the cup holds the ball.
    """
    (finding,) = check_patent(parse_claim_set(claims).patent)
    assert finding.message == "“the cup” has no antecedent basis by way of claim 1"
    assert finding.severity == "warning"


def test_a_bad_reference_sets_off_no_cascade():
    assert unsupported("5. The toy of claim 1, wherein the ball is red.") == []
    claims = "1. A toy comprising a ball.\n2. The toy of claim 9, the ball touching the cup."
    assert unsupported(claims) == [(2, "the cup", "warning")]


def test_a_set_of_things_may_come_back_as_the_set():
    claims = "1. A set of tiles.\n2. The set of claim 1, wherein the tiles are red."
    assert check_patent(parse_claim_set(claims).patent) == []


def test_a_design_claim_is_sound():
    assert unsupported("The ornamental design for a lamp, as shown and described.") == []
