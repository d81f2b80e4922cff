import pytest

from napari_skin.errors import SkinError
from napari_skin.tone.palettes import load_palette


def parsed(folder, text):
    path = folder / "palette.txt"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_palette(path)


@pytest.mark.parametrize(
    "text",
    [
        "#d7bd96\n#664433\n",
        "D7BD96\r\n\r\n  664433  ",
        "\ufeffhex\nd7bd96\n#643",
        "#d7bd96, 664433",
        "d7bd96;0x664433;",
        "d7bd96\t664433",
        '["#d7bd96", "#664433"]',
        "# My swatches\n# d7bd96\n// darker\n664433",
    ],
)
def test_colours_alone(tmp_path, text):
    assert parsed(tmp_path, text).names == ("#d7bd96", "#664433")


@pytest.mark.parametrize(
    "text",
    [
        "name,hex\nWarm sand,#d7bd96\nfacade,#664433\n",
        'Swatches 2024;\n;\n"name";"hex"\n"Warm sand";"D7BD96"\n;\n"facade";"#664433"',
        "1,Warm sand,#d7bd96,checked\n2,facade,#664433,",
        "d7bd96 Warm sand\r#664433 facade",
        "Warm sand: #D7BD96\nfacade = #664433",
        "Warm sand (#D7BD96)\nfacade (#664433)",
        "#,hex\nWarm sand\t#d7bd96\t\nfacade\t#664433\t",
    ],
)
def test_named_colours(tmp_path, text):
    palette = parsed(tmp_path, text)
    assert (palette.names, palette.codes) == (("Warm sand", "facade"), ("d7bd96", "664433"))


def test_a_name_used_twice_still_tells_the_swatches_apart(tmp_path):
    assert parsed(tmp_path, "tan d7bd96\ntan 664433").names == ("tan #d7bd96", "tan #664433")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("d7bd9\n664433", "line 1 .* has no colour"),
        ("d7bd9g\n664433", "line 1 .* has no colour"),
        ("hex\nd7bd96\n\nbrown", "line 4 .* has no colour"),
        ("sand,215,189,150\ncocoa,664433", "line 1 .* has no colour"),
        ("sand,d7bd96\ncocoa,6.04E+34", "line 2 .* has no colour"),
        ("d7bd96, 66443", "line 1"),
        ("#d7bd96 #66443g", "line 1"),
        ("id,hex\n100234,d7bd96", "line 2 .* is not one colour"),
        ("d7bd96, 66443, a07e56", "line 1 .* is not one colour"),
        ("100234,#d7bd96\n100235,#664433", "line 1 .* is not one colour"),
        ("", "needs 1 to"),
        ("d7bd96\n" * 5001, "needs 1 to"),
        (" " * 2**21, "1 MB"),
        ("d7bd96".encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_fault_names_the_file_and_the_line(tmp_path, text, message):
    with pytest.raises(SkinError, match=rf"palette\.txt: .*{message}"):
        parsed(tmp_path, text)


@pytest.mark.parametrize(
    ("palette", "message"), [("gone.txt", "No such file"), (["red"], "'red'"), (3, "not 3")]
)
def test_other_bad_palettes(palette, message):
    with pytest.raises(SkinError, match=message):
        load_palette(palette)
