"""The pipe floor's bot, speaking arena's protocol without the kit. An argument adds seconds of loading."""

import os
import random
import sys
import time

import msgpack

time.sleep(float(sys.argv[1]) if sys.argv[1:] else 0)
unpacker, pack, rng = msgpack.Unpacker(), msgpack.Packer().pack, random.Random()
while data := os.read(0, 65536):
    unpacker.feed(data)
    for message in unpacker:
        if message["type"] == "act":
            os.write(1, pack({"id": message["id"], "move": rng.choice(message["legal"])}))
        elif message["type"] == "start":
            rng.seed(message["seed"])
        elif message["type"] == "hello":
            os.write(1, pack({"type": "ready"}))
