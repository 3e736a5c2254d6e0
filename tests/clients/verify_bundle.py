"""Verifies a session's bundle by docs/provenance.md alone, and prints how many events it has."""

import base64
import hashlib
import json
import sys

import rfc8785
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


def raw(text):
    return base64.urlsafe_b64decode(text + "==")


def sha256(*parts):
    return hashlib.sha256(b"".join(parts)).digest()


def named(digest):
    return f"sha256:{digest.hex()}"


def root(hashes):
    if len(hashes) < 2:
        return sha256(b"\0", hashes[0]) if hashes else sha256()
    split = 1 << (len(hashes) - 1).bit_length() - 1
    return sha256(b"\1", root(hashes[:split]), root(hashes[split:]))


bundle, hashes, previous = json.load(sys.stdin), [], None
keys = {sha256(raw(key["public_key"])).hex()[:16]: raw(key["public_key"]) for key in bundle["keys"]}
for sequence, event in enumerate(bundle["events"], 1):
    header = event["header"]
    assert (header["sequence"], header["prev_event_hash"]) == (sequence, named(hashes[-1]) if hashes else None)
    hashes.append(sha256(b"cg.event.v1\n", rfc8785.dumps(header)))
    assert event["event_hash"] == named(hashes[-1])
    if "body" in event:
        assert header["body_hash"] == named(sha256(b"cg.body.v1\n", raw(event["salt"]), rfc8785.dumps(event["body"])))
for signed in bundle["commitments"]:
    commitment = signed["commitment"]
    covered, message = hashes[: commitment["event_count"]], b"cg.checkpoint.v1\n" + rfc8785.dumps(commitment)
    assert commitment["head_hash"] == (named(covered[-1]) if covered else None)
    assert (commitment["merkle_root"], commitment["prev_checkpoint_hash"]) == (named(root(covered)), previous)
    Ed25519PublicKey.from_public_bytes(keys[commitment["key_id"]]).verify(raw(signed["signature"]), message)
    previous = named(sha256(message))
assert commitment["event_count"] == len(hashes)
if submission := bundle.get("submission"):
    message = b"cg.public.v1\n" + rfc8785.dumps(submission["graph"])
    Ed25519PublicKey.from_public_bytes(keys[submission["key_id"]]).verify(raw(submission["signature"]), message)
print(len(hashes))
