"""The endings by which a file in a folder is taken for a recording."""

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".mpg", ".mpeg")
_AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".m4a", ".aac", ".aif", ".aiff", ".au")
MEDIA_SUFFIXES = (*_AUDIO_SUFFIXES, *VIDEO_SUFFIXES)
