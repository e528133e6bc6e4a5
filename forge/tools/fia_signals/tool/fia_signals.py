"""Crypto market data from Fía Signals."""

import re
from typing import Any, Literal

from pydantic import Field

from ._base import BaseIOSchema, BaseTool, ToolError, ToolOutput
from ._deadline import Deadline, in_thread
from ._http import HttpClient, HttpConfig, is_transient, key_field
from ._http_reply import Reply
from .x402 import PriceQuote, asks_for_payment, quotes

Operation = Literal["market_regime", "crypto_signals", "defi_yields", "gas_prices", "solana_trending", "wallet_risk"]

ROUTES: dict[Operation, str] = {
    "market_regime": "/v1/intelligence/regime/free",
    "crypto_signals": "/v1/dd/quick/{symbol}",
    "defi_yields": "/v1/yield/rates",
    "gas_prices": "/v1/gas/prices",
    "solana_trending": "/v1/solana/trending",
    "wallet_risk": "/v1/wallet/risk/{address}",
}


class FIASignalsToolInputSchema(BaseIOSchema):
    """Get crypto market data from Fía Signals. A paid operation gives its price as an error, and is never paid for."""

    tool: Operation = Field(description="What to fetch. 'crypto_signals' needs `symbol`, 'wallet_risk' `address`.")
    symbol: str | None = Field(default=None, description="A coin's ticker, such as 'BTC'.")
    address: str | None = Field(default=None, description="A wallet's address.")


class FIASignalsToolOutputSchema(ToolOutput):
    """What Fía Signals answered."""

    tool: str = Field(description="The operation that was asked for.")
    data: dict[str, Any] = Field(description="The service's reply as it came, a list under 'items'. Empty on failure.")
    quotes: list[PriceQuote] = Field(default_factory=list, description="The price, if the service wants payment.")


class FIASignalsToolConfig(HttpConfig):
    """Settings for the Fía Signals tool."""

    api_key: str | None = key_field("FIA_API_KEY")
    base_url: str = Field(default="https://fiasignals.com", description="The service's address.")
    routes: dict[Operation, str] = Field(
        default_factory=dict, description="Other paths or whole URLs for operations, with `{symbol}` or `{address}`."
    )
    max_response_bytes: int = Field(default=1_000_000, ge=1, description="The size above which a reply is refused.")


class FIASignalsTool(BaseTool[FIASignalsToolInputSchema, FIASignalsToolOutputSchema]):
    """Fetches crypto market data from Fía Signals."""

    input_schema = FIASignalsToolInputSchema
    output_schema = FIASignalsToolOutputSchema
    config: FIASignalsToolConfig

    def __init__(self, config: FIASignalsToolConfig | None = None) -> None:
        super().__init__(config or FIASignalsToolConfig())
        self._http = HttpClient(
            self.config,
            service="Fía Signals",
            allow_private_hosts=True,
            max_bytes=self.config.max_response_bytes,
            secrets=[self.config.api_key],
        )

    def run(self, params: FIASignalsToolInputSchema) -> FIASignalsToolOutputSchema:
        output = FIASignalsToolOutputSchema(tool=params.tool, data={})
        try:
            reply = self._http.request(
                "GET",
                self._url(params),
                Deadline(self.config.timeout),
                headers={"Authorization": f"Bearer {self.config.api_key}"} if self.config.api_key else None,
                retry_if=lambda reply: is_transient(reply) and not asks_for_payment(reply),
            )
            if asks_for_payment(reply):
                output.quotes = quotes(reply)
                price = " or ".join(map(str, output.quotes)) or "a price that it did not state"
                raise ToolError(
                    "payment_required",
                    f"Fía Signals asks {price} for {params.tool}. This tool never pays: use an x402 client to buy it.",
                )
            output.data = _data(reply)
        except ToolError as error:
            output.error, output.error_code = error.message, error.code
        return output

    async def run_async(self, params: FIASignalsToolInputSchema) -> FIASignalsToolOutputSchema:
        return await in_thread(self.run, params)

    def _url(self, params: FIASignalsToolInputSchema) -> str:
        route = self.config.routes.get(params.tool, ROUTES[params.tool])
        for name, value in (("symbol", (params.symbol or "").upper()), ("address", params.address or "")):
            if f"{{{name}}}" in route:
                if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}", value.strip()):
                    raise ToolError("invalid_input", f"{params.tool} needs one `{name}`, in letters and digits.")
                route = route.replace(f"{{{name}}}", value.strip())
        return route if "://" in route else f"{self.config.base_url.rstrip('/')}/{route.lstrip('/')}"


def _data(reply: Reply) -> dict[str, Any]:
    said = reply.find("error") or reply.find("detail") or reply.find("message")
    if not reply.ok:
        hint = "Check the input. If the route has moved, set `base_url` or `routes`." if reply.status == 404 else None
        raise reply.error(said, hint=hint)
    if reply.find("error") or reply.find("success") is False or reply.find("status") == "error":
        raise reply.error(said, code="unavailable")
    data = reply.json()
    if data == {} or not isinstance(data, dict | list):
        raise reply.unreadable("it holds no data")
    return data if isinstance(data, dict) else {"items": data}
