"""One instance publishes, another recalls it, and the first takes it back.

Needs two hosted services with a CG_PUBLIC_BASE_URL each: set NORTH_URL, NORTH_ADMIN_KEY, SOUTH_URL and SOUTH_ADMIN_KEY.
"""

import os
import time

from contextgraph_sdk import ContextGraph

north = ContextGraph.http(os.environ["NORTH_URL"], admin_key=os.environ["NORTH_ADMIN_KEY"])
south = ContextGraph.http(os.environ["SOUTH_URL"], admin_key=os.environ["SOUTH_ADMIN_KEY"])
writer = north.register_agent("writer", "port-authority")["agent_id"]
reader = south.register_agent("reader", "shipping-line")["agent_id"]

# Real operators compare the fingerprints over another channel.
for one, other in [(north, south), (south, north)]:
    one.add_peer(url=other.base_url, fingerprint=one.probe_peer(url=other.base_url)["fingerprint"])
north.opt_org("port-authority", opted_in=True)

stored = north.store(writer, "The harbour closes for dredging in March.", visibility="published")
while not (hits := south.recall(reader, "when does the harbour close?", include_other_orgs=True)):
    time.sleep(0.2)
print("south recalls:", hits[0]["memory_content"])

north.delete_memory(writer, stored["memory"]["memory_id"])
while south.recall(reader, "when does the harbour close?", include_other_orgs=True):
    time.sleep(0.2)
print("retracted")
