"""Usage: python3 mock_model.py PLAN

Runs a client against a mock model, which makes the plan's calls of `execute_script` in turn.
Prints what the model was sent of each: its text and its pictures. It serves only in a network
namespace of its own.
"""

import fcntl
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


def objects_in(value):
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects_in(item)


def tool_name(request):
    names = (it.get("name") for it in objects_in(request.get("tools")))
    return next((it for it in names if isinstance(it, str) and it.endswith(TOOL)), None)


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
        return [seen(it["content"]) for it in blocks if it.get("type") == "tool_result"]

    def events(request, number, arguments):
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "content": []}
        yield {"type": "message_start", "message": {**message, "model": "mock", "usage": usage}}
        if arguments:
            block = {
                "type": "tool_use",
                "id": f"toolu_{number}",
                "name": tool_name(request),
                "input": {},
            }
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        else:
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        reason = {"stop_reason": "tool_use" if arguments else "end_turn"}
        yield {"type": "message_delta", "delta": reason, "usage": usage}
        yield {"type": "message_stop"}


class Google:
    path = ":streamGenerateContent"

    def results(request):
        turns = (it["parts"] for it in request["contents"])
        return [seen(it) for it in turns if any("functionResponse" in part for part in it)]

    def events(request, number, arguments):
        call = {"functionCall": {"name": tool_name(request), "args": arguments}}
        content = {"role": "model", "parts": [call if arguments else {"text": "Done."}]}
        yield {"candidates": [{"content": content, "finishReason": "STOP"}]}


class OpenAI:
    path = "/v1/responses"

    def results(request):
        items = request["input"]
        return [seen(it["output"]) for it in items if it.get("type") == "function_call_output"]

    def events(request, number, arguments):
        text = {"type": "output_text", "text": "Done."}
        item = {"type": "message", "role": "assistant", "content": [text]}
        if arguments:
            item = {
                "type": "function_call",
                "call_id": f"call_{number}",
                "name": tool_name(request),
            }
            item["arguments"] = json.dumps(arguments)
            for group in request["tools"]:
                if group["type"] == "namespace" and tool_name(group):
                    item["namespace"] = group["name"]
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
        calls, results = self.server.calls, self.server.results
        # A client also asks for such things as a title, and offers no tools then.
        is_offered = tool_name(request) is not None
        if is_offered:
            # As each was first sent: clients shorten the earlier ones later.
            results += api.results(request)[len(results) :]
        arguments = calls[len(results)] if is_offered and len(results) < len(calls) else None
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in api.events(request, len(results), arguments):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())


def main(plan):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "this network is not its own"
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    with ThreadingHTTPServer(("127.0.0.1", PORT), Handler) as server:
        server.calls, server.results = plan["calls"], []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        streams = {"stdin": subprocess.DEVNULL, "stdout": sys.stderr}
        subprocess.run(plan["command"], check=True, timeout=plan["timeout"], **streams)
    print(json.dumps(server.results))


main(json.loads(sys.argv[1]))
