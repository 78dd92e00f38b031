"""Patches, and the shapes and tables that stand for places."""

import numpy as np

from waycount import GridError


class Zone(tuple):
    """The cells of a shape or a patch, which are one place."""


def cells_in(place):
    return place if isinstance(place, Zone) else [place]


class Patches:
    def __init__(self, listed):
        self.listed = listed  # pairs of an id and a zone
        self.ids = np.array([label for label, _ in listed], np.int64)

    @classmethod
    def of(cls, labels, shape):
        labels = np.ma.filled(labels, 0)
        if labels.shape != shape:
            raise GridError("the labels have the wrong shape")
        ids = sorted({label for label in labels.flat if label > 0})
        return cls([(label, Zone(cell for cell in np.ndindex(shape) if labels[cell] == label)) for label in ids])

    def __len__(self):
        return len(self.listed)

    def __getitem__(self, index):
        return Patches([self.listed[at] for at in np.arange(len(self))[index].flat])

    def __iter__(self):
        return (Patches([patch]) for patch in self.listed)


def shapes_in(places):
    """In longitude and latitude; or None, if the places are no shapes."""
    if hasattr(places, "to_crs"):
        return list((places.to_crs(4326) if places.crs else places).geometry)
    if hasattr(places, "geom_type"):
        return [places]
    if hasattr(places, "columns"):
        import shapely

        return list(shapely.points(places["lon"], places["lat"]))
    if isinstance(places, list | tuple) and any(hasattr(place, "geom_type") for place in places):
        return list(places)
    return None
