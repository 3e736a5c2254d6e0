schema: agent-graph.graph.v1
id: release
entrypoints: {default: test}
nodes:
  - {id: test, kind: action, description: Run the tests, action: actions/test.yaml, reasonCode: route.test}
  - {id: fix, kind: action, description: Fix what failed, action: actions/fix.yaml, reasonCode: route.fix}
  - id: review
    kind: gate
    description: Get the review attested
    reasonCode: route.review
    gate: {id: review, prompt: "Has a teammate attested the review of this release?"}
    satisfiedBy: [{path: review.validation_status, equals: attested}]
    resources: {required: [notes/review.md]}
  - id: approve
    kind: gate
    description: Approve the release
    reasonCode: route.approve
    gate: {id: go, prompt: "Release it now?", authority: release, delegatable: true}
  - {id: publish, kind: action, description: Push the tag, action: actions/publish.yaml, reasonCode: route.publish}
  - {id: released, kind: terminal, terminalOutcome: completed}
  - {id: refused, kind: terminal, terminalOutcome: failed, join: any}
edges:
  - {from: test, to: fix, kind: repeat, outcomes: [failed]}
  - {from: test, to: review}
  # An approver's word alone does not stand in for the attestation.
  - {from: review, to: review, kind: repeat, outcomes: [unverified]}
  - {from: review, to: approve, kind: gatedBy}
  - {from: approve, to: publish, kind: gatedBy}
  - {from: publish, to: publish, kind: repeat, outcomes: [failed]}
  - {from: publish, to: released}
  - {from: review, to: refused, outcomes: [failed]}
  - {from: approve, to: refused, outcomes: [failed]}
