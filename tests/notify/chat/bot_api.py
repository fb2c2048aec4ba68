"""A local server that behaves as https://core.telegram.org/bots/api says, and a phone to use it.

It refuses what Telegram refuses, so a message that breaks a documented limit fails a test. That the
earlier of two polls gets the 409 is not in that page, and follows Telegram's own server.
"""

import email
import email.policy
import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl

TOKEN = "123456789:hunter2_abcdefg"
_JSON_FIELDS = ("chat_id", "message_thread_id", "reply_markup", "reply_parameters", "media")
_JSON_FIELDS += ("disable_notification", "link_preview_options", "message_id")
_USUAL_UPDATES = ["message", "edited_message", "channel_post", "callback_query"]


class Refusal(Exception):
    def __init__(self, status, description, **parameters):
        self.answer = {"ok": False, "error_code": status, "description": description}
        self.answer |= {"parameters": parameters} if parameters else {}


@dataclass
class Sent:
    """A message from the bot, as it stands now."""

    id: int
    chat: int
    text: str
    fields: dict
    files: dict = field(default_factory=dict)
    #: For each row, each label's callback data.
    keyboard: list = field(default_factory=list)

    @property
    def labels(self):
        return [list(row) for row in self.keyboard]

    def data(self, label):
        return {name: data for row in self.keyboard for name, data in row.items()}[label]


def _read_fields(kind, body):
    if kind.startswith("application/json"):
        return json.loads(body), {}
    if not kind.startswith("multipart"):
        fields, files = dict(parse_qsl(body.decode())), {}
    else:
        head, fields, files = f"Content-Type: {kind}\r\n\r\n".encode(), {}, {}
        for part in email.message_from_bytes(head + body, policy=email.policy.HTTP).iter_parts():
            name = part.get_param("name", header="content-disposition")
            content = part.get_payload(decode=True)
            (files if part.get_filename() else fields)[name] = (
                content if part.get_filename() else content.decode()
            )
    parsed = {name: json.loads(fields[name]) for name in _JSON_FIELDS if name in fields}
    return fields | parsed, files


def _require(condition, description):
    if not condition:
        raise Refusal(400, f"Bad Request: {description}")


def _length(text):
    return len(text.encode("utf-16-le")) // 2


def _keyboard(fields):
    rows = fields.get("reply_markup", {}).get("inline_keyboard", [])
    sizes = [len(button["callback_data"].encode()) for row in rows for button in row]
    _require(all(1 <= size <= 64 for size in sizes), "BUTTON_DATA_INVALID")
    _require(len(sizes) <= 100, "reply markup is too long")
    return [{button["text"]: button["callback_data"] for button in row} for row in rows]


