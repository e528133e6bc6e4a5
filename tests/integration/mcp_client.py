"""A script: the official MCP client, of either major version, lists a server's tools and makes some calls.

Its argument is JSON with `calls`, and either `url` and `key`, or a server's `command` and `args`.
"""

import asyncio
import json
import os
import sys
from contextlib import AsyncExitStack
from importlib.metadata import version

from mcp import ClientSession, StdioServerParameters
from mcp.client import streamable_http
from mcp.client.stdio import stdio_client

MAJOR = int(version("mcp").split(".")[0])


def transport(job):
    if "url" not in job:
        return stdio_client(StdioServerParameters(command=job["command"], args=job["args"], env=dict(os.environ)))
    headers = {"Authorization": f"Bearer {job['key']}"}
    if MAJOR == 1:
        return streamable_http.streamablehttp_client(job["url"], headers=headers)
    import httpx2

    return streamable_http.streamable_http_client(job["url"], http_client=httpx2.AsyncClient(headers=headers))


async def main(job):
    faults = []

    async def note(message):
        if isinstance(message, Exception):
            faults.append(repr(message))

    async with AsyncExitStack() as stack:
        if MAJOR == 1:
            streams = await stack.enter_async_context(transport(job))
            client = await stack.enter_async_context(ClientSession(*streams[:2], message_handler=note))
            await client.initialize()
        else:
            from mcp import Client

            client = await stack.enter_async_context(Client(transport(job), message_handler=note))
        replies = [await client.list_tools()] + [await client.call_tool(*call) for call in job["calls"]]
    listing, *results = (reply.model_dump(mode="json", by_alias=True) for reply in replies)
    print(json.dumps({"major": MAJOR, "tools": listing["tools"], "results": results, "faults": faults}))


if __name__ == "__main__":
    asyncio.run(main(json.loads(sys.argv[1])))
