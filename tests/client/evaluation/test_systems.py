"""`evaluate --from FILE --by system` and its Python twin, on the real server with tiny models."""

import csv
import json
from dataclasses import asdict

import pytest
from lxml import html

import claimctl_client
from claimctl.errors import InputError
from claimctl_client.evaluation.sources.baselines import COPY, GOLD, STOCK
from tests.fixtures.commands import claimctl, claimctl_json
from tests.fixtures.tools import ROOT

EXAMPLE = ROOT / "examples/generations.jsonl"
ROWS = [json.loads(line) for line in EXAMPLE.read_text().splitlines()]


@pytest.fixture(scope="module")
def evaluate(server):
    return lambda *more: claimctl_json("evaluate", "--url", server.url, *more)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return tmp_path_factory.mktemp("systems")


@pytest.fixture(scope="module")
def found(evaluate, run):
    return evaluate("--from", EXAMPLE, "--by", "system", "--out", run)


def jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_every_row_is_judged_and_the_systems_are_ranked(found, run):
    outputs, results = found["outputs"], {result["row"]: result for result in found["results"]}
    assert [(o["id"], o["system"]) for o in outputs] == [(r["id"], r["system"]) for r in ROWS]
    assert [o["reasons"] for o in outputs if not o["quality"]] == [
        ["empty (×0.00): the output is empty"]
    ]
    assert results["careful"]["quality"] > results["parrot"]["quality"]
    assert results["careful"]["quality"] > results["drifter"]["quality"]
    drifter = results["drifter"]
    own = [output["quality"] for output in outputs if output["system"] == "drifter"]
    assert drifter["quality"] == pytest.approx(sum(own) / 6)
    assert drifter["quality_ci95"][0] < drifter["quality"] < drifter["quality_ci95"][1]
    assert (drifter["empty"], drifter["cleaned"], drifter["asked_kind_share"]) == (1, 1, 4 / 6)
    assert results["careful"]["error_free_share"] == 1
    assert next(iter(results["parrot"]["faults"])) in ("restates", "copies", "unlike-gold")

    for each in found["comparisons"]:
        gap = results[each["second"]]["quality"] - results[each["first"]]["quality"]
        assert (each["paired"], each["difference"]) == (6, pytest.approx(gap))
    assert len(found["comparisons"]) == 3
    assert json.loads((run / "results.json").read_text()) | {"run": str(run)} == found


def test_the_answer_comes_in_every_form(found, run, server):
    best = max(found["results"], key=lambda result: result["quality"])
    quality = f"{best['quality']:.3f}"
    shown = claimctl("evaluate", "--url", server.url, "--from", EXAMPLE, "--by", "system")
    assert shown.stdout.splitlines()[1].split()[:3] == ["careful", "6", quality]
    assert f"| careful | 6 | {quality} |" in " ".join((run / "systems.md").read_text().split())
    assert f"careful & 6 & {quality} &" in " ".join((run / "systems.tex").read_text().split())
    assert float(read_csv(run / "results.csv")[0]["quality_ci95_low"]) == best["quality_ci95"][0]
    assert [len(read_csv(run / f"{n}.csv")) for n in ("comparisons", "outputs")] == [3, 18]
    assert (run / "systems.pdf").read_bytes().startswith(b"%PDF")

    page = html.parse(run / "report.html")
    assert len(page.xpath("//*[@id='side-by-side']/details")) == 6
    beside = {
        heading.text.strip() for heading in page.xpath("//*[@id='side-by-side']/details[1]//h4")
    }
    assert beside == {"context", "gold", "careful", "parrot", "drifter"}
    assert page.xpath("//article[@class='pair']")


def test_names_and_outputs_stay_text(evaluate, tmp_path):
    name = r"=1|<img src=x> $\input{a}_%"
    rows = [
        {"id": "<b>", "system": s, "output": "=<script>A pot.</script>"} for s in (name, "real")
    ]
    evaluate("--from", jsonl(tmp_path / "a.jsonl", rows), "--by", "system", "--out", tmp_path / "r")
    assert not html.parse(tmp_path / "r/report.html").xpath("//script | //img | //summary/b")
    assert read_csv(tmp_path / "r/outputs.csv")[0]["system"] == f"'{name}"
    assert r"\$\textbackslash{}input\{a\}\_\%" in (tmp_path / "r/systems.tex").read_text()
    assert r"=1\|\<img" in (tmp_path / "r/systems.md").read_text()


def test_python_gives_the_same_figures(found, in_process):
    own = {key: [row[key] for row in ROWS if row["system"] == "drifter"] for key in ROWS[0]}
    result = claimctl_client.evaluate(
        iter(own["output"]), own["context"], own["gold"], asked="dependent", models=in_process
    )
    expected = found["results"][2] | {"row": "given"}
    assert {key: json.loads(json.dumps(asdict(result)))[key] for key in expected} == expected
    assert [output.quality for output in result.outputs] == [
        output["quality"] for output in found["outputs"][2::3]
    ]
    assert claimctl_client.evaluate([None, float("nan")], models=in_process).empty == 2
    with pytest.raises(InputError, match="2 outputs but 1 values of context"):
        claimctl_client.evaluate(["A pot.", "A hoe."], ["Pots"], models=in_process)


def test_python_does_not_take_the_keys_of_a_mapping_for_contexts():
    with pytest.raises(InputError, match="values of context as a list"):
        claimctl_client.evaluate(["A pot."], {"US1": "Pots"})


def test_a_run_cut_short_resumes_to_the_same_answer(found, run, server, tmp_path):
    journal = (run / "outputs.jsonl").read_bytes()
    (tmp_path / "run.json").write_bytes((run / "run.json").read_bytes())
    (tmp_path / "outputs.jsonl").write_bytes(b"".join(journal.splitlines(True)[:8])[:-40])
    again = ["evaluate", "--url", server.url, "--from", EXAMPLE, "--by", "system"]
    again += ["--out", tmp_path]
    assert "resuming: 7 of 36 outputs" in claimctl(*again).stderr
    for name in ("outputs.jsonl", "results.json", "report.html"):
        assert (tmp_path / name).read_bytes() == (run / name).read_bytes()
    assert "other settings" in claimctl(*again, "--breaks", "keep").stderr


def test_a_runs_outputs_are_a_file_of_generations(evaluate, found, run):
    again = evaluate("--from", run / "outputs.jsonl", "--by", "system")
    assert again["results"] == found["results"]


def test_compare_pairs_runs_on_the_ids_that_they_share(evaluate, found, run, tmp_path):
    part = evaluate("--from", jsonl(tmp_path / "part.jsonl", ROWS[3:]), "--by", "system")
    careful, *_ = claimctl_json("compare", run, part["run"])["results"]
    assert (careful["paired_claims"], careful["quality"]["paired"]) == (5, 5)
    assert careful["quality"]["difference"] == 0


def test_garbled_outputs_bring_a_warning(evaluate, tmp_path):
    salad = "A water comprising: a of the to steam; and a the disc from hold under a the that."
    rows = [{"output": salad}] * 3
    found = evaluate("--from", jsonl(tmp_path / "salad.jsonl", rows), "--by", "system")
    assert [(r["row"], r["garbled_share"]) for r in found["results"]] == [("salad", 1)]
    assert "ratio means little" in found["warnings"][0]


@pytest.mark.parametrize(
    ("content", "options", "complaint"),
    [
        ('{"words": "A pot."}', "--by system", "no column of outputs; give --column one of words"),
        ('{"output": "A pot."}', "--by maker", "no column 'maker'"),
        ('{"output": "A pot.", "asked": "long"}', "--by system", "row 1: asked is dependent"),
        ('{"output": "A pot."}\n{"output": "A\n{"output": ""}', "--by system", "line 2"),
        ('{"output": "A pot."}', "--by system --claims 1", "would leave outputs out"),
    ],
)
def test_a_bad_file_is_refused_before_any_server_starts(tmp_path, content, options, complaint):
    (tmp_path / "a.jsonl").write_text(content)
    absent = ("--repository", tmp_path / "absent")
    result = claimctl("evaluate", "--from", tmp_path / "a.jsonl", *options.split(), *absent)
    assert result.returncode == 2
    assert complaint in result.stderr


def test_no_file_holds_a_control_character_and_every_csv_is_marked_as_utf_8(evaluate, tmp_path):
    rows = [
        {"id": "\0", "system": s, "output": "A pot\x1b with a\0 lid."} for s in ("a\x1b", "b\0")
    ]
    evaluate("--from", jsonl(tmp_path / "a.jsonl", rows), "--by", "system", "--out", tmp_path / "r")
    files = [f for f in (tmp_path / "r").iterdir() if f.suffix in (".csv", ".md", ".tex", ".html")]
    assert len(files) >= 6
    assert [file.name for file in files if {0, 0x1B} & set(file.read_bytes())] == []
    assert {file.read_bytes()[:3] for file in files if file.suffix == ".csv"} == {b"\xef\xbb\xbf"}


def test_the_gold_and_two_trivial_answers_give_the_table_its_scale(found, run):
    gold, copied, stock = found["reference_rows"]
    assert [row["row"] for row in (gold, copied, stock)] == [GOLD, COPY, STOCK]
    assert (gold["output_count"], gold["chrf"], stock["same_answer_share"]) == (6, 100, 1)
    assert gold["quality"] > max(copied["quality"], stock["quality"])
    assert found["closest_to_real"] in {"careful", "parrot", "drifter"}
    for name in "systems.md", "systems.tex", "report.html", "results.csv":
        assert "stock limitation (reference)" in (run / name).read_text()


def test_one_answer_to_every_context_brings_a_warning(evaluate, found, tmp_path):
    things = "kettle", "hoe", "pump", "lamp", "valve", "drum"
    rows = [
        {"context": f"1. A {x} comprising a body.", "output": f"The {x} of claim 1, being blue."}
        for x in things
    ]
    warned = evaluate("--from", jsonl(tmp_path / "blue.jsonl", rows), "--by", "system")
    assert "blue: it gives nearly the same answer to 100% of the contexts" in warned["warnings"]
    assert not any("same answer" in warning for warning in found["warnings"])


def test_dependent_claims_are_pointed_out_until_they_get_their_contexts(evaluate, tmp_path):
    (tmp_path / "mine.txt").write_text("The pot of claim 1, wherein the lid is tin.\n")
    (tmp_path / "contexts.txt").write_text("1. A pot comprising a lid.\n")
    alone = evaluate("--from", tmp_path / "mine.txt", "--by", "system")
    joined = evaluate("--from", tmp_path / "mine.txt", "--contexts", tmp_path / "contexts.txt")
    assert "dependent claims with no context" in alone["warnings"][0]
    assert (joined["warnings"], joined["results"][0]["error_free_share"]) == ([], 1)
