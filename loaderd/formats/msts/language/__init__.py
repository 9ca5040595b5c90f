"""An Open Rails text file as an editor sees it. Nothing here runs in a load."""

from loaderd.formats.msts.language.features import RailsLanguage as LANGUAGE

__all__ = ["LANGUAGE"]
