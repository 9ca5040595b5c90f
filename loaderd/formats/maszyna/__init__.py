"""MaSzyna (EU07) sceneries."""
