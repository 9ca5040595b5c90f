"""The assets that have arrived, made ready for drawing a little at a time."""

import io
import json
import time
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import panda3d.core as p3d
from PIL import Image

from loaderd.assets.gltf import read_materials, read_mesh
from loaderd.assets.types import Material
from loaderd.client import Asset, AssetName
from loaderd.play.drawing import Steps, make_mesh, make_state, take_step

LONGEST_BACKLOG = 32  # assets


class AssetCache:
    def __init__(self) -> None:
        # Each value is a `GpuMesh`, a list of render states, or a vehicle's looks.
        self.ready: dict[AssetName, Any] = {}
        self.changed: set[AssetName] = set()  # `World.work` reads and clears it.
        self._textures: dict[str | None, p3d.Texture] = {}
        self._jobs: deque[Steps[None]] = deque()
        self._decoding: deque[tuple[p3d.Texture, Future[tuple[int, int, bytes]]]] = deque()
        self._decoder = ThreadPoolExecutor(1)  # Pillow releases the GIL, and a picture cannot be paused.

    @property
    def is_idle(self) -> bool:
        return not self._jobs and not self._decoding

    @property
    def is_behind(self) -> bool:
        """Whether the backlog is too long to read more. The daemon waits for a client that does not read."""
        return len(self._jobs) + len(self._decoding) > LONGEST_BACKLOG

    def close(self) -> None:
        self._decoder.shutdown(cancel_futures=True)

    def add(self, asset: Asset) -> None:
        self._jobs.append(self._prepare(asset.key, asset.data or b""))

    def drop(self, keys: Iterable[AssetName]) -> None:
        self._jobs.append(self._forget(keys))

    def work(self, deadline: float) -> None:
        while time.perf_counter() < deadline:
            if self._decoding and self._decoding[0][1].done():
                texture, decoded = self._decoding.popleft()
                _set_pixels(texture, *decoded.result())
            elif not self._jobs:
                break
            elif not take_step(self._jobs[0]):
                self._jobs.popleft()

    def state_of(self, material: Material) -> p3d.RenderState:
        return make_state(material, self._texture)

    def _texture(self, name: str | None) -> p3d.Texture:
        """A texture is white until its image comes. Each later version of the image goes into it too."""
        if name not in self._textures:
            texture = self._textures[name] = p3d.Texture(name or "")
            texture.minfilter = p3d.SamplerState.FT_linear_mipmap_linear  # Otherwise it gets no mipmaps.
            _set_pixels(texture, 1, 1, b"\xff" * 4)
        return self._textures[name]

    def _prepare(self, key: AssetName, data: bytes | bytearray) -> Steps[None]:
        kind, name, _ = key
        match kind:
            case "mesh":
                self.ready[key] = yield from make_mesh(read_mesh(memoryview(data)).parts)
            case "skin" | "material":
                states = []
                for material in read_materials(bytes(data)):
                    states.append(self.state_of(material))
                    yield
                self.ready[key] = states
            case "vehicle":
                self.ready[key] = json.loads(data)
            case "image" if data[:4] == b"DDS ":
                _set_blocks(self._texture(name), bytes(data))
            case "image":
                self._decoding.append((self._texture(name), self._decoder.submit(_decode, data)))
        self.changed.add(key)

    def _forget(self, keys: Iterable[AssetName]) -> Steps[None]:
        for key in keys:
            self.ready.pop(key, None)
            if key.kind == "image":
                self._textures.pop(key.name, None)
            yield


def _decode(data: bytes | bytearray) -> tuple[int, int, bytes]:
    """Panda3D keeps pixels as BGRA, with the bottom row first."""
    image = Image.open(io.BytesIO(data)).convert("RGBA")
    return *image.size, image.tobytes("raw", "BGRA", 0, -1)


def _set_blocks(texture: p3d.Texture, dds: bytes) -> None:
    """A mipmap that the file lacks would be black. The smallest are one block each, so that is repeated."""
    texture.read_dds(p3d.StringStream(dds))
    last = texture.get_num_ram_mipmap_images() - 1
    if max(texture.x_size, texture.y_size) >> last > 4:
        texture.clear_ram_mipmap_images()  # The driver makes them all.
        return
    for level in range(last + 1, texture.get_expected_num_mipmap_levels()):
        texture.set_ram_mipmap_image(level, texture.get_ram_mipmap_image(last))


def _set_pixels(texture: p3d.Texture, width: int, height: int, pixels: bytes) -> None:
    texture.setup_2d_texture(width, height, p3d.Texture.T_unsigned_byte, p3d.Texture.F_rgba8)
    texture.set_ram_image(pixels)
