import msgpack
import pytest

from loaderd.protocol import MAX_BODY, SIZES, BadFrame, Decoder, frame, replies

CHUNK = {
    "type": "chunk",
    "key": "k",
    "kind": "models",
    "origin": [1, 0, 2],
    "count": 3,
    "body": "a later key",
}
STREAM = b"".join(
    [
        frame({"type": "started", "id": 2, "seed": 7, "path": "/a.scn", "weather": "a later key"}),
        frame({"type": "a later type", "id": 2}, b"with a body"),
        frame({"type": "infrastructure", "id": 2}, msgpack.packb([{"id": "track:a"}])),
        frame({**CHUNK, "id": 2}, bytes(range(256))),
        frame({"type": "update", "id": 2, "generation": 1}, msgpack.packb({"records": ["a"], "later": 1})),
        frame({"type": "error", "id": None, "code": "limit", "message": "full"}),
    ]
)


@pytest.mark.parametrize("size", [1, 7, 100, len(STREAM)])
def test_replies_are_the_same_however_the_bytes_are_cut(size):
    decoder, found, buffer = Decoder(), [], bytearray()
    for first in range(0, len(STREAM), size):
        buffer[:] = STREAM[first : first + size]
        decoder.feed(buffer)
        found += iter(decoder.next_reply, None)
    started, infrastructure, chunk, update, error = found
    assert (type(started), started.id, started.seed) == (replies.Started, 2, 7)
    assert infrastructure.records() == [{"id": "track:a"}]
    assert (chunk.origin, chunk.head, chunk.body) == ((1, 0, 2), CHUNK, bytes(range(256)))
    assert (update.generation, update.removals().records) == (1, ["a"])
    assert (error.id, error.fields()) == (None, {"code": "limit", "message": "full"})


@pytest.mark.parametrize(
    "data",
    [
        b"HTTP/1.1 400 Bad Request",
        SIZES.pack(1, MAX_BODY + 1),
        SIZES.pack(1, 0) + b"\xc1",
        SIZES.pack(0, 0),
        frame([1, 2]),
        frame({"type": [], "id": 1}),
        frame({"type": "started", "id": 1, "seed": "seven"}),
    ],
)
def test_other_bytes_end_the_decoding(data):
    decoder = Decoder()
    decoder.feed(data + STREAM)
    for _ in range(2):
        with pytest.raises(BadFrame):
            decoder.next_reply()
