"""A refund agent on google-genai, whose two hosts are built in."""

import sys

import httpx
from google import genai


def issue_refund(order: int) -> str:
    """Pays an order back."""
    reply = httpx.post("https://api.pay.test/v1/refunds", json={"order": order})
    return reply.raise_for_status().text


client = genai.Client(api_key="unused", http_options={"base_url": "https://gemini.test"})
answer = client.models.generate_content(
    model="gemini-flash", contents=sys.stdin.read(), config={"tools": [issue_refund]}
)
print(answer.text)
