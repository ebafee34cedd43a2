import numpy as np

def compile(
    programs: list[tuple[bytes, bytes, bytes]], settings: list[tuple[bytes, bytes]], /
) -> tuple[int, bytes, np.ndarray | None]: ...

class Verifier:
    def __init__(
        self, program: bytes, name: bytes, settings: list[tuple[bytes, bytes]], /
    ) -> None: ...
    def compare(
        self, arguments: list[tuple[bytes, tuple[int, ...], int, int]], /
    ) -> tuple[int, bytes]: ...
