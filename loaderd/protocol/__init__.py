"""Frames, requests and replies, as both ends see them. No I/O. docs/protocol.md is the contract."""

from loaderd.protocol import replies
from loaderd.protocol.decoder import BadFrame, Decoder
from loaderd.protocol.frames import MAX_BODY, MAX_REQUEST_HEAD, PROTOCOL, SIZES, frame

# The daemon's side, which is not public.
from loaderd.protocol.frames import frame_start as frame_start
from loaderd.protocol.requests import AnyRequest as AnyRequest
from loaderd.protocol.requests import Assets as Assets
from loaderd.protocol.requests import BadRequest as BadRequest
from loaderd.protocol.requests import Bake as Bake
from loaderd.protocol.requests import Cancel as Cancel
from loaderd.protocol.requests import Focus as Focus
from loaderd.protocol.requests import Hello as Hello
from loaderd.protocol.requests import Load as Load
from loaderd.protocol.requests import Locate as Locate
from loaderd.protocol.requests import Message as Message
from loaderd.protocol.requests import Status as Status
from loaderd.protocol.requests import parse_request as parse_request
from loaderd.protocol.requests import request_size as request_size

__all__ = ["MAX_BODY", "MAX_REQUEST_HEAD", "PROTOCOL", "SIZES", "BadFrame", "Decoder", "frame", "replies"]
