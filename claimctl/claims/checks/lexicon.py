"""The classes of English words that the checks tell apart. Any other word may be a noun."""


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


DEFINITE = word_set("the said")
DETERMINERS = DEFINITE | word_set("a an each every its their any another this these those")
COORDINATORS = word_set("and or and/or nor")
RANKS = (
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
)
ORDINALS = frozenset(RANKS)
RANGE_WORDS = word_set("to through")
NUMERALS = word_set("one two three four five six seven eight nine ten eleven twelve")

PREPOSITIONS = word_set("""
    about above across after against along alongside amid among amongst around as at atop before
    behind below beneath beside besides between beyond by despite during except for from in into of
    on onto over per since than through throughout to toward towards under underneath until upon
    versus via with within without
""")
AUXILIARIES = word_set("""
    is are was were be been being has have had having do does did can cannot could may might must
    shall should will would
""")
CLAUSE_OPENERS = word_set("""
    wherein whereby where whereas whereupon when whenever while whilst if unless whether because
    that which who whom whose once so such but though although
""")
_ADVERBS = word_set("""
    not no also then thus hence only both either neither all itself themselves it they them there
    together apart away again already always never still yet even instead alone herein thereby
    therein thereof thereon thereto therefor therefrom therewith therethrough therebetween
    furthermore moreover twice irrespective regardless
    thereafter therealong thereover thereunder therearound thereat therewithin
""")
FUNCTION_WORDS = DETERMINERS | COORDINATORS | PREPOSITIONS | AUXILIARIES | CLAUSE_OPENERS | _ADVERBS

TRANSITIONS = word_set("""
    comprising consisting including containing characterized characterised according configured
    adapted operable based using defining
""")

VERBS = word_set("""
    abut accept accommodate achieve acquire activate actuate add adhere adjoin adjust administer
    align allocate allow alter amplify analyze appear apply arise arrive assign assume attach
    attract authenticate become begin belong bind calculate calibrate carry circulate classify
    coincide collect combine come communicate compare compress comprise compute configure conform
    connect consist constitute contain continue converge convert convey cooperate correlate
    correspond create deactivate decode define deform delete deliver denote depend deploy derive
    describe detect determine deviate differ disengage dispense distribute divide eject emit employ
    enable encapsulate encircle enclose encode encompass engage ensure enter establish evaluate
    exceed execute exert exhibit exist expand expire expose extend facilitate fail follow generate
    get go identify illuminate impart implement improve include incorporate indicate induce inhibit
    initiate inject instruct integrate interact intersect involve irradiate isolate lie maintain
    make manage meet modify modulate move notify obtain occupy occur operate overlie penetrate
    perform permit precede predict prevent produce propagate protect protrude provide receive
    recognize reduce refer reflect regulate relate remain remove render replace represent require
    reside respond restrict retain retract retrieve rotate satisfy send serve specify stabilize
    suppress surround take terminate translate transmit undergo urge utilize validate vary verify
""")
"""These verbs are never nouns."""

NOUN_VERBS = word_set("""
    access act amount bear bend bias block capture cause change charge clamp close contact control
    couple cover cross decrease direct discharge display drive drop equal estimate exchange exit
    extract face fall feature fill filter fit flow force form function guide heat hold house
    increase limit lock match mate measure monitor open output overlap pass pivot point present
    press process project pull push range reach read record release rest result return rise roll run
    seal secure select sense separate set share shift show slide start stop store supply support
    switch taper transfer transition travel trigger turn update use work
""")

COMPLEMENTS = word_set("""
    adjacent opposite proximate near nearest nearer next close closer closest far farther farthest
    further furthest distal proximal remote parallel perpendicular orthogonal transverse normal
    oblique tangent coaxial concentric relative responsive indicative representative equal
    equivalent identical similar different distinct separate independent common specific unique
    external internal inside outside inward outward inwards outwards upward downward upwards
    downwards forward backward rearward forwards backwards upstream downstream up down off out back
    past prior subsequent due present absent free open shut flush ready necessary sufficient
    effective active contiguous integral intermediate complementary greater larger smaller higher
    lower less more longer shorter wider narrower thicker thinner other most least first last later
    earlier directly clockwise counterclockwise like plus minus times multiple several
    made held sent set built kept left shown given taken known drawn driven written read bent found
    chosen seen worn wound bound cut put fed led lost met hit split spread grown hidden broken
    input output offset valid tight straight some
""")
"""These adjectives, adverbs and irregular participles can stand right after a noun."""

