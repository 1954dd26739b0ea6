import pytest

from tagger import InputError
from tagger.runtime.parsing import read_json, read_toml

DEEP_TOML = {
    "lists": "a = " + "[" * 5000 + "]" * 5000,
    "tables": "a = " + "{a = " * 5000 + "1" + "}" * 5000,
    "keys": "[A]\nterms = ['x']\ncheck" + ".a" * 1500 + " = 1",
}


@pytest.mark.parametrize("nesting", DEEP_TOML)
@pytest.mark.parametrize("command", ["run", "tag", "inspect"])
def test_deep_toml_is_one_error(cli, tmp_path, command, nesting):
    (path := tmp_path / "a.toml").write_text(DEEP_TOML[nesting])
    assert cli(command, path) == (1, "", f"Error: {path}: this is nested too deeply\n")


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_json, "[" * 100_000, "nested too deeply"),
        (read_json, "{\n,}", "line 2: this is not valid JSON"),
        (read_json, "1" * 5000, "not valid JSON"),
        (read_toml, "a = " + "1" * 5000, "not valid TOML"),
        (read_toml, "a = 1\nb = [", "line 2: this is not valid TOML"),
    ],
    ids=range(5),
)
def test_what_a_parser_rejects_is_an_input_error(tmp_path, read, text, message):
    (tmp_path / "a").write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a")
