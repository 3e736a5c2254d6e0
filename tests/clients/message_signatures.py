"""Verifies one request and signs another with the http-message-signatures package. Standard input has both as JSON."""

import base64
import hashlib
import json
import sys
from types import SimpleNamespace

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from http_message_signatures import HTTPMessageSigner, HTTPMessageVerifier, HTTPSignatureKeyResolver, algorithms

job = json.load(sys.stdin)
theirs, ours = job["verify"], job["sign"]
private_key = Ed25519PrivateKey.from_private_bytes(bytes.fromhex(ours["seed"]))


class Keys(HTTPSignatureKeyResolver):
    def resolve_public_key(self, key_id):
        return Ed25519PublicKey.from_public_bytes(base64.urlsafe_b64decode(theirs["key"] + "="))

    def resolve_private_key(self, key_id):
        return private_key


headers = {name.title(): value for name, value in theirs["request"]["headers"].items()}
verifier = HTTPMessageVerifier(signature_algorithm=algorithms.ED25519, key_resolver=Keys())
received = SimpleNamespace(method="POST", url=theirs["url"], headers=headers)
[verified] = verifier.verify(received, body=theirs["request"]["body"].encode())

request = SimpleNamespace(method="POST", url=ours["url"], headers={})
HTTPMessageSigner(signature_algorithm=algorithms.ED25519, key_resolver=Keys()).sign(
    request,
    key_id=hashlib.sha256(private_key.public_key().public_bytes_raw()).hexdigest()[:16],
    nonce="once",
    body=ours["body"].encode(),
    covered_component_ids=("content-digest", "@target-uri", "@method"),
)
print(json.dumps({"covered": list(verified.covered_components), "headers": request.headers}))
