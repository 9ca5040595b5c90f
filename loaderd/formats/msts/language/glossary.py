"""The common blocks: what their values are, which blocks they hold, and which files they name."""

from loaderd.formats.msts.consists import VEHICLE_PATHS

_TILE, _XYZ = "tile x, tile z", "x (m), y (m), z (m)"
_ANGLES = "pitch (rad), heading (rad), roll (rad)"
_STOPS = "ArrivalTime DepartTime SkipCount DistanceDownPath PlatformStartID"

# By keyword, or as `parent.keyword`. Values after `...` repeat.
_VALUES = {
    "RouteID": "the route's id",
    "Tr_RouteFile.FileName": "track database, without .tdb",
    "FileName": "shape file",
    "SpeedLimit": "speed limit (m/s)",
    "TempRestrictedSpeed": "speed in a restricted zone (m/s)",
    "RouteStart": f"{_TILE}, x (m), z (m)",
    "StartTime": "hour, minute, second",
    "Duration": "hours, minutes",
    "Season": "0 spring; 1 summer; 2 autumn; 3 winter",
    "Weather": "0 clear; 1 snow; 2 rain",
    "PathID": "path, without .pat",
    "Train_Config": "consist, without .con",
    "Player_Service_Definition": "service, without .srv",
    "Service_Definition": "service, without .srv, start (s after midnight)",
    "Traffic_Definition": "traffic file, without .trf",
    "Player_Traffic_Definition": "start (s after midnight)",
    "ArrivalTime": "arrival (s after midnight)",
    "DepartTime": "departure (s after midnight)",
    "DistanceDownPath": "distance along the path (m)",
    "PlatformStartID": "number of the platform's track item",
    "SidingItem": "number of the siding's track item",
    "Efficiency": "share of the full performance",
    "StartingSpeed": "speed at the start (m/s)",
    "Location": f"{_TILE}, x (m), z (m), radius (m)",
    "Tile": f"{_TILE}, x (m), z (m)",
    "TrackPDP": f"{_TILE}, {_XYZ}, 1 on plain track; 2 at a junction, flag",
    "TrPathNodes": "count",
    "TrPathNode": "flags (hexadecimal), next node, next node of the siding, number of the TrackPDP",
    "TrainCfg": "name",
    "EngineData": "engine, without .eng, its folder",
    "WagonData": "wagon, without .wag, its folder",
    "EOTData": "end-of-train device, without .eot, its folder",
    "UiD": "id",
    "WagonShape": "shape file",
    "Size": "width (m), height (m), length (m)",
    "Mass": "mass (kg)",
    "MaxPower": "power (W)",
    "MaxForce": "force (N)",
    "MaxVelocity": "speed (m/s)",
    "WheelRadius": "radius (m)",
    "r0": "least length at rest (m), greatest length at rest (m)",
    "TrackNodes": "count",
    "TrackNode": "number",
    "TrackNode.UiD": f"world tile x, world tile z, object's id, end of the shape, {_TILE}, {_XYZ}, {_ANGLES}",
    "TrJunctionNode": "not used, track shape, not used",
    "TrPins": "pins in, pins out",
    "TrPin": "track node, direction",
    "TrVectorSections": "count ... section, track shape, world tile x, world tile z, object's id, "
    f"flag, flag, flag, {_TILE}, {_XYZ}, {_ANGLES}",
    "TrItemRef": "number of the track item",
    "TrItemRData": f"{_XYZ}, {_TILE}",
    "TrItemSData": "distance along its track node (m), flags (hexadecimal)",
    "SectionSize": "gauge (m), length (m)",
    "SectionCurve": "radius (m), angle (degrees)",
    "Position": _XYZ,
    "QDirection": "quaternion x, quaternion y, quaternion z, quaternion w",
    "Include": "file",
}
_CHILDREN = {
    "": "Tr_Activity Service_Definition Traffic_Definition Tr_RouteFile "
    "Train Wagon Engine TrackPDPs TrackPath",
    "Tr_RouteFile": "RouteID Name Description FileName SpeedLimit TempRestrictedSpeed RouteStart",
    "Tr_Activity": "Serial Tr_Activity_Header Tr_Activity_File",
    "Tr_Activity_Header": "RouteID Name Description Briefing StartTime Duration Season Weather PathID",
    "Tr_Activity_File": "Player_Service_Definition Traffic_Definition Events ActivityObjects",
    "Player_Service_Definition": "Player_Traffic_Definition UiD Efficiency",
    "Player_Traffic_Definition": _STOPS,
    "Traffic_Definition": "Service_Definition",
    "Service_Definition": f"Name Train_Config PathID Efficiency TimeTable {_STOPS}",
    "TimeTable": "StartingSpeed",
    "Events": "EventCategoryAction EventCategoryLocation EventCategoryTime",
    "ActivityObjects": "ActivityObject",
    "ActivityObject": "ObjectType Train_Config Direction ID Tile",
    "Train_Config": "TrainCfg",
    "Train": "TrainCfg",
    "TrainCfg": "Name Serial MaxVelocity Engine Wagon",
    "TrainCfg.Engine": "UiD EngineData Flip",
    "TrainCfg.Wagon": "UiD WagonData Flip",
    "Wagon": "Type WagonShape Size Mass WheelRadius Coupling",
    "Engine": "Type Wagon MaxPower MaxForce MaxVelocity WheelRadius",
    "Coupling": "Type Spring",
    "Spring": "Stiffness Damping Break r0",
    "TrackPDPs": "TrackPDP",
    "TrackPath": "TrPathName Name TrPathFlags TrPathStart TrPathEnd TrPathNodes",
    "TrPathNodes": "TrPathNode",
}
VALUES = {key.lower(): values.replace(", without", " without") for key, values in _VALUES.items()}
CHILDREN = {key.lower(): keywords.split() for key, keywords in _CHILDREN.items()}

# Where the file lies that a block's values name: in the route, the installation or beside the file itself.
# The first that exists counts.
FILES: dict[str, tuple[tuple[str, str], ...]] = {
    "tr_routefile.filename": (("route", "{0}.tdb"),),
    "filename": (("route", "SHAPES/{0}"), ("installation", "GLOBAL/SHAPES/{0}")),
    "pathid": (("route", "PATHS/{0}.pat"),),
    "player_service_definition": (("route", "SERVICES/{0}.srv"),),
    "traffic_definition.service_definition": (("route", "SERVICES/{0}.srv"),),
    "tr_activity_file.traffic_definition": (("route", "TRAFFIC/{0}.trf"),),
    "ortsactsoundfile": (("route", "SOUND/{0}"),),
    "service_definition.train_config": (("installation", "TRAINS/CONSISTS/{0}.con"),),
    "wagonshape": (("beside", "{0}"),),
    "include": (("beside", "{0}"),),
    **{
        key: (("installation", f"TRAINS/{subfolder}/{{1}}/{{0}}.{suffix}"),)
        for key, (subfolder, suffix) in VEHICLE_PATHS.items()
    },
}
