"""Nothing that is written on the page is lost: tabs, ports, a stopped server, history, files."""

from playwright.sync_api import expect

from claimctl.drafting.opening import read_one_draft
from claimctl.drafting.store import DraftStore
from claimctl.drafting.word import as_docx
from tests.fixtures.page import Writer, in_both_browsers, serve_page

KETTLE = "1. A kettle comprising:\n    a body having:\n        a spout; and\n    a lid.\n"
PUMP = "1. A pump comprising a piston on the crank."


def on_disk(folder):
    return {draft.name: draft.text for draft in DraftStore(folder / "drafts").drafts()[0]}


def saved(writer, folder, drafts):
    writer.until(lambda: on_disk(folder) == drafts, lambda: f"the disk holds {on_disk(folder)}")
    expect(writer.tab.locator("#saved")).to_have_text("Saved")


def answer_only_after_a_save_of(text, tab):
    """Make the server seem to come back just after the tab has failed to send this text."""
    missed = set()

    def save(route):
        if text in missed:
            route.continue_()
        else:
            missed.add(route.request.post_data_json["text"])
            route.abort()

    tab.route("**/api/save", save)


@in_both_browsers
def test_two_tabs_stay_in_step(writer, browser, tmp_path):
    writer.paste(KETTLE)
    saved(writer, tmp_path, {"Untitled draft": KETTLE})
    other = Writer(browser.new_page(), writer.url)
    other.press("Control+End")
    other.type("2.")
    writer.sees(KETTLE + "2.")
    writer.tab.bring_to_front()
    writer.paste(PUMP)
    other.sees(PUMP)
    assert on_disk(tmp_path) == {"Untitled draft": PUMP}


def test_what_two_tabs_write_while_the_server_is_down_is_all_kept(browser, client, tmp_path):
    with serve_page(client, tmp_path / "drafts") as first:
        writer = Writer(browser.new_page(), first.url)
        writer.paste(PUMP)
        saved(writer, tmp_path, {"Untitled draft": PUMP})
        other = Writer(browser.new_page(), first.url)
        expect(other.tab.locator(".finding")).to_have_text("the crank")
    other.press("Control+End")
    other.type(" A")
    expect(other.tab.get_by_role("alert")).to_contain_text("claimctl ui is not answering")
    expect(other.tab.get_by_role("alert")).to_contain_text(f"ui --port {first.server_port}")
    expect(other.tab.locator("#findings")).to_contain_text("Not checked")
    other.tab.close()
    writer.paste(fixed := PUMP.replace("crank", "valve"))
    expect(writer.tab.locator("#saved")).to_have_text("Kept in this browser")
    writer.button("History").click()
    expect(writer.tab.get_by_text("Could not read the history")).to_be_visible()
    answer_only_after_a_save_of(PUMP + " A", writer.tab)
    with serve_page(client, tmp_path / "drafts", first.server_port):
        both = {"Untitled draft": PUMP + " A", "Untitled draft (other version)": fixed}
        saved(writer, tmp_path, both)
        expect(writer.tab.get_by_text("Both versions are kept")).to_be_visible()
        expect(writer.tab.get_by_role("alert")).to_be_hidden()
        expect(writer.tab.get_by_text("Could not read the history")).to_be_hidden()
        expect(writer.tab.locator(".finding")).to_have_text("the valve")


def test_named_drafts_outlive_the_port_and_the_browsers_storage(writer, client, tmp_path):
    for name, text in [("Kettle", KETTLE), ("Pump", PUMP)]:
        writer.button("Drafts").press("Enter")
        writer.button("New draft").press("Enter")
        writer.tab.get_by_label("Name of the draft").fill(name)
        writer.press("Enter")
        writer.paste(text)
    saved(writer, tmp_path, {"Kettle": KETTLE, "Pump": PUMP})
    with serve_page(client, tmp_path / "drafts") as elsewhere:
        writer = Writer(writer.tab, elsewhere.url)
        assert writer.text == PUMP
        writer.button("Drafts").press("Enter")
        writer.button("Archive Pump").press("Enter")
        expect(writer.button("Kettle Today")).to_be_focused()
        writer.press("Enter")
        writer.sees(KETTLE)
    assert on_disk(tmp_path) == {"Kettle": KETTLE, "Pump": PUMP}


@in_both_browsers
def test_a_wiped_draft_is_restored_from_its_history(writer, tmp_path):
    writer.paste(KETTLE)
    saved(writer, tmp_path, {"Untitled draft": KETTLE})
    writer.paste(PUMP)
    for version in (KETTLE, PUMP):
        writer.button("History").press("Enter")
        expect(writer.button("Restore this version")).to_be_enabled()
        expect(writer.tab.locator("#redline ins").first).to_be_visible()
        writer.button("Restore this version").press("Enter")
        saved(writer, tmp_path, {"Untitled draft": version})


