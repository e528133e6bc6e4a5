"""The tool, with its input, output and config. `_paths.py` decides which paths a model may reach."""

from pydantic import Field

from ._base import BaseIOSchema, BaseTool, ToolError, ToolOutput
from ._deadline import in_thread
from ._paths import PathConfig, PathPolicy, file_errors


class MyToolInputSchema(BaseIOSchema):
    """Read a range of lines from a text file."""

    path: str = Field(description="The file's path, from the working directory.")
    first_line: int = Field(default=1, ge=1, description="The line to start at, counted from 1.")
    line_count: int = Field(default=200, ge=1, le=2000, description="The most lines to give.")


class MyToolOutputSchema(ToolOutput):
    """A part of the file."""

    lines: list[str] = Field(default_factory=list, description="The lines, without their endings.")
    total_lines: int | None = Field(default=None, description="How many lines the whole file has.")


class MyToolConfig(PathConfig):
    """Settings that you choose, and that a model cannot change. `allowed_roots` is inherited."""

    max_bytes: int = Field(default=10_000_000, ge=1, description="The size past which a file is refused.")


class MyTool(BaseTool[MyToolInputSchema, MyToolOutputSchema]):
    """Raise `ToolError` for an expected failure, and `run` returns it as a value."""

    input_schema = MyToolInputSchema
    output_schema = MyToolOutputSchema
    config: MyToolConfig

    def __init__(self, config: MyToolConfig | None = None) -> None:
        super().__init__(config or MyToolConfig())
        self._paths = PathPolicy(self.config.allowed_roots)

    def run(self, params: MyToolInputSchema) -> MyToolOutputSchema:
        try:
            return self._read(params)
        except ToolError as error:
            return MyToolOutputSchema(error=error.message, error_code=error.code)

    async def run_async(self, params: MyToolInputSchema) -> MyToolOutputSchema:
        return await in_thread(self.run, params)

    def _read(self, params: MyToolInputSchema) -> MyToolOutputSchema:
        # Open the path that the policy returns, never the one that was given.
        file = self._paths.readable_file(params.path)
        with file_errors(params.path), file.open(encoding="utf-8-sig") as stream:
            if file.stat().st_size > self.config.max_bytes:
                raise ToolError("too_large", f"The file is over {self.config.max_bytes:,} bytes. Choose another.")
            try:
                lines = [line.removesuffix("\n") for line in stream]
            except UnicodeDecodeError:
                raise ToolError("invalid_input", "The file is not UTF-8 text. Choose another.") from None
        wanted = lines[params.first_line - 1 :][: params.line_count]
        return MyToolOutputSchema(lines=wanted, total_lines=len(lines))
