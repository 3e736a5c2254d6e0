schema: agent-graph.action.v1
id: publish
runner: command
effect: external
command: git push --follow-tags
