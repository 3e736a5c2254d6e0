"""Validates documents with the models of ucp-sdk. Standard input has a JSON list of kinds, each with its document."""

import json
import sys

from ucp_sdk.models.schemas import profile
from ucp_sdk.models.schemas.shopping import catalog_lookup, catalog_search, checkout, order

MODELS = {
    "profile": profile.BusinessSchema,
    "search": catalog_search.SearchResponse,
    "lookup": catalog_lookup.LookupResponse,
    "checkout": checkout.Checkout,
    "order": order.Order,
}

print(len([MODELS[kind].model_validate(document) for kind, document in json.load(sys.stdin)]))
