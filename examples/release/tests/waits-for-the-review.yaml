schema: agent-graph.test.v1
name: an unattested review holds the release
graph: release
entry: default
state:
  facts: {review: {validation_status: unreviewed}}
  outcomes: {release/test: completed, release/review: completed}
expect: {statusCode: waiting-user, primaryNode: review, requiredResources: [review]}
