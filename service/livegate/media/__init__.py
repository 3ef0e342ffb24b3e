"""Photos, raw frames and clips, as upright RGB pictures with their times."""

from livegate.media.clip import Clip
from livegate.media.limits import MediaLimits
from livegate.media.picture import Picture, Pixels
from livegate.media.raw import RawFormat, raw_picture
from livegate.media.source import Source, open_media, open_picture

__all__ = [
    "Clip",
    "MediaLimits",
    "Picture",
    "Pixels",
    "RawFormat",
    "Source",
    "open_media",
    "open_picture",
    "raw_picture",
]
