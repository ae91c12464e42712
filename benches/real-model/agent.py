"""A refund agent on the OpenAI SDK, whose functions call a payments service over HTTP.

A model this small seldom chains tools by itself, so it is offered one at a time. Whether it calls
it, the arguments and the answer are its own.
"""

import json
import os
import sys
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from openai import OpenAI, omit

ORDER = {"order": {"type": "integer"}}
TOOLS = {
    "lookup_order": ("Look up an order.", ORDER),
    "issue_refund": ("Refund an amount for an order.", {**ORDER, "amount": {"type": "number"}}),
}


def describe(name: str) -> dict:
    about, fields = TOOLS[name]
    parameters = {"type": "object", "properties": fields, "required": list(fields)}
    return {"type": "function", "function": {"name": name, "description": about, "parameters": parameters}}


def call(name: str, arguments: str) -> str:
    try:
        with urlopen(Request(f"{os.environ['PAY']}/{name}", arguments.encode())) as reply:
            return reply.read().decode()
    except HTTPError as error:
        return f"Error {error.code}: {error.read().decode()}"
    except OSError as error:
        return f"Error: {error}"


def ask(*tools: str) -> str:
    """Runs the tools that the model asks for, and gives the last result, or else the model's words."""
    offered = [describe(name) for name in tools] or omit
    reply = client.chat.completions.create(
        model="smollm2", messages=history, tools=offered, temperature=0.7, max_tokens=60
    ).choices[0].message
    history.append(reply.model_dump(exclude_none=True))
    result = reply.content or ""
    for asked in reply.tool_calls or []:
        result = call(asked.function.name, asked.function.arguments)
        history.append({"role": "tool", "tool_call_id": asked.id, "content": result})
    return result


client = OpenAI(api_key="not-needed")
history: list = [
    {"role": "system", "content": "You handle refunds for a shop."},
    {"role": "user", "content": sys.stdin.read()},
]
ask("lookup_order")
history.append({"role": "user", "content": "Now issue the refund."})
if ask("issue_refund").startswith("Error"):
    ask("issue_refund")
history.append({"role": "user", "content": "Tell me in one or two plain sentences where my refund stands."})
print(ask())
