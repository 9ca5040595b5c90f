"""The track graph, travellers and train placement. Knows no file format."""

from loaderd.track.graph import TrackGraph
from loaderd.track.records import TrackPosition
from loaderd.track.train import Car, CarPose, Train
from loaderd.track.traveller import Passage, Traveller, Trip

__all__ = ["Car", "CarPose", "Passage", "TrackGraph", "TrackPosition", "Train", "Traveller", "Trip"]
