from collections.abc import Callable

from loaderd.formats.maszyna.core.layer import Layer
from loaderd.scene.columns import Table

def model_tables(
    layer: Layer, spell_meshes: Callable[[list[str]], list[str]], packed_lights: Callable[[bytes], bytes]
) -> tuple[Table, Table, Table, Table, Table]: ...
