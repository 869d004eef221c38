from benchmarks import harness
from benchmarks.__main__ import sections


def test_a_section_replaces_its_own_results_and_no_others(tmp_path, monkeypatch):
    before = harness.RESULTS.read_text("utf-8")
    (results := tmp_path / "results.md").write_text(before, "utf-8")
    monkeypatch.setattr(harness, "said", [])
    harness.heading("Again", ("Work", "Time"))
    harness.record("moons", results)
    start, end = before.index("## moons\n"), before.index("## nets\n")
    new = "## moons\n\n### Again\n\n| Work | Time |\n| --- | --- |\n\n"
    assert results.read_text("utf-8") == before[:start] + new + before[end:]


def test_every_section_has_results():
    lines = harness.RESULTS.read_text("utf-8").splitlines()
    names = [line[3:] for line in lines if line.startswith("## ")]
    assert [x for x in names if x not in ("accuracy_dated", "accuracy_text")] == sections()