NOUNS_IN_DISGUISE = word_set("""
    assembly subassembly supply anomaly family poly ply fly belly jelly butterfly reply ally apply
    multiply comply rely imply
    bed speed seed feed need shed sled reed weed steed led oled red infrared hundred
    ring spring string thing wing sling swing king ceiling sibling housing casing bearing bushing
    tubing building
    table cable turntable timetable variable vegetable crucible mandible
""")
"""These nouns end as adverbs, participles or adjectives do."""

QUANTIFIERS = NUMERALS | word_set("""
    at least more several multiple plural many respective corresponding aforementioned aforesaid
    above foregoing mentioned single individual various
""")
COLLECTIVES = word_set("plurality multiplicity multitude pair set group series array")

FREE_MODIFIERS = QUANTIFIERS | word_set("""
    same other another entire whole overall total full complete remaining resulting resultant given
    particular specific certain desired associated adjacent opposite opposing different current
    actual original initial final last next previous preceding following subsequent new latest
    present further additional relevant appropriate said own nth
""")
"""These pick among things already introduced, and so need no basis themselves."""

STATES = word_set("""
    desired initial final original new actual additional
""")
"""These free modifiers also qualify: `a speed` is no basis for `the desired speed`."""

SELF_EVIDENT = word_set("""
    same other another following foregoing like latter former rest remainder contrary
    above below step act group formula structure proviso provision invention art claim case event
    basis order purpose effect extent way fact form range presence absence vicinity course time
    disclosure
    list balance process improvement hand type kind
    one two three each both all least most
    atmosphere environment ambient air earth ground sun sky horizon world internet cloud public
    day night aggregate
    future past present outside exterior inside interior horizontal vertical left right top bottom
    front rear back term expression letter symbol baseline need ph viscosity osmolality
""")
"""These need no introduction when they stand alone after `the`."""

INHERENT = word_set("""
    surface face side end edge top bottom front back rear center centre middle interior exterior
    inside outside underside periphery perimeter circumference boundary border contour outline
    profile corner apex vertex tip rim axis centerline centreline midpoint centroid plane origin
    cross-section section half remainder rest entirety majority bulk whole part body base wall
    terminus n-terminus c-terminus backbone beginning start head tail peak upstream downstream
    left right
    length width height depth thickness diameter radius size shape geometry dimension area volume
    weight mass density extent span pitch angle slope curvature distance gap spacing interval
    position location orientation direction attitude posture coordinate path trajectory
    number amount quantity count sum total difference product ratio quotient proportion percentage
    fraction average mean median maximum minimum square root inverse reciprocal
    derivative integral variance value magnitude amplitude level degree range rate speed velocity
    frequency wavelength phase period duration time age life lifetime date timing order sequence
    temperature pressure ph voltage current power energy force torque strength stress tension
    color colour content composition structure nature type kind class category name identity state
    status condition mode property characteristic quality accuracy efficiency efficacy capacity
    index coefficient modulus point likelihood risk cost price result outcome effect output input
    function behavior behaviour response use need aid help purpose case event basis form scope
    course vicinity presence absence lack loss gain growth flow motion travel passage transfer
    receipt release onset progress change increase decrease rise fall manufacture control action
    removal arrival delivery recovery failure exposure supply uptake half-life yield dose
    viscosity hardness roughness absorbance logarithm log
    gradient entropy enthalpy lapse expiry momentum inertia wavenumber spectrum norm determinant
    potential prophylaxis repair therapy sign factor principle spread pole
    entry parameter malignancy bandwidth resolution relationship relation
    step act operation stage group formula field view line
""")
"""A thing has these parts and properties by its nature: `the surface of the ball`."""

ABSTRACT_ENDINGS = (
    "tion",
    "sion",
    "ment",
    "ity",
    "ness",
    "ance",
    "ence",
    "ency",
    "sis",
    "ing",
    "ison",
)
CONCRETE = word_set("""
    portion section partition station solution composition formulation suspension emulsion
    element segment compartment instrument filament equipment document ligament pigment cavity
    entity facility harness appliance substance instance reference housing casing bearing opening
    coating winding ring spring string building bushing tubing wing
""")
"""These name things, though they end as the names of acts and qualities do."""

