schema: agent-graph.action.v1
id: fix
runner: agent
effect: write
skill: skills/fix/SKILL.md
