"""Paying for priced memories, within a cap."""

import threading
from collections.abc import Awaitable, Callable
from decimal import Decimal
from typing import Any

from .exceptions import ContextGraphAPIError, SpendingCapError

Sign = Callable[[dict[str, Any]], dict[str, Any] | Awaitable[dict[str, Any]]]


class Payer:
    """Lets a client answer a 402. `sign` turns an x402 quote into a payment, and is never asked past a limit.

    The limits are in whole tokens: `max_total` for this payer's lifetime, and `max_price` for each memory. `asset` is the
    one token that may be spent, as `NETWORK/ADDRESS`, and has `decimals`. The default is the service's own.
    """

    def __init__(
        self,
        sign: Sign,
        *,
        max_total: float | Decimal,
        max_price: float | Decimal | None = None,
        asset: str | None = None,
        decimals: int = 6,
    ) -> None:
        self.sign, self.asset, self.decimals = sign, asset, decimals
        self.max_total = Decimal(str(max_total))
        self.max_price = self.max_total if max_price is None else Decimal(str(max_price))
        self.spent = Decimal(0)
        """All that was signed, since a signed payment can be settled whatever the reply was."""
        self._lock = threading.Lock()

    def reserve(self, due: ContextGraphAPIError, asset: str, decimals: int) -> Decimal:
        """Counts the amount that would be signed, whatever price the offer names."""
        terms = due.body["x402"]["accepts"][0]
        asked, price = f"{terms['network']}/{terms['asset']}", Decimal(terms["amount"]).scaleb(-decimals)
        with self._lock:
            if asked.lower() != asset.lower():
                problem = f"is in another token, {asked}"
            elif price != Decimal(str(due.body["offer"]["price"])) or price < 0:
                problem = f"does not fit the offer's price in a token of {decimals} decimals"
            elif price > self.max_price or self.spent + price > self.max_total:
                left = min(self.max_price, self.max_total - self.spent)
                problem = f"is for {price.normalize():f}, and the cap leaves {left.normalize():f}"
            else:
                self.spent += price
                return price
        raise SpendingCapError(f"the quote {problem}, so nothing was paid", 402, due.code, due.body)

    def release(self, price: Decimal) -> None:
        with self._lock:
            self.spent -= price
