"""Asks each API with its official SDK, streamed and not: model_client.py ENDPOINTS CASES.

ENDPOINTS maps a name to the base urls of OpenAI and Anthropic. Each case is sent as the model's
name, for a fault to match. What the SDKs made of it all goes to seen.json.
"""

import json
import sys
from pathlib import Path

import anthropic
import openai

PROMPT = [{"role": "user", "content": "Where is order 1042?"}]


def chat(client, seen, is_stream, **request):
    def take(message, finish):
        seen["text"] += message.content or ""
        seen["arguments"] += "".join(call.function.arguments for call in message.tool_calls or [])
        seen["refused"] |= bool(message.refusal)
        seen["finish"] = finish or seen["finish"]

    reply = client.chat.completions.create(messages=PROMPT, stream=is_stream, **request)
    for part in reply if is_stream else [reply]:
        seen["raw"].append(part.to_dict())
        for choice in part.choices:
            take(choice.delta if is_stream else choice.message, choice.finish_reason)


def responses(client, seen, is_stream, **request):
    if is_stream:
        with client.responses.stream(input=PROMPT, **request) as events:
            for event in events:
                if event.type == "response.output_text.delta":
                    seen["text"] += event.delta
                elif event.type == "response.function_call_arguments.delta":
                    seen["arguments"] += event.delta
                elif event.type in ("response.completed", "response.incomplete"):
                    take_response(event.response, seen)
    else:
        take_response(client.responses.create(input=PROMPT, **request), seen)


def take_response(response, seen):
    seen["raw"].append(response.to_dict(warnings=False))
    seen["text"], seen["finish"] = response.output_text, response.status
    seen["arguments"] = "".join(getattr(item, "arguments", "") for item in response.output)
    parts = [part for item in response.output for part in getattr(item, "content", [])]
    seen["refused"] = any(part.type == "refusal" for part in parts)


def messages(client, seen, is_stream, **request):
    request |= {"messages": PROMPT, "max_tokens": 100}
    if is_stream:
        with client.messages.stream(**request) as events:
            for event in events:
                seen["text"] += event.text if event.type == "text" else ""
                seen["arguments"] += event.partial_json if event.type == "input_json" else ""
            message = events.current_message_snapshot
    else:
        message = client.messages.create(**request)
        for block in message.content:
            seen["text"] += getattr(block, "text", "")
            seen["arguments"] += json.dumps(block.input) if block.type == "tool_use" else ""
    seen["raw"].append(message.to_dict(warnings=False))
    seen["finish"], seen["refused"] = message.stop_reason, message.stop_reason == "refusal"


def ask(api, client, case, is_stream):
    seen = {"text": "", "arguments": "", "refused": False, "finish": None, "raw": []}
    client = client.with_options(max_retries=2 if case == "retried" else 0)
    try:
        api(client, seen, is_stream, model=case)
    except Exception as error:
        seen |= {"raised": type(error).__name__, "error": f"{error} {getattr(error, 'body', '')}"}
    return seen


def tour(openai_url, anthropic_url):
    of_openai = openai.OpenAI(base_url=openai_url, api_key="test")
    of_anthropic = anthropic.Anthropic(base_url=anthropic_url, api_key="test")
    return {
        f"{case} {api.__name__} {form}": ask(api, client, case, form == "stream")
        for case in json.loads(sys.argv[2])
        for api, client in [(chat, of_openai), (responses, of_openai), (messages, of_anthropic)]
        for form in ("whole", "stream")
    }


endpoints = json.loads(sys.argv[1])
Path("seen.json").write_text(json.dumps({name: tour(*urls) for name, urls in endpoints.items()}))
