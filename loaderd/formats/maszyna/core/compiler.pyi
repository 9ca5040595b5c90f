from collections.abc import Callable, Mapping

def compile_text(
    data: bytes, transcode: Callable[[bytes], tuple[bytes, int]], list_options: Mapping[int, int]
) -> bytes: ...
