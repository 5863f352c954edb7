"""Errors whose message is written for the user, and is shown without a traceback."""


class CallgaugeError(Exception):
    """Something the user can mend. The message names what is at fault and the fix."""


class MediaError(CallgaugeError):
    """One recording cannot be used. The message leaves naming the file to whoever opened it."""


class TwoParties(MediaError):
    """A recording has a party on each channel, and nothing says which is the caller's."""


class Unavailable(CallgaugeError):
    """The database, the store or the cluster is away or full. Trying again later may work."""
