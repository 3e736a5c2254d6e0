"""Reads a session as Turtle and as JSON-LD, and its public graph, and prints what they hold."""

import json
import sys

from prov.model import ProvActivity, ProvAgent, ProvCommunication, ProvDocument, ProvUsage
from rdflib import Graph, URIRef
from rdflib.compare import isomorphic

turtle, json_ld, public = sys.argv[1:]
graph = Graph().parse(turtle)
assert isomorphic(graph, Graph().parse(json_ld, format="json-ld"))
document = ProvDocument.deserialize(turtle, format="rdf", rdf_format="turtle")
kinds = (ProvActivity, ProvAgent, ProvCommunication, ProvUsage)
published = Graph().parse(public, format="json-ld")
result = {
    "counts": [len(list(document.get_records(kind))) for kind in kinds],
    "contents": sorted(graph.objects(None, URIRef("urn:contextgraph:term:content"))),
    "public_agents": list(published.objects(None, URIRef("http://www.w3.org/ns/prov#wasAssociatedWith"))),
}
print(json.dumps(result))