class BotApi:
    def __init__(self):
        self.messages, self.calls = [], []
        #: For each tap's id, what the bot answered.
        self.notices = {}
        self.queue, self.next_update = [], 815_000_000
        self.webhook, self.allowed_updates = "", _USUAL_UPDATES
        self.channels, self.public_groups = set(), set()
        #: Called with each method and its fields. It may raise a `Refusal`.
        self.before = lambda method, fields: None
        self.waiting_poll = None
        self._changed = threading.Condition()
        self._ids = count(1)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._server.server_port}/bot"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._cut_poll_off()
        self._server.shutdown()
        self._server.server_close()

    # What a person does in Telegram.

    def cards(self, chat=None):
        return [each for each in self.messages if each.keyboard and chat in (None, each.chat)]

    def tap(self, message, label=None, *, data=None):
        tap = {"id": f"tap{next(self._ids)}", "from": {"id": 7}, "chat_instance": "1"}
        tap |= {"message": self._shown(message), "data": data or message.data(label)}
        self._push("callback_query", tap)
        return tap["id"]

    def write(self, chat, text, reply_to=None, edited=False):
        message = {"message_id": next(self._ids), "date": 1, "chat": self._chat(chat), "text": text}
        message |= {"reply_to_message": self._shown(reply_to)} if reply_to else {}
        kind = "channel_post" if chat in self.channels else "message"
        self._push(f"edited_{kind}" if edited else kind, message)

    def set_webhook(self, url):
        self.webhook = url
        self._cut_poll_off()

    def _push(self, kind, content):
        with self._changed:
            if kind in self.allowed_updates:
                self.queue.append({"update_id": self.next_update, kind: content})
                self.next_update += 1
                self._changed.notify_all()

    def _chat(self, chat):
        kind = "channel" if chat in self.channels else "private" if chat > 0 else "supergroup"
        has_name = chat > 0 or chat in self.public_groups
        return {"id": chat, "type": kind} | ({"username": "ourfarm"} if has_name else {})

    def _shown(self, message):
        words = {"caption" if message.files else "text": message.text}
        return {"message_id": message.id, "date": 1, "chat": self._chat(message.chat), **words}

    # The API. Its methods' names are not case-sensitive.

    def _handler(self):
        api = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("content-length", 0)))
                answer = api._answer(self.path, self.headers.get("content-type", ""), body)
                data = json.dumps(answer).encode()
                with suppress(ConnectionError):
                    self.send_response(answer.get("error_code", 200))
                    self.send_header("content-length", len(data))
                    self.end_headers()
                    self.wfile.write(data)

            def log_message(self, *_):
                pass

        return Handler

    def _answer(self, path, kind, body):
        token, method = path.removeprefix("/bot").split("/")
        fields, files = _read_fields(kind, body)
        self.calls.append(method)
        try:
            if token != TOKEN:
                raise Refusal(401, "Unauthorized")
            self.before(method, fields)
            return {"ok": True, "result": getattr(self, f"_do_{method.lower()}")(fields, files)}
        except Refusal as refusal:
            return refusal.answer

    def _cut_poll_off(self):
        with self._changed:
            self.waiting_poll = None
            self._changed.notify_all()

    def _do_getme(self, *_):
        return {"id": 123456789, "is_bot": True, "first_name": "Byre", "username": "our_farm_bot"}

    def _do_getupdates(self, fields, _):
        if self.webhook:
            raise Refusal(409, "Conflict: can't use getUpdates method while webhook is active")
        with self._changed:
            if "allowed_updates" in fields:
                self.allowed_updates = fields["allowed_updates"] or _USUAL_UPDATES
            if (offset := fields.get("offset", 0)) < 0:
                del self.queue[:offset]
            else:
                self.queue[:] = [each for each in self.queue if each["update_id"] >= offset]
            if not self.queue and fields.get("timeout"):
                self._cut_poll_off()
                self.waiting_poll = this = object()
                self._changed.wait_for(
                    lambda: self.queue or self.waiting_poll is not this, fields["timeout"]
                )
                if self.waiting_poll is not this:
                    other = "setWebhook" if self.webhook else "other getUpdates"
                    raise Refusal(409, f"Conflict: terminated by {other} request")
                self.waiting_poll = None
            return self.queue[: fields.get("limit", 100)]

    def _post(self, fields, text, files):
        _require(isinstance(fields["chat_id"], int | str), "chat not found")
        sent = Sent(next(self._ids), fields["chat_id"], text, fields, files, _keyboard(fields))
        self.messages.append(sent)
        return {"message_id": sent.id, "date": 1, "chat": {"id": sent.chat, "type": "private"}}

    def _do_sendmessage(self, fields, _):
        _require(1 <= _length(fields["text"]) <= 4096, "message is too long")
        return self._post(fields, fields["text"], {})

    def _send_file(self, name, fields, files):
        _require(files.get(name), f"there is no {name} in the request")
        _require(_length(fields.get("caption", "")) <= 1024, "message caption is too long")
        return self._post(fields, fields.get("caption", ""), files)

    def _do_sendvideo(self, fields, files):
        cover = fields.get("cover", "attach://video").removeprefix("attach://")
        _require(cover in files, "wrong file identifier")
        return self._send_file("video", fields, files)

    def _do_sendphoto(self, fields, files):
        return self._send_file("photo", fields, files)

    def _do_sendmediagroup(self, fields, files):
        _require(2 <= len(fields["media"]) <= 10, "an album holds 2 to 10 items")
        sent = []
        for item in fields["media"]:
            file = {item["type"]: files.get(item["media"].removeprefix("attach://"))}
            sent.append(self._send_file(item["type"], fields | item, file))
        return sent

    def _to_edit(self, fields):
        place = fields["chat_id"], fields["message_id"]
        sent = next((each for each in self.messages if (each.chat, each.id) == place), None)
        _require(sent, "message to edit not found")
        return sent

    def _do_editmessagemedia(self, fields, files):
        sent, media = self._to_edit(fields), fields["media"]
        named = [media[name] for name in ("media", "cover") if name in media]
        _require({each.removeprefix("attach://") for each in named} <= files.keys(), "no such file")
        _require(_length(media.get("caption", "")) <= 1024, "MEDIA_CAPTION_TOO_LONG")
        sent.files, sent.text, sent.keyboard = files, media.get("caption", ""), _keyboard(fields)
        return self._shown(sent)

    def _edit(self, fields, text, of_file):
        sent = self._to_edit(fields)
        _require(bool(sent.files) == of_file, "there is no such text in the message to edit")
        _require(_length(text) <= (1024 if of_file else 4096), "MESSAGE_TOO_LONG")
        new = text, _keyboard(fields)
        _require(new != (sent.text, sent.keyboard), "message is not modified")
        sent.text, sent.keyboard = new
        return self._shown(sent)

    def _do_editmessagetext(self, fields, _):
        return self._edit(fields, fields["text"], of_file=False)

    def _do_editmessagecaption(self, fields, _):
        return self._edit(fields, fields["caption"], of_file=True)

    def _do_answercallbackquery(self, fields, _):
        _require(len(fields.get("text", "")) <= 200, "MESSAGE_TOO_LONG")
        _require(fields["callback_query_id"] not in self.notices, "query ID is invalid")
        self.notices[fields["callback_query_id"]] = fields.get("text", "")
        return True
