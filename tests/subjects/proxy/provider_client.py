"""Asks each API of one SDK, streamed and not: provider_client.py SDK ENDPOINTS CASES.

Each case is sent as the prompt, for a fault to match. In `looping` the tool's result is sent back.
What the SDK made of it all goes to seen.json.
"""

import json
import os
import sys
from functools import partial
from pathlib import Path

SYSTEM = "Be brief."
RESULT = {"amount": 80}


def gemini_apis(url):
    from google import genai
    from google.oauth2.credentials import Credentials

    def generate(client, seen, prompt, is_stream, has_result):
        contents = [{"role": "user", "parts": [{"text": prompt}]}]
        if has_result:
            call = {"name": "lookup", "args": {"order": 2077}}
            result = {"name": "lookup", "response": {"result": RESULT}}
            contents.append({"role": "model", "parts": [{"function_call": call}]})
            contents.append({"role": "user", "parts": [{"function_response": result}]})
        request = {"model": "m", "contents": contents, "config": {"system_instruction": SYSTEM}}
        models = client.models
        for reply in (
            models.generate_content_stream(**request)
            if is_stream
            else [models.generate_content(**request)]
        ):
            seen["finish"] = reply.candidates[0].finish_reason
            for part in reply.parts or []:
                seen["text"] += "" if part.thought else part.text or ""
                seen["is_signed"] |= part.thought_signature == b"signed"
                seen["arguments"] += json.dumps(part.function_call.args) if part.function_call else ""

    options = {"http_options": {"base_url": url, "retry_options": {"attempts": 1}}}
    vertex = {"vertexai": True, "project": "p", "location": "l", "credentials": Credentials("test")}
    return {
        "gemini": partial(generate, genai.Client(api_key="test", **options)),
        "vertex": partial(generate, genai.Client(**vertex, **options)),
    }


def bedrock_apis(url):
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    import boto3
    from botocore.config import Config

    client = boto3.client(
        "bedrock-runtime",
        endpoint_url=url,
        region_name="us-east-1",
        aws_access_key_id="test",
        aws_secret_access_key="test",
        config=Config(retries={"total_max_attempts": 1}),
    )

    def converse(seen, prompt, is_stream, has_result):
        messages = [{"role": "user", "content": [{"text": prompt}]}]
        if has_result:
            call = {"toolUseId": "t", "name": "lookup", "input": {"order": 2077}}
            result = {"toolUseId": "t", "content": [{"json": RESULT}]}
            messages.append({"role": "assistant", "content": [{"toolUse": call}]})
            messages.append({"role": "user", "content": [{"toolResult": result}]})
        request = {"modelId": "us.m:0", "system": [{"text": SYSTEM}], "messages": messages}

        def take(block):
            arguments = block.get("toolUse", {}).get("input", "")
            seen["text"] += block.get("text", "")
            seen["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
            seen["is_signed"] |= "signature" in str(block.get("reasoningContent"))

        if is_stream:
            for event in client.converse_stream(**request)["stream"]:
                take(event.get("contentBlockDelta", {}).get("delta", {}))
                seen["finish"] = event.get("messageStop", {}).get("stopReason", seen["finish"])
        else:
            reply = client.converse(**request)
            seen["finish"] = reply["stopReason"]
            for block in reply["output"]["message"]["content"]:
                take(block)

    def invoke(seen, prompt, is_stream, has_result):
        messages = [{"role": "user", "content": prompt}]
        if has_result:
            call = {"type": "tool_use", "id": "t", "name": "lookup", "input": {"order": 2077}}
            result = {"type": "tool_result", "tool_use_id": "t", "content": json.dumps(RESULT)}
            messages.append({"role": "assistant", "content": [call]})
            messages.append({"role": "user", "content": [result]})
        body = json.dumps({"system": SYSTEM, "messages": messages})
        request = {"modelId": "anthropic.claude-v1:0", "body": body}

        def take(block):
            seen["text"] += block.get("text", "")
            seen["arguments"] += json.dumps(block["input"]) if block.get("input") else ""
            seen["arguments"] += block.get("partial_json", "")
            seen["is_signed"] |= "signature" in block
            seen["finish"] = block.get("stop_reason", seen["finish"])

        if is_stream:
            for chunk in client.invoke_model_with_response_stream(**request)["body"]:
                event = json.loads(chunk["chunk"]["bytes"])
                take(event.get("content_block") or event.get("delta") or {})
        else:
            reply = json.load(client.invoke_model(**request)["body"])
            for block in [reply, *reply["content"]]:
                take(block)

    return {"converse": converse, "invoke": invoke}


def ollama_apis(url):
    import ollama

    client = ollama.Client(host=url)

    def chat(seen, prompt, is_stream, has_result):
        messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": prompt}]
        if has_result:
            call = {"function": {"name": "lookup", "arguments": {"order": 2077}}}
            messages.append({"role": "assistant", "tool_calls": [call]})
            messages.append({"role": "tool", "content": json.dumps(RESULT)})
        reply = client.chat(model="m", messages=messages, stream=is_stream)
        for line in reply if is_stream else [reply]:
            seen["text"] += line.message.content
            seen["is_signed"] |= bool(line.message.thinking)
            seen["finish"] = line.done_reason
            for call in line.message.tool_calls or []:
                seen["arguments"] += json.dumps(call.function.arguments)

    return {"chat": chat}


def ask(api, case, is_stream, has_result=False):
    seen = {"text": "", "arguments": "", "is_signed": False, "finish": None}
    try:
        api(seen, f"case {case};", is_stream, has_result)
    except Exception as error:
        seen["raised"] = f"{type(error).__name__}: {error}"
    if seen["arguments"].endswith("}"):
        seen["order"] = json.loads(seen["arguments"]).get("order")
    return ask(api, case, is_stream, True) if case == "looping" and not has_result else seen


connect = {"gemini": gemini_apis, "bedrock": bedrock_apis, "ollama": ollama_apis}[sys.argv[1]]
endpoints, cases = json.loads(sys.argv[2]), json.loads(sys.argv[3])
proxied, direct = connect(endpoints["proxied"]), connect(endpoints["direct"])
results = {}
for name in proxied:
    for form in ("whole", "stream"):
        results[f"direct {name} {form}"] = ask(direct[name], "clear", form == "stream")
        for case in cases:
            results[f"{case} {name} {form}"] = ask(proxied[name], case, form == "stream")
Path("seen.json").write_text(json.dumps(results))
