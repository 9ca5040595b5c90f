from collections.abc import Callable

from loaderd.formats.maszyna.core.layer import Layer
from loaderd.scene.columns import Table

def model_tables(
    layer: Layer, mesh_of: Callable[[str], str], packed_lights: Callable[[bytes], bytes]
) -> tuple[Table, Table, Table, Table, Table]: ...