GIVEN = word_set("ambient atmospheric visible surrounding")
"""The world supplies whatever these qualify: `the ambient pressure`."""

REALMS = word_set("industry domain standard law principle theorem constant atom")
"""A qualified one of these needs no introduction: `the time domain`, `the sulfur atom`."""

PRODUCTS = word_set("""
    mixture solution suspension slurry product residue filtrate eluate supernatant precipitate melt
    reaction
""")
"""A step leaves these behind, so a method need not introduce them."""

OFTEN_IMPLIED = PRODUCTS | word_set("""
    atom genome feature variable situation domain industry principle equation method law
    scale test floor road background molecule
""")
"""Drafters seldom introduce these, since a step or the world supplies them."""

ANATOMY = word_set("""
    skin blood bloodstream brain heart liver lung kidney stomach intestine colon spine skull scalp
    neck chest abdomen mouth nose nostril ear throat tongue palate wrist elbow shoulder hip knee
    ankle aorta eye cornea retina thigh torso forearm forehead pelvis femur tibia esophagus trachea
    forebrain uterus pancreas chromosome nasal oral ulnar femoral spinal cranial thoracic abdominal
    gastrointestinal pulmonary striatum hippocampus cerebellum spleen bladder prostate rectum
    duodenum epidermis dermis ovary testes gonad
""")
"""A body has these by nature, and so has whatever they name: `the wrist joint`."""

FACES = word_set("face side surface end edge wall corner")
"""A thing has several of these, so a claim has to introduce the one that it means."""

CONDITIONS = word_set("""
    constant stable steady flat level upright warm cool cold hot dry wet clean low high stationary
    uniform full empty moist sterile visible secure
""")
"""These adjectives say in what state something is kept, and some are nouns too."""

GENERIC_NOUNS = word_set("""
    unit device module portion member means circuit circuitry layer surface element part section
    system assembly mechanism apparatus structure component interface
""")
"""After a participle, these show it to be inside a name: `a data processing unit`."""

SUPERLATIVES = word_set("""
    most least best worst highest lowest largest smallest greatest longest shortest closest nearest
    farthest furthest earliest latest oldest newest widest narrowest thickest thinnest deepest
    strongest weakest fastest slowest brightest darkest fewest biggest heaviest lightest
""")

PARTS = word_set("""
    surface face side end edge top bottom front back rear corner tip rim part body base wall head
    tail section stage group line input output supply control index
""")
"""These inherent things are as often elements in their own right."""

IRREGULAR = {
    "axes": "axis",
    "media": "medium",
    "indices": "index",
    "matrices": "matrix",
    "vertices": "vertex",
    "apices": "apex",
    "criteria": "criterion",
    "teeth": "tooth",
    "feet": "foot",
    "children": "child",
    "people": "person",
    "mice": "mouse",
    "halves": "half",
    "leaves": "leaf",
    "shelves": "shelf",
    "knives": "knife",
    "radii": "radius",
    "nuclei": "nucleus",
    "stimuli": "stimulus",
    "loci": "locus",
    "foci": "focus",
    "fungi": "fungus",
    "termini": "terminus",
    "spectra": "spectrum",
    "bacteria": "bacterium",
    "maxima": "maximum",
    "minima": "minimum",
    "antennae": "antenna",
    "vertebrae": "vertebra",
    "formulae": "formula",
    "analyses": "analysis",
    "diagnoses": "diagnosis",
    "prostheses": "prosthesis",
    "hypotheses": "hypothesis",
    "lenses": "lens",
    "gases": "gas",
    "biases": "bias",
    "buses": "bus",
    "viruses": "virus",
    "statuses": "status",
    "apparatuses": "apparatus",
    "caches": "cache",
}
"""No rule turns these plurals into their singulars."""

IRREGULAR_PARTICIPLES = {
    "sent": "send",
    "built": "build",
    "held": "hold",
    "chosen": "choose",
    "written": "write",
    "driven": "drive",
    "drawn": "draw",
    "bent": "bend",
    "found": "find",
    "bound": "bind",
    "fed": "feed",
    "frozen": "freeze",
    "molten": "melt",
    "grown": "grow",
    "taken": "take",
}

GENERIC_SUBJECTS = word_set("invention improvement combination subject matter")
"""A dependent claim may call any parent by one of these."""
