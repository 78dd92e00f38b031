"""The memory of an import, checked before each step, as the size of that step becomes known."""

from waycount._base.memory import require_memory

# From the peak memory of imports of cities.
INDEX_PER_FILE_BYTE = 4  # libosmium's locations of all the nodes in a PBF file
BUFFERS_PER_PACKED_BYTE, LARGEST_BUFFERS = 12, 48e6  # what it reads ahead
BYTES_PER_LINE, BYTES_PER_LISTED_BYTE = 450, 1.3
BYTES_PER_ROAD_NODE, BYTES_PER_LISTED_NODE = 300, 280


class Budget:
    def __init__(self, name: str, file_size: int, kind: str) -> None:
        self._job = f"the import of {name}"
        self._parts: dict[object, float] = {"index": INDEX_PER_FILE_BYTE * file_size * (kind == "pbf")}
        self._check(min(file_size * (1 if kind == "osm" else BUFFERS_PER_PACKED_BYTE), LARGEST_BUFFERS))

    def hold_lines(self, kind: object, lines: int, size: int) -> None:
        self._hold(kind, BYTES_PER_LINE * lines + BYTES_PER_LISTED_BYTE * size)

    def hold_road_nodes(self, count: int) -> None:
        """This covers the steps from ways to edges too."""
        self._hold("road nodes", BYTES_PER_ROAD_NODE * count)

    def hold_listed_nodes(self, count: int) -> None:
        self._hold("listed nodes", BYTES_PER_LISTED_NODE * count)

    def _hold(self, part: object, size: float) -> None:
        self._parts[part] = size  # a part that is read again takes its own place
        self._check(0)

    def _check(self, more: float) -> None:
        cheaper = "that is for its next step; a smaller area, as from 'osmium extract', needs less"
        require_memory(sum(self._parts.values()) + more, self._job, cheaper)
