"""Verifies a delivery with the official library. Standard input has its secret, headers and body as JSON."""

import json
import sys

from standardwebhooks import Webhook

delivery = json.load(sys.stdin)
print(Webhook(delivery["secret"]).verify(delivery["body"], delivery["headers"])["claim"]["statement"])
