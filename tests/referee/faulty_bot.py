"""Speaks the protocol without the kit. At seat 0 it misbehaves as its argument says."""

import contextlib
import os
import signal
import subprocess
import sys
import time

import msgpack


def send(data):
    os.write(1, data)


def drip(answer):
    for byte in answer:
        send(bytes([byte]))
        time.sleep(0.2)


def hang(_):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(120)


def flood(_):
    send(b"\x81\xa4move\xdb\x7f\xff\xff\xff")
    for _ in range(10_000):
        send(b"x" * 65536)


def hog(answer):
    held = [b"x" * (50 << 20) for _ in range(20)]
    time.sleep(120)
    return held


def log_heavily(answer):
    for _ in range(20):
        os.write(2, b"chatter\n" * 8192)
    send(answer)


def have_a_child(answer):
    if not children:
        children.append(subprocess.Popen(["sleep", "120"]))
    send(answer)


def write_in_pieces(answer):
    for byte in answer:
        send(bytes([byte]))
        os.sched_yield()


def changed(answer, **changes):
    return msgpack.packb(msgpack.unpackb(answer) | changes)


ACTS = {
    "exit": lambda _: sys.exit("my last words"),
    "segfault": lambda _: os.kill(os.getpid(), signal.SIGSEGV),
    "closed-stdout": lambda _: (os.close(1), time.sleep(120)),
    "hang": hang,
    "stubborn": lambda answer: (signal.signal(signal.SIGINT, signal.SIG_IGN), hang(answer)),
    "half-then-silence": lambda answer: (send(answer[:5]), time.sleep(120)),
    "half-then-exit": lambda answer: (send(answer[:5]), sys.exit(3)),
    "drip": drip,
    "text": lambda answer: send(b"thinking...\n" + answer),
    "flood": flood,
    "gigabytes": lambda _: send(b"\x81\xa4move\xdb\xff\xff\xff\xff"),
    "nesting": lambda _: send(b"\x81\xa4move" + b"\x91" * 50_000 + b"\x00"),
    "bad-utf8": lambda _: send(b"\x82\xa2id\x01\xa4move\xa2\xff\xfe"),
    "list": lambda _: send(msgpack.packb([1, "draw"])),
    "number-move": lambda answer: send(changed(answer, move=0)),
    "true-id": lambda answer: send(changed(answer, id=True)),
    "stale": lambda answer: send(changed(answer, id=1)),
    "doubled": lambda answer: send(answer + answer),
    "unasked": lambda answer: send(msgpack.packb({"type": "ready"}) + answer),
    "illegal": lambda answer: send(changed(answer, move="play 1Z")),
    "hog": hog,
    "logger": log_heavily,
    "parent": have_a_child,
    "pieces": write_in_pieces,
    "extra-keys": lambda answer: send(changed(answer, mood="fine", note="n" * 500)),
}

mode, seat, children = sys.argv[1], None, []
messages = msgpack.Unpacker()
while data := os.read(0, 65536):
    messages.feed(data)
    for message in messages:
        if message["type"] == "hello":
            send(msgpack.packb({"type": "ready"}))
            if mode == "deaf":
                time.sleep(120)
        elif message["type"] == "start":
            seat = message["seat"]
        elif message["type"] == "act":
            with contextlib.suppress(BrokenPipeError):
                (ACTS[mode] if seat == 0 else send)(
                    msgpack.packb({"id": message["id"], "move": message["legal"][0]})
                )
