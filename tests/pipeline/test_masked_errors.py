import pytest

FIELDS = ["--field", "dialogue=ticket", "--field", "time=sent", "--mask", "emails"]
TABLE = "ticket,sent,text\n1,2026-01-02 10:00,hi\n1,ann@example.org,there\n"


@pytest.mark.parametrize("command", ["tokenize", "build"])
@pytest.mark.parametrize(("options", "exit_code"), [([], 1), (["--skip-bad"], 0)])
def test_no_error_or_report_quotes_a_masked_value(run, tmp_path, command, options, exit_code):
    (path := tmp_path / "a.csv").write_text(TABLE)
    result = run(command, path, "-o", tmp_path / "out", *FIELDS, *options, exit_code=exit_code)
    assert "line 3: '<email>' is not a time" in result.stderr and "ann@" not in result.output


def test_repeats_of_mask_add_up_and_one_under_pack_is_refused(run, tmp_path):
    said = "ann@example.org at 81.2.69.160"
    assert (
        "<email> at <ip>" in run("tokenize", "-", "--mask=emails", "--mask=ips", stdin=said).stdout
    )
    (recipe := tmp_path / "a.toml").write_text('inputs = "a"\noutput = "b"\n[pack]\nmask = "all"\n')
    assert "mask stands under [pack]" in run("build", "--config", recipe, exit_code=1).stderr
