"""A stand-in for the OpenAI and Anthropic APIs on loopback.

It calls a tool with the arguments in its script. Once it is sent a tool's result, it answers with that result.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self, script):
        """`script` maps a tool's name to the arguments of its calls, in order. The last ones repeat."""
        super().__init__(("127.0.0.1", 0), Handler)
        self.script = {name: list(calls) for name, calls in script.items()}
        self.requests = []
        self.strays = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()
        assert self.strays == []

    @property
    def environment(self):
        """Points the SDKs here. As the proxy too, this catches any request that is meant for another host."""
        url = f"http://127.0.0.1:{self.server_port}"
        proxies = {"http_proxy": url, "https_proxy": url, "all_proxy": url, "no_proxy": "127.0.0.1"}
        return {
            **proxies,
            **{name.upper(): value for name, value in proxies.items()},
            "OPENAI_BASE_URL": f"{url}/v1",
            "OPENAI_API_KEY": "scripted",
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "scripted",
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
            "LANGSMITH_TRACING": "false",
        }

    def next_call(self, request):
        offered = [tool.get("function", tool)["name"] for tool in request["tools"]]
        name = next(name for name in offered if name in self.script)
        calls = self.script[name]
        return name, calls.pop(0) if len(calls) > 1 else calls[0]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        answer = {"/v1/chat/completions": chat, "/v1/responses": responses, "/v1/messages": messages}.get(self.path)
        if answer is None:
            return self.do_CONNECT()
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        body = json.dumps({"id": "reply", "model": request["model"], **answer(self.server, request)}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body)

    def do_CONNECT(self):
        self.server.strays.append(self.path)
        self.send_error(403)

    do_GET = do_CONNECT

    def log_message(self, *details):
        pass


def chat(model, request):
    last = request["messages"][-1]
    if last["role"] == "tool":
        message, reason = {"content": last["content"]}, "stop"
    else:
        name, arguments = model.next_call(request)
        call = {"id": "call_1", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        message, reason = {"content": None, "tool_calls": [call]}, "tool_calls"
    return {
        "object": "chat.completion",
        "created": 1,
        "choices": [{"index": 0, "finish_reason": reason, "message": {"role": "assistant", **message}}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    }


def responses(model, request):
    last = request["input"][-1]
    if isinstance(last, dict) and last.get("type") == "function_call_output":
        text = {"type": "output_text", "text": last["output"], "annotations": []}
        item = {"type": "message", "role": "assistant", "content": [text]}
    else:
        name, arguments = model.next_call(request)
        item = {"type": "function_call", "call_id": "call_1", "name": name, "arguments": json.dumps(arguments)}
    return {
        "object": "response",
        "created_at": 1,
        "status": "completed",
        "output": [{"id": "item_1", "status": "completed", **item}],
        "parallel_tool_calls": False,
        "tool_choice": "auto",
        "tools": [],
    }


def messages(model, request):
    name, arguments = model.next_call(request)
    return {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "tool_use", "id": "call_1", "name": name, "input": arguments}],
        "stop_reason": "tool_use",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }
