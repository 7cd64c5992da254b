"""A loopback server that speaks the APIs of OpenAI, Azure, Anthropic, Gemini, Ollama and Bedrock.

It answers the ticket task of world.py and keeps its own bill. A `hook(call)` may return (status,
body, headers) to send instead, or change the call's `text`, `finish`, `limit`, `thought`, `cached`
or `patch`.
"""

import json
import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from tests.world import World

KEY = "dummy-key-for-loopback"


@dataclass
class Call:
    api: str
    model: str
    body: dict
    texts: list[str]
    limit: int | None
    settings: dict
    schema: dict | None = None
    tool: str | None = None
    number: int = 0
    text: str | None = None
    finish: str = "stop"
    thought: int = 0
    cached: int = 0
    patch: Callable[[dict], object] | None = None

    @property
    def prompt(self):
        return "\n".join(self.texts)


def text_of(content):
    if isinstance(content, str):
        return content
    return "".join(part.get("text", "") for part in content or [])


def texts_of(system, messages, key="content"):
    texts = [text_of(message.get(key)) for message in messages]
    return [text_of(system), *texts] if system else texts


def parse(path, body):
    if "/chat/completions" in path:
        limit = body.get("max_completion_tokens") or body.get("max_tokens")
        call = Call("chat", body.get("model"), body, texts_of("", body["messages"]), limit, body)
        call.schema = (body.get("response_format") or {}).get("json_schema", {}).get("schema")
        if body.get("tools"):
            function = body["tools"][0]["function"]
            call.tool, call.schema = function["name"], function["parameters"]
    elif path.endswith("/responses"):
        texts = texts_of("", body["input"])
        call = Call("responses", body["model"], body, texts, body.get("max_output_tokens"), body)
        call.schema = body.get("text", {}).get("format", {}).get("schema")
    elif "/v1/messages" in path or path.endswith("/invoke"):
        texts = texts_of(body.get("system"), body["messages"])
        api = "invoke" if path.endswith("/invoke") else "anthropic"
        call = Call(api, body.get("model", path), body, texts, body["max_tokens"], body)
        call.schema = body.get("output_config", {}).get("format", {}).get("schema")
        if body.get("tools"):
            call.tool, call.schema = body["tools"][0]["name"], body["tools"][0]["input_schema"]
    elif ":generateContent" in path:
        config = body.get("generationConfig", {})
        texts = texts_of(body.get("systemInstruction", {}).get("parts"), body["contents"], "parts")
        call = Call("gemini", path, body, texts, config.get("maxOutputTokens"), config)
        call.schema = config.get("responseJsonSchema")
    elif path == "/api/chat":
        options, texts = body.get("options", {}), texts_of("", body["messages"])
        call = Call("ollama", body["model"], body, texts, options.get("num_predict"), options)
        call.schema = body["format"] if isinstance(body.get("format"), dict) else None
    else:
        config, model = body.get("inferenceConfig", {}), unquote(path.split("/")[2])
        texts = texts_of(body.get("system"), body["messages"])
        call = Call("converse", model, body, texts, config.get("maxTokens"), config)
        if body.get("toolConfig"):
            tool = body["toolConfig"]["tools"][0]["toolSpec"]
            call.tool, call.schema = tool["name"], tool["inputSchema"]["json"]
    return call


def error(call, status, message, wait=None):
    """An error in the form of the call's API. `wait` is in seconds."""
    headers = {} if wait is None else {"Retry-After": str(wait)}
    if call.api == "anthropic":
        return status, {"type": "error", "error": {"type": "error", "message": message}}, headers
    if call.api == "gemini":
        retry = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{wait}s"}
        details = [] if wait is None else [retry]
        return status, {"error": {"code": status, "message": message, "details": details}}, {}
    if call.api == "ollama":
        return status, {"error": message}, headers
    if call.api in ("converse", "invoke"):
        names = {429: "Throttling", 503: "ServiceUnavailable", 403: "AccessDenied"}
        name = names.get(status, "Validation") + "Exception"
        return status, {"message": message}, headers | {"x-amzn-ErrorType": name}
    return status, {"error": {"message": message, "type": "error", "code": None}}, headers


def rejection(call):
    """Why the real provider would turn this call down, if it would."""
    sent = {
        name.replace("topP", "top_p") for name, value in call.settings.items() if value is not None
    }
    if re.match(r"o\d|gpt-5", call.model or ""):
        for name in sent & {"temperature", "top_p", "stop", "max_tokens"}:
            return f"Unsupported parameter: '{name}' is not supported with this model."
    if "claude" in (call.model or ""):
        if "temperature" in sent and re.search("(opus|sonnet|fable)-5", call.model):
            return "`temperature` is deprecated for this model."
        if sent >= {"temperature", "top_p"}:
            return "`temperature` and `top_p` cannot both be specified for this model."
        if call.limit and call.limit <= call.body.get("thinking", {}).get("budget_tokens", 0):
            return "`max_tokens` must be greater than `thinking.budget_tokens`."
    return None


def as_chat(call, read, wrote):
    message, finish = {"role": "assistant", "content": call.text}, call.finish
    if call.tool and finish == "stop":
        function = {"name": call.tool, "arguments": call.text}
        message["tool_calls"] = [{"id": "c", "type": "function", "function": function}]
        message["content"], finish = None, "tool_calls"
    return {
        "id": "x",
        "object": "chat.completion",
        "created": 0,
        "model": call.model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": wrote,
            "total_tokens": read + wrote,
            "prompt_tokens_details": {"cached_tokens": call.cached},
        },
    }


def as_responses(call, read, wrote):
    part = {"type": "output_text", "text": call.text, "annotations": []}
    if call.finish == "refusal":
        part = {"type": "refusal", "refusal": "I cannot help with that."}
    message = {"type": "message", "id": "m", "role": "assistant", "content": [part]}
    cut_off = call.finish == "length"
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 0,
        "model": call.model,
        "status": "incomplete" if cut_off else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if cut_off else None,
        "output": [message],
        "text": call.body.get("text"),
        "usage": {
            "input_tokens": read,
            "output_tokens": wrote,
            "total_tokens": read + wrote,
            "input_tokens_details": {"cached_tokens": call.cached},
            "output_tokens_details": {"reasoning_tokens": call.thought},
        },
    }


def stop_reason(call):
    reasons = {"stop": "tool_use" if call.tool else "end_turn", "length": "max_tokens"}
    return reasons.get(call.finish, call.finish)


def as_anthropic(call, read, wrote):
    block = {"type": "text", "text": call.text}
    if stop_reason(call) == "tool_use":
        block = {"type": "tool_use", "id": "t", "name": call.tool, "input": json.loads(call.text)}
    return {
        "id": "m",
        "type": "message",
        "role": "assistant",
        "model": call.model,
        "content": [block],
        "stop_reason": stop_reason(call),
        "usage": {
            "input_tokens": read - call.cached,
            "cache_read_input_tokens": call.cached,
            "output_tokens": wrote,
        },
    }


def as_gemini(call, read, wrote):
    candidate = {
        "content": {"role": "model", "parts": [{"text": call.text}] if call.text else []},
        "finishReason": {"stop": "STOP", "length": "MAX_TOKENS"}.get(call.finish, call.finish),
    }
    usage = {
        "promptTokenCount": read,
        "cachedContentTokenCount": call.cached,
        "candidatesTokenCount": wrote - call.thought,
        "thoughtsTokenCount": call.thought,
        "totalTokenCount": read + wrote,
    }
    return {"candidates": [candidate], "modelVersion": "gemini", "usageMetadata": usage}


def as_ollama(call, read, wrote):
    return {
        "model": call.model,
        "message": {"role": "assistant", "content": call.text},
        "done": True,
        "done_reason": call.finish,
        "prompt_eval_count": read,
        "eval_count": wrote,
    }