def test_a_draft_of_the_first_format_is_taken_over_once(writer, tmp_path):
    writer.tab.evaluate("text => localStorage.setItem('claimctl.v1.draft', text)", KETTLE)
    writer.tab.reload()
    writer.sees(KETTLE)
    writer.paste(PUMP)
    saved(writer, tmp_path, {"Earlier draft": PUMP})
    writer.tab.reload()
    writer.sees(PUMP)
    assert on_disk(tmp_path) == {"Earlier draft": PUMP}


def test_a_disk_and_a_browser_that_cannot_store_the_draft_say_so(writer, tmp_path):
    (tmp_path / "drafts").write_text("in the way")
    writer.tab.evaluate("() => { Storage.prototype.setItem = () => { throw new Error(); }; }")
    writer.paste(PUMP)
    expect(writer.tab.get_by_role("alert")).to_contain_text("The draft cannot be saved")
    expect(writer.tab.get_by_role("alert")).to_contain_text("browser cannot store the draft")
    (tmp_path / "drafts").unlink()
    saved(writer, tmp_path, {"Untitled draft": PUMP})
    expect(writer.tab.get_by_role("alert")).to_be_hidden()


def test_a_file_opens_as_a_new_draft_and_exports_the_same(writer, tmp_path):
    def downloaded(button):
        with writer.tab.expect_download() as download:
            writer.button(button).press("Enter")
        return download.value.path()

    writer.paste(PUMP)
    writer.open_file("Kettle.docx", as_docx(KETTLE))
    saved(writer, tmp_path, {"Untitled draft": PUMP, "Kettle": KETTLE})
    assert downloaded("Export text").read_text() == KETTLE
    assert read_one_draft(downloaded("Export .docx")).text == KETTLE
    writer.open_file("scan.pdf", b"%PDF-1.7")
    expect(writer.tab.locator("#notices")).to_contain_text("scan.pdf: the PDF cannot be read")
    writer.open_file("two.csv", b"id,text\nUS1,A pot of tin.\nUS2,A pan of tin.\n")
    writer.button("US2").press("Enter")
    writer.sees("1. A pan of tin.\n")


def test_a_file_opened_over_the_history_is_out_of_reach_of_restore(writer, tmp_path):
    writer.paste(KETTLE)
    writer.press("Control+s")
    expect(writer.tab.get_by_text("kept in the history")).to_be_visible()
    writer.button("History").click()
    expect(writer.button("Restore this version")).to_be_enabled()
    writer.open_file("Pump.txt", PUMP.encode())
    writer.sees(PUMP)
    expect(writer.button("Restore this version")).to_be_hidden()
    saved(writer, tmp_path, {"Untitled draft": KETTLE, "Pump": PUMP})


def test_ctrl_s_in_the_name_field_saves_the_name(writer, tmp_path):
    writer.paste(PUMP)
    writer.tab.get_by_label("Name of the draft").fill("Pump")
    writer.press("Control+s")
    expect(writer.tab.get_by_text("kept in the history")).to_be_visible()
    assert on_disk(tmp_path) == {"Pump": PUMP}


def test_what_a_held_backspace_deletes_is_in_the_history(writer, tmp_path):
    writer.paste(KETTLE)
    for length in range(len(KETTLE), 12, -10):
        saved(writer, tmp_path, {"Untitled draft": writer.text})
        while len(writer.text) > length - 10:
            writer.tab.keyboard.down("Backspace")
    writer.tab.keyboard.up("Backspace")
    writer.button("History").click()
    writer.button("Restore this version").click()
    writer.sees(KETTLE)


def test_copies_can_be_told_apart(writer, tmp_path):
    for text in (KETTLE, KETTLE.replace("lid", "whistle")):
        writer.open_file("Kettle.txt", text.encode())
        writer.sees(text)
    expect(writer.tab.get_by_label("Name of the draft")).to_have_value("Kettle (2)")
    writer.button("Drafts").click()
    expect(writer.button("Kettle (2) Today")).to_contain_text("a whistle")


def test_a_link_to_a_missing_or_damaged_draft_says_so_and_opens_no_other(writer, tmp_path):
    def follow(link):
        writer.tab.goto("about:blank")
        return Writer(writer.tab, link)

    writer.paste(KETTLE)
    writer.press("Control+s")
    expect(writer.tab.get_by_text("kept in the history")).to_be_visible()
    link = writer.tab.url
    assert follow(f"{writer.url}#{'0' * 16}").text == ""
    expect(writer.tab.locator("#notices")).to_contain_text("was not found")
    (tmp_path / "drafts" / link.partition("#")[2] / "draft.json").write_text("{")
    assert follow(link).text == ""
    writer.button("Recover from its history").click()
    writer.button("Restore this version").click()
    saved(writer, tmp_path, {"Recovered draft": KETTLE})
