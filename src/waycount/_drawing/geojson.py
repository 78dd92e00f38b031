"""A set of road routes as GeoJSON, whose points are (longitude, latitude)."""

from typing import Any

import numpy as np

from waycount._roads.routes import RoadRoutes, road_source_of


def feature_collection(routes: RoadRoutes) -> dict[str, Any]:
    """One LineString for each edge that some route takes."""
    source = road_source_of(routes)
    streets, geography, shares = source.streets, source.geography, routes.share()
    assert geography is not None
    central = set(routes.central().edges.tolist()) if routes else set()

    def feature(edge: int) -> dict[str, Any]:
        points = geography.shape_points[geography.shape_firsts[edge] : geography.shape_firsts[edge + 1]]
        ends = {"from": int(streets.tails[edge]), "to": int(streets.heads[edge])}
        amounts = {"length": float(streets.lengths[edge]), "time": float(streets.times[edge])}
        return {
            "type": "Feature",
            "geometry": {"type": "LineString", "coordinates": points[:, ::-1].tolist()},
            "properties": {"edge": edge, "share": float(shares[edge]), "central": edge in central, **ends, **amounts},
        }

    return {"type": "FeatureCollection", "features": list(map(feature, np.flatnonzero(shares).tolist()))}
