"""A scenery as an editor sees it. Nothing here runs in a load."""

from loaderd.formats.maszyna.language.features import SceneryLanguage as LANGUAGE

__all__ = ["LANGUAGE"]
