"""An output file's format follows its extension."""

from xml.etree import ElementTree

from bandits_cli.app import dispatch_command


def test_files_are_what_their_names_say(tmp_path):
    rule = tmp_path / "rule.py"
    rule.write_text('import bandits\nclass R(bandits.POLICIES["ucb1"]):\n    title = "a\\x07<b>"\n')
    line = f"run --arms 0.6,0.5 --rounds 9 -p {rule} -o {tmp_path}/r.html --plot {tmp_path}/r.svg"
    assert dispatch_command(line.split()) == 0
    ElementTree.parse(tmp_path / "r.svg")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert page.startswith("<!doctype html>") and "<table>" in page and "&lt;b&gt;" in page
