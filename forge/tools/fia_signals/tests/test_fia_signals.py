import base64
import json

import pytest

from ..tool.fia_signals import FIASignalsTool, FIASignalsToolConfig, FIASignalsToolInputSchema
from ._loopback import Response, server_fixture  # noqa: F401

USDC = "0x833589fCD6eDb6E08f4c7C32D4f71b54bdA02913"
QUOTE = {
    "x402Version": 2,
    "accepts": [{"amount": "20000", "asset": USDC, "network": "eip155:8453"}],
    "extensions": {"example": {"risk": "sample-only"}},
}
HEADER = {"Payment-Required": base64.b64encode(json.dumps(QUOTE).encode()).decode().rstrip("=")}


def call(server, operation="wallet_risk", config=None, **fields):
    tool = FIASignalsTool(
        FIASignalsToolConfig(**{"base_url": server.url, "api_key": None, "retry_delay": 0} | (config or {}))
    )
    return tool.run(FIASignalsToolInputSchema(tool=operation, **{"symbol": "btc", "address": "0xAb1"} | fields))


@pytest.mark.parametrize(
    ("operation", "path"),
    [
        ("market_regime", "/v1/intelligence/regime/free"),
        ("crypto_signals", "/v1/dd/quick/BTC"),
        ("defi_yields", "/v1/yield/rates"),
        ("gas_prices", "/v1/gas/prices"),
        ("solana_trending", "/v1/solana/trending"),
        ("wallet_risk", "/v1/wallet/risk/0xAb1"),
    ],
)
def test_every_operation_makes_a_request(server, operation, path):
    server.route(path, Response(json={"value": 1}))
    output = call(server, operation)
    assert (output.tool, output.data, output.error) == (operation, {"value": 1}, None)
    assert "authorization" not in server.requests[0].headers


@pytest.mark.parametrize(
    "response",
    [
        Response(json={}, status=402, headers=HEADER),
        Response(json=QUOTE, status=402, headers={"Payment-Required": "?"}),
        Response(json=QUOTE),
        Response(json=QUOTE, status=503),
    ],
)
def test_a_quote_is_an_error_with_the_price_and_no_sample(server, response):
    server.route("*", response)
    output = call(server)
    assert (output.error_code, output.data, output.quotes[0].price_usdc) == ("payment_required", {}, "0.02")
    assert "0.02 USDC" in output.error
    assert "sample-only" not in output.model_dump_json()
    assert len(server.requests) == 1


def test_no_price_is_made_up(server):
    other_asset = Response(json={"accepts": [{"amount": "5", "asset": "0xother"}]}, status=402)
    server.route("*", other_asset, Response("X402 Payment Required"))
    assert "5 base units of 0xother" in call(server).error
    assert "did not state" in call(server).error


@pytest.mark.parametrize("address", [None, "", "..", "a/b", "a?b"])
def test_an_address_stays_one_step_of_the_path(server, address):
    assert (call(server, address=address).error_code, server.requests) == ("invalid_input", [])


def test_other_routes_a_key_and_a_list(server):
    url = server.route("/risk", Response(json=[1]))
    output = call(server, config={"routes": {"wallet_risk": url + "?of={address}"}, "api_key": "k"})
    assert (output.data, server.requests[0].query) == ({"items": [1]}, {"of": "0xAb1"})
    assert server.requests[0].headers["authorization"] == "Bearer k"


def test_an_error_behind_a_200_is_not_data(server):
    server.route("*", Response(json={"error": "feed is down"}))
    output = call(server)
    assert (output.error_code, output.data) == ("unavailable", {})
