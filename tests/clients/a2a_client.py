"""Stores, recalls and packs with the official A2A client. The arguments are the service's address and a key."""

import asyncio
import json
import sys

import httpx
from a2a.client import ClientConfig, create_client
from a2a.types import GetTaskRequest, ListTasksRequest, Message, SendMessageRequest
from google.protobuf.json_format import MessageToDict, ParseDict


async def main(url, key):
    http = httpx.AsyncClient(headers={"Authorization": f"Bearer {key}"}, trust_env=False)
    plain, streaming = [await create_client(url, ClientConfig(streaming=it, httpx_client=http)) for it in (False, True)]

    async def send(client, *parts):
        message = ParseDict({"messageId": "1", "role": "ROLE_USER", "parts": list(parts)}, Message())
        return [MessageToDict(event) async for event in client.send_message(SendMessageRequest(message=message))]

    [stored] = await send(plain, {"data": {"skill": "store", "visibility": "org"}}, {"text": "Dana owns billing."})
    [recalled] = await send(plain, {"text": "Who owns billing?"})
    packed = await send(streaming, {"data": {"skill": "pack", "query": "billing", "token_budget": 200}})
    again = MessageToDict(await plain.get_task(GetTaskRequest(id=recalled["task"]["id"])))
    listed = MessageToDict(await plain.list_tasks(ListTasksRequest(page_size=2)))
    print(json.dumps({"stored": stored, "recalled": recalled, "packed": packed, "again": again, "listed": listed}))


asyncio.run(main(*sys.argv[1:]))
