"""A client that can show the hub's questions, in either of the protocol's two ways."""

import contextlib

from .answer import Answer
from .system import wait_until

#: A request from the server in mid-call, and a call that is sent again with the answer.
STYLES = ["2025-11-25", "2026-07-28"]
CAPABILITIES = {"elicitation": {"form": {}}}
CLIENT = {"name": "a client", "version": "1"}


def accept(decision):
    return {"action": "accept", "content": {"decision": decision}}


class Asked:
    """One call that has come to a question."""

    def __init__(self, client, params, request_id, question, handle):
        self.client, self.params, self.request_id, self.handle = client, params, request_id, handle
        self.message = question["message"]
        self.schema = question["requestedSchema"]
        self.options = self.schema["properties"]["decision"]["enum"]

    def reply(self, answer):
        """Gives the call's `Answer`, or its next question. A word is a choice in the form."""
        return self.client.follow(self.params, self.send(answer))

    def send(self, answer):
        answer = accept(answer) if isinstance(answer, str) else answer
        if self.client.is_stateless:
            again = {"requestState": self.handle, "inputResponses": {"decision": answer}}
            return self.client.hub.send("tools/call", {**self.params, **again})
        self.client.hub._send_message({"id": self.handle, "result": answer}, None)
        return self.request_id


class Client:
    def __init__(self, hub, style):
        self.hub, self.is_stateless, self.meta = hub, style == STYLES[1], {}
        self._seen = 0
        if self.is_stateless:
            keys = {
                "protocolVersion": style,
                "clientCapabilities": CAPABILITIES,
                "clientInfo": CLIENT,
            }
            self.meta = {"_meta": {f"io.modelcontextprotocol/{k}": v for k, v in keys.items()}}
        else:
            opening = {"protocolVersion": style, "capabilities": CAPABILITIES, "clientInfo": CLIENT}
            hub.request("initialize", opening)
            hub.notify("notifications/initialized")

    @classmethod
    @contextlib.contextmanager
    def served(cls, home, style=STYLES[0]):
        with home.serve(initialize=False) as hub:
            yield cls(hub, style)

    def execute(self, target, script, **options):
        """An `Answer`, or `Asked`."""
        return self._call("execute_script", target_app=target, script_content=script, **options)

    def state(self, target, **options):
        return self._call("get_state", target_app=target, **options)

    def follow(self, params, request_id):
        def questions():
            return [it for it in self.hub.notifications if it["method"] == "elicitation/create"]

        wait_until(lambda: request_id in self.hub.responses or questions()[self._seen :])
        if request_id not in self.hub.responses:
            request = questions()[self._seen]
            self._seen += 1
            return Asked(self, params, request_id, request["params"], request["id"])
        result = self.hub.wait(request_id)["result"]
        if result.get("resultType") == "input_required":
            question = result["inputRequests"]["decision"]["params"]
            return Asked(self, params, request_id, question, result["requestState"])
        return Answer(result, None)

    def _call(self, tool, **arguments):
        params = {"name": tool, "arguments": arguments, **self.meta}
        return self.follow(params, self.hub.send("tools/call", params))
