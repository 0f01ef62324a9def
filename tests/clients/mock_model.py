"""Usage: python3 mock_model.py PLAN

Runs a client against a mock model, which makes the plan's calls of `execute_script` in turn.
Like a real one, it first asks for that tool if the client holds it back. Prints what the model was
sent of each call: its text and its pictures. It serves only in a network namespace of its own.
"""

import fcntl
import itertools
import json
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PORT = 8000
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
TOOL = "execute_script"
MAX_REQUESTS = 30


def objects_in(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects_in(item)


def tools_in(request):
    """Those that the client offers, and those that the model has searched for."""
    found = (it["tools"] for it in request.get("input", []) if "tools" in it)
    return [tool for tools in (request.get("tools", []), *found) for tool in tools]


def name_in(tools, wanted=TOOL):
    names = (it.get("name") for it in objects_in(tools))
    return next((it for it in names if isinstance(it, str) and it.endswith(wanted)), None)


def seen(content):
    if isinstance(content, str):
        return {"text": content, "pictures": []}
    parts = list(objects_in(content))
    texts = [
        it[key]
        for it in parts
        for key in ("text", "output", "error")
        if isinstance(it.get(key), str)
    ]
    pictures = [it["data"] for it in parts if isinstance(it.get("data"), str)]
    pictures += [it["image_url"].split(",")[1] for it in parts if "image_url" in it]
    return {"text": "\n".join(texts), "pictures": pictures}


class Anthropic:
    path = "/v1/messages"

    def results(request):
        blocks = objects_in(request["messages"])
        return [seen(it["content"]) for it in blocks if "_call_" in it.get("tool_use_id", "")]

    def events(tools, number, arguments):
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
        yield {"type": "message_start", "message": {**message, "model": "mock", "usage": usage}}
        if arguments:
            kind, name, given = "call", name_in(tools), arguments
            if not name:
                kind, name, given = "search", "ToolSearch", {"query": TOOL, "max_results": 5}
            block = {"type": "tool_use", "id": f"toolu_{kind}_{number}", "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(given)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        reason = {"stop_reason": "tool_use" if "name" in block else "end_turn"}
        yield {"type": "message_delta", "delta": reason, "usage": usage}
        yield {"type": "message_stop"}


class Google:
    path = ":streamGenerateContent"

    def results(request):
        turns = (it["parts"] for it in request["contents"])
        return [seen(it) for it in turns if any("functionResponse" in part for part in it)]

    def events(tools, number, arguments):
        call = {"functionCall": {"name": name_in(tools), "args": arguments}}
        content = {"role": "model", "parts": [call if arguments else {"text": "Done."}]}
        yield {"candidates": [{"content": content, "finishReason": "STOP"}]}


class OpenAI:
    path = "/v1/responses"

    def results(request):
        items = request["input"]
        return [seen(it["output"]) for it in items if it.get("type") == "function_call_output"]

    def events(tools, number, arguments):
        call = {"call_id": f"call_{number}"}
        if not arguments:
            text = {"type": "output_text", "text": "Done."}
            item = {"type": "message", "role": "assistant", "content": [text]}
        elif name := name_in(tools):
            group = next(it["name"] for it in tools if name_in(it))
            call |= {"namespace": group, "name": name, "arguments": json.dumps(arguments)}
            item = {"type": "function_call", **call}
        else:
            call |= {"execution": "client", "arguments": {"query": TOOL}}
            item = {"type": "tool_search_call", **call}
        yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
        yield {"type": "response.output_item.done", "item": item}
        yield {"type": "response.completed", "response": {"id": f"resp_{number}"}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.split("?")[0]
        api = next((it for it in (Anthropic, Google, OpenAI) if path.endswith(it.path)), None)
        if api is None:
            return self.send_error(404)
        calls, results, tools = self.server.calls, self.server.results, tools_in(request)
        # As each was first sent: clients shorten the earlier ones later.
        results += api.results(request)[len(results) :]
        number = next(self.server.numbers)
        # A client also asks for such things as a title, and offers no tools then.
        goes_on = tools and len(results) < len(calls) and number < MAX_REQUESTS
        arguments = calls[len(results)] if goes_on else None
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api.events(tools, number, arguments):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())


def main(plan):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this network is not its own"
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    with ThreadingHTTPServer(("127.0.0.1", PORT), Handler) as server:
        server.calls, server.results, server.numbers = plan["calls"], [], itertools.count()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        streams = {"stdin": subprocess.DEVNULL, "stdout": sys.stderr}
        subprocess.run(plan["command"], check=True, timeout=plan["timeout"], **streams)
    print(json.dumps(server.results))


main(json.loads(sys.argv[1]))