def as_converse(call, read, wrote):
    block = {"text": call.text}
    if stop_reason(call) == "tool_use":
        block = {"toolUse": {"toolUseId": "t", "name": call.tool, "input": json.loads(call.text)}}
    return {
        "output": {"message": {"role": "assistant", "content": [block]}},
        "stopReason": stop_reason(call),
        "usage": {
            "inputTokens": read - call.cached,
            "cacheReadInputTokens": call.cached,
            "outputTokens": wrote,
            "totalTokens": read + wrote,
        },
        "metrics": {"latencyMs": 1},
    }


FORMS = {
    "chat": as_chat,
    "responses": as_responses,
    "anthropic": as_anthropic,
    "invoke": as_anthropic,
    "gemini": as_gemini,
    "ollama": as_ollama,
    "converse": as_converse,
}


class Provider:
    def __init__(self):
        self.lock = threading.Lock()
        self.reset()

    def reset(self):
        self.hook, self.world, self.seen = None, World(repeatable=True), []
        self.calls = self.read = self.wrote = 0
        self.seconds_a_byte = 0

    @property
    def tokens(self):
        return self.read + self.wrote

    def serve(self, path, body):
        call = parse(path, body)
        with self.lock:
            self.seen.append(call)
            call.number = len(self.seen)
        if reason := rejection(call):
            return error(call, 400, reason)
        if self.hook and (instead := self.hook(call)):
            return instead
        if call.text is None:
            call.text = self.world.reply(
                {
                    "model": "optimizer" if call.schema else "target",
                    "messages": [{"content": text} for text in call.texts],
                    "response_format": {"json_schema": {"schema": call.schema}},
                }
            )
        if call.limit and call.thought + len(call.text) / 4 > call.limit:
            call.thought = min(call.thought, call.limit)
            call.text, call.finish = call.text[: 4 * (call.limit - call.thought)], "length"
        read, wrote = len(call.prompt) // 4 + 8, call.thought + -(-len(call.text) // 4)
        with self.lock:
            self.calls += 1
            self.read += read
            self.wrote += wrote
        reply = FORMS[call.api](call, read, wrote)
        if call.patch:
            call.patch(reply)
        counts = {
            "x-amzn-bedrock-input-token-count": str(read - call.cached),
            "x-amzn-bedrock-cache-read-input-token-count": str(call.cached),
            "x-amzn-bedrock-output-token-count": str(wrote),
        }
        return 200, reply, counts if call.api == "invoke" else {}

    @property
    def environment(self):
        """The variables that point every client at this server, with dummy credentials."""
        addresses = """AWS_ENDPOINT_URL AZURE_OPENAI_ENDPOINT ANTHROPIC_BASE_URL ANTHROPIC_API_URL
            GOOGLE_GEMINI_BASE_URL OLLAMA_HOST GROQ_API_BASE GROQ_BASE_URL"""
        keys = """AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY OPENAI_API_KEY AZURE_OPENAI_API_KEY
            ANTHROPIC_API_KEY GOOGLE_API_KEY GROQ_API_KEY"""
        return {
            **dict.fromkeys(addresses.split(), self.url),
            **dict.fromkeys(keys.split(), KEY),
            **dict.fromkeys(["NO_PROXY", "no_proxy"], "127.0.0.1"),
            **dict.fromkeys(["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"], "/dev/null"),
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_REGION": "us-east-1",
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_VERSION": "2024-10-21",
            "GOOGLE_GENAI_USE_VERTEXAI": "false",
        }

    def __enter__(self):
        provider = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status, payload, headers = provider.serve(self.path, body)
                data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
                self.send_response(status)
                for name, value in {"Content-Type": "application/json", **headers}.items():
                    self.send_header(name, value)
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                while provider.seconds_a_byte and data:
                    self.wfile.write(data[:1])
                    data = data[1:]
                    time.sleep(provider.seconds_a_byte)
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 256

        self.server = Server(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()
