schema: agent-graph.provider.v1
id: release
version: 1.0.0
description: Release only when the tests pass, a teammate has attested the review, and an approver says go.
graphs: [graphs/release.yaml]
