"""Reading an x402 price quote. Nothing here can pay one."""

import base64
import json
from contextlib import suppress
from decimal import Decimal
from typing import Any

from pydantic import AliasChoices, Field

from ._base import BaseIOSchema
from ._http_reply import Payload, Reply

# USDC, which has six decimals, on Base, Base Sepolia and Solana.
_USDC = {
    "0x833589fcd6edb6e08f4c7c32d4f71b54bda02913",
    "0x036cbd53842c5426634e7929541ec2318f3dcf7e",
    "epjfwdd5aufqssqem2qn1xzybapc8g4weggkzwytdt1v",
}


class PriceQuote(BaseIOSchema):
    """One way to pay for the request."""

    price_usdc: str | None = Field(default=None, description="The price in USDC. Null if the asset is another.")
    amount: str = Field(description="The price in the asset's smallest unit.")
    asset: str | None = Field(default=None, description="The address of the token to pay in.")
    network: str | None = Field(default=None, description="The blockchain to pay on.")

    def __str__(self) -> str:
        price = f"{self.price_usdc} USDC" if self.price_usdc else f"{self.amount} base units of {self.asset}"
        return f"{price} on {self.network}" if self.network else price


class _Offer(Payload):
    amount: str = Field(pattern=r"^[0-9]{1,78}$", validation_alias=AliasChoices("amount", "maxAmountRequired"))
    asset: str | None = None
    network: str | None = None


class _Quote(Payload):
    accepts: list[_Offer]


def asks_for_payment(reply: Reply) -> bool:
    """A quote can come with any status, and can hold sample output that looks like data."""
    return (
        reply.status == 402
        or "payment-required" in reply.headers
        or reply.find("x402Version") is not None
        or b"x402 payment required" in reply.content.lower()
    )


def quotes(reply: Reply) -> list[PriceQuote]:
    """Version 2 of the protocol puts the quote in a header, and version 1 in the body."""
    for source in (_decoded(reply.headers.get("payment-required", "")), reply.find()):
        with suppress(ValueError):
            if offers := _Quote.model_validate(source).accepts:
                return [_priced(offer) for offer in offers]
    return []


def _decoded(header: str) -> Any:
    try:
        return json.loads(base64.urlsafe_b64decode(header + "=="))  # The padding may be missing.
    except (ValueError, RecursionError):
        return None


def _priced(offer: _Offer) -> PriceQuote:
    in_usdc = (offer.asset or "").lower() in _USDC
    price = f"{Decimal(offer.amount) / 1_000_000:f}" if in_usdc else None
    return PriceQuote(price_usdc=price, amount=offer.amount, asset=offer.asset, network=offer.network)
