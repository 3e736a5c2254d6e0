schema: agent-graph.action.v1
id: test
runner: command
effect: read
command: make test
