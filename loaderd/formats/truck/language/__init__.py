"""A truckfile as an editor sees it. Nothing here runs in a load."""

from loaderd.formats.truck.language.features import TruckLanguage as LANGUAGE

__all__ = ["LANGUAGE"]
