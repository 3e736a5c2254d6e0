"""One org prices a memory, and another's agent pays for it within a cap.

Needs `pip install 'x402[evm]'`, a service with payments on (SERVICE_URL, ADMIN_KEY) and a funded wallet (WALLET_KEY).
"""

import os
from typing import Any

from contextgraph_sdk import ContextGraph, Payer
from eth_account import Account
from x402 import parse_payment_required, x402ClientSync
from x402.mechanisms.evm import EthAccountSigner
from x402.mechanisms.evm.exact import register_exact_evm_client

wallet = register_exact_evm_client(x402ClientSync(), EthAccountSigner(Account.from_key(os.environ["WALLET_KEY"])))
# The payer below has checked the token before it asks for a signature.
wallet.set_spend_controls({"allowed_assets": True})


def sign(quote: dict[str, Any]) -> dict[str, Any]:
    return wallet.create_payment_payload(parse_payment_required(quote)).model_dump(by_alias=True, exclude_none=True)


payer = Payer(sign, max_total=0.01)
cg = ContextGraph.http(os.environ["SERVICE_URL"], admin_key=os.environ["ADMIN_KEY"], payer=payer)
seller = cg.register_agent("analyst", "research-house")["agent_id"]
buyer = cg.register_agent("planner", "factory")["agent_id"]

cg.set_payout("research-house", payout_address="0x00000000000000000000000000000000000000aa")
cg.store(seller, "Wafers now ship in week fourteen.", "published", price=0.002, description="Chip lead times")

offer = cg.list_offers(buyer, query="chip lead times")[0]
print("for sale:", offer["description"], "at", offer["price"])
print("bought:", cg.recall(buyer, "chip lead times")[0]["memory_content"])
print("spent:", float(payer.spent))
