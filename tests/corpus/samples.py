"""One invented patent, written out in each format."""

import io
import json
import zipfile

from claimctl.corpus import Tally, read_patents

FIRST = "A kettle comprising:\na body; and\na lid."
SECOND = "The kettle of claim 1, wherein H₂O boils."
CLAIMS = [(1, (), FIRST), (2, (1,), SECOND)]

CLAIMS_XML = """
<claim id="CLM-00001" num="00001"><claim-text>1. A kettle
  comprising:<claim-text>a body; and</claim-text><claim-text>a lid.</claim-text></claim-text>
</claim>
<claim id="CLM-00002" num="00002"><claim-text><b>2</b>. The kettle of <claim-ref
  idref="CLM-00001">claim 1</claim-ref>, wherein H<sub>2</sub>O<?page 3?> boils.</claim-text>
</claim>
"""


def grant(number="09000001", claims=CLAIMS_XML, subset="", date="20160322", cpc="A47J"):
    symbol = f"<section>{cpc[0]}</section><class>{cpc[1:3]}</class><subclass>{cpc[3]}</subclass>"
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE us-patent-grant SYSTEM "us-patent-grant-v45-2014-04-03.dtd" [ {subset} ]>
<us-patent-grant lang="EN"><us-bibliographic-data-grant><publication-reference><document-id>
<doc-number>{number}</doc-number><kind>B2</kind><date>{date}</date>
</document-id></publication-reference>
<classification-ipc><main-classification>F24H  100</main-classification></classification-ipc>
<classifications-cpc><main-cpc><classification-cpc>{symbol}</classification-cpc></main-cpc>
</classifications-cpc><invention-title>Kettle</invention-title></us-bibliographic-data-grant>
<claims>{claims}</claims></us-patent-grant>
"""


PATDOC = """<?xml version="1.0"?><PATDOC DTD="2.5"><SDOBI><B100>
<B110><DNUM><PDAT>09000001</PDAT></DNUM></B110><B130><PDAT>B2</PDAT></B130>
<B140><DATE><PDAT>20160322</PDAT></DATE></B140></B100>
<B500><B510><B511><PDAT>A47J 2721</PDAT></B511>
</B510><B540><STEXT><PDAT>Kettle</PDAT></STEXT></B540></B500></SDOBI><SDOCL><CL>
<CLM ID="CLM-00001"><PARA><PTEXT><PDAT>1. A kettle comprising:</PDAT></PTEXT></PARA>
<CLMSTEP><PTEXT><PDAT>a body; and </PDAT></PTEXT></CLMSTEP>
<CLMSTEP><PDAT>a lid.</PDAT></CLMSTEP></CLM>
<CLM ID="CLM-00002"><PARA><PDAT>2. The kettle of </PDAT><CLREF ID="CLM-00001"><PDAT>claim 1</PDAT>
</CLREF><PDAT>, wherein H</PDAT><SB><PDAT>2</PDAT></SB><PDAT>O boils.</PDAT></PARA></CLM>
</CL></SDOCL></PATDOC>""".replace("\n</CLREF>", "</CLREF>")

EARLY_APPLICATION = f"""<patent-application-publication><subdoc-bibliographic-information>
<document-id><doc-number>20160000001</doc-number><kind-code>A1</kind-code>
<document-date>20160322</document-date></document-id><technical-information><classification-ipc>
<ipc>A47J027/21</ipc></classification-ipc><title-of-invention> Kettle </title-of-invention>
</technical-information></subdoc-bibliographic-information>
<subdoc-claims><heading>Claims</heading>{CLAIMS_XML}</subdoc-claims></patent-application-publication>"""

EPO = f"""<ep-patent-document country="EP" doc-number="0900001" kind="B1" date-publ="20160322">
<SDOBI><B500><B510EP><classification-ipcr><text>A47J  27/21  20060101AFI20171122BHEP</text>
</classification-ipcr></B510EP><B540><B541>de</B541><B542>Kessel</B542><B541>en</B541>
<B542>Kettle</B542></B540></B500></SDOBI>
<claims lang="de"><claim num="0001"><claim-text>Kessel.</claim-text></claim></claims>
<claims lang="en"><claim num="0001"><claim-text>A kettle comprising:<br/>a body; and<br/>a lid.
</claim-text></claim><claim num="0002"><claim-text>{SECOND}</claim-text></claim></claims>
</ep-patent-document>"""

APS = f"""HHHHHT APS1
PATN
WKU  090000013
TTL  Kettle
ISD  20160322
CLAS
ICL  A47J 2721
UREF
ISD  19700100
ABST
PAL  A kettle.
CLMS
STM  I claim:
NUM  1.
PAR  1. A kettle
      comprising:
PA1  a body; and
PA1  a lid.
NUM  2.
PAR  2. {SECOND}
"""

PASTED = f"1. {FIRST}\n2. {SECOND}\n"


def record(patent_id="US9000001B2", **changes):
    claims = [{"number": n, "depends_on": d, "text": f"{n}. {text}"} for n, d, text in CLAIMS]
    fields = {"id": patent_id, "date": "2016-03-22", "title": "Kettle", "cpc": [], "ipc": ["A47J"]}
    return json.dumps({**fields, "claims": claims, **changes}) + "\n"


BIGQUERY = {
    "publication_number": "US-9000001-B2",
    "publication_date": 20160322,
    "title_localized": [{"text": "Kessel", "language": "de"}, {"text": "Kettle", "language": "en"}],
    "claims_localized": [
        {"text": "1. Kessel.", "language": "de"},
        {"text": f"What is claimed is:\n 1 . {FIRST}\n \n 2 . {SECOND}", "language": "en"},
    ],
    "cpc": [{"code": "A47J27/21", "inventive": True}],
}
HUPD = {
    "patent_number": "None",
    "publication_number": "US20160000001A1-20160322",
    "title": "Kettle",
    "date_published": "20160322",
    "cpc_labels": [],
    "ipcr_labels": ["A47J2721"],
    "claims": f"1. {FIRST} 2. {SECOND}",
}
TABLE = (
    "id,date,title,cpc_ids,text\n"
    f'9000001,2016-03-22,Kettle,A47J,"1. {FIRST}"\n9000001,2016-03-22,Kettle,A47J,"2. {SECOND}"\n'
)


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def saved(document):
    """The bytes of a Word document or a workbook."""
    document.save(file := io.BytesIO())
    return file.getvalue()


def write(folder, content, name="patents"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def read(folder, *contents, **options):
    """The patents in files with these contents, and the tally. No name gives a format away."""
    paths = [write(folder, content, f"file{n}") for n, content in enumerate(contents)]
    tally = Tally(lambda message: None)
    return list(read_patents(paths, tally=tally, **options)), tally


def told(folder, content):
    """What reading a file says to the user, without the file's name."""
    notices = []
    list(read_patents([write(folder, content, "told")], tally=Tally(notices.append)))
    return [notice.partition(": ")[2] for notice in notices]


def claims_of(patent):
    return [(claim.number, claim.depends_on, claim.text) for claim in patent.claims]


def ids(patents):
    return [patent.id for patent in patents]
