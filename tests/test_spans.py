import pytest

from loaderd.scene.spans import span_of


@pytest.mark.parametrize(
    ("text", "word", "marked"),
    [
        ("event Łąka;Multiple 0", "multiple", "Multiple"),
        ('\tnode "Stop; Now" now', "stop; now", '"Stop; Now"'),
        ("/* cell */ a cell// cell", "cell", "cell"),
        ("  origin 1 2 3 // moved", "absent", "origin 1 2 3"),
        ("  origin 1 2 3\r", None, "origin 1 2 3"),
        ("// only a comment", None, ""),
    ],
)
def test_a_word_is_found_again_on_its_line(text, word, marked):
    span = span_of(text, 7, word)
    assert (span.line, text[span.start : span.end]) == (7, marked)
    assert "/*" not in text or span.start == 13
