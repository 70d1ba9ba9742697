"""Speaks version 1 of the protocol without the kit. With an argument, it sometimes forfeits at seat 1."""

import os
import sys

import msgpack

messages = msgpack.Unpacker()
while data := os.read(0, 65536):
    messages.feed(data)
    for message in messages:
        if message["type"] == "hello":
            os.write(1, msgpack.packb({"type": "ready"}))
        elif message["type"] == "start":
            seed = message["seed"]
            forfeits = sys.argv[1:] and message["seat"] == 1 and seed % 2
        elif message["type"] == "act":
            move = "resign" if forfeits else message["legal"][seed % len(message["legal"])]
            os.write(1, msgpack.packb({"id": message["id"], "move": move}))
