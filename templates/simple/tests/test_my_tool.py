import pytest

from ..tool.my_tool import (
    MyTool,
    MyToolConfig,
    MyToolInputSchema,
)


def test_the_commonest_words_ignore_case() -> None:
    output = MyTool().run(MyToolInputSchema(text="To be or not to be", top=2))
    assert (output.words, output.commonest, output.error) == (6, ["to", "be"], None)


@pytest.mark.parametrize(("text", "words"), [("", 0), ("don't stop", 2), ("well-read, naïve!", 2)])
def test_what_counts_as_a_word(text: str, words: int) -> None:
    assert MyTool().run(MyToolInputSchema(text=text)).words == words


def test_a_failure_is_returned_and_not_raised() -> None:
    tool = MyTool(MyToolConfig(max_characters=5))
    output = tool.run(MyToolInputSchema(text="far too long"))
    assert (output.words, output.error_code) == (None, "too_large")
