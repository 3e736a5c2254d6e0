"""Stores and recalls with the official Python MCP client: mcp_client.py CG_PROGRAM ENVIRONMENT_JSON WORD."""

import asyncio
import json
import sys

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


async def main(program, environment, word):
    env = json.loads(environment)
    for transport in ("http", "stdio"):
        for mode in ("auto", "legacy"):
            if transport == "http":
                http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {env['CG_AGENT_KEY']}"})
                server = streamable_http_client(f"{env['CG_SERVER_URL']}/mcp", http_client=http)
            else:
                server = StdioServerParameters(command=program, args=["mcp"], env=env)
            async with Client(server, mode=mode) as client:
                topic = f"{word}{transport}{mode}"
                tools = await client.list_tools()
                await client.call_tool("contextgraph_store", {"content": f"The {topic} queue drains at night."})
                hits = json.loads((await client.call_tool("contextgraph_recall", {"query": topic})).content[0].text)
                found = "found" if topic in hits[0]["statement"] else "missed"
                print(transport, client.protocol_version, len(tools.tools), found)


asyncio.run(main(*sys.argv[1:]))
