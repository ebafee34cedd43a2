import numpy as np

def compile(
    programs: list[tuple[bytes, bytes, bytes]], settings: list[tuple[bytes, bytes]], /
) -> tuple[int, bytes, np.ndarray | None]: ...
