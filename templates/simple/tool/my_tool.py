"""The tool, with its input, output and config."""

import re
from collections import Counter

from pydantic import Field

from ._base import BaseIOSchema, BaseTool, BaseToolConfig, ToolError, ToolOutput


class MyToolInputSchema(BaseIOSchema):
    """Count the words of a text and find the commonest."""

    text: str = Field(description="The text to count.")
    top: int = Field(default=3, ge=0, le=100, description="How many of the commonest words to give.")


class MyToolOutputSchema(ToolOutput):
    """What the text is made of."""

    words: int | None = Field(default=None, description="How many words it has.")
    commonest: list[str] = Field(default_factory=list, description="Its commonest words, most frequent first.")


class MyToolConfig(BaseToolConfig):
    """Settings that you choose, and that a model cannot change."""

    max_characters: int = Field(default=1_000_000, ge=1, description="The length past which a text is refused.")


class MyTool(BaseTool[MyToolInputSchema, MyToolOutputSchema]):
    """Raise `ToolError` for an expected failure, and `run` returns it as a value."""

    input_schema = MyToolInputSchema
    output_schema = MyToolOutputSchema
    config: MyToolConfig

    def __init__(self, config: MyToolConfig | None = None) -> None:
        super().__init__(config or MyToolConfig())

    def run(self, params: MyToolInputSchema) -> MyToolOutputSchema:
        try:
            return self._count(params)
        except ToolError as error:
            return MyToolOutputSchema(error=error.message, error_code=error.code)

    def _count(self, params: MyToolInputSchema) -> MyToolOutputSchema:
        if len(params.text) > self.config.max_characters:
            raise ToolError("too_large", f"The text is over {self.config.max_characters:,} characters. Send less.")
        words = re.findall(r"\w+(?:['-]\w+)*", params.text.lower().replace("\u2019", "'"))
        commonest = [word for word, _ in Counter(words).most_common(params.top)]
        return MyToolOutputSchema(words=len(words), commonest=commonest)
