"""Every measure: its name, what a page calls it, its unit, and which way is worse."""

from typing import Literal, NamedTuple

Unit = Literal["seconds", "count", "share", "decibels", "yes or no", "points"]

_FORMATS = {"seconds": "{:.2f} s", "share": "{:.1%}", "decibels": "{:.1f} dB", "points": "{:.2f}"}
_CHANGES = {"seconds": (1, 2, " s"), "share": (100, 1, " percentage points"), "decibels": (1, 1, " dB")}
"""The factor, decimals and unit of a difference."""


class Measure(NamedTuple):
    title: str
    unit: Unit
    worse: Literal["higher", "lower"] | None = "higher"
    """None for one that is neither good nor bad in itself."""

    def text(self, value: float) -> str:
        if self.unit == "yes or no":
            return "yes" if value else "no"
        return _FORMATS.get(self.unit, "{:,.0f}" if value == round(value) else "{:,.2f}").format(value)

    def change(self, value: float) -> str:
        """A difference, with its sign. A small one gets the decimals that it takes not to pass for none."""
        factor, decimals, unit = _CHANGES.get(self.unit, (1, 2, ""))
        while decimals < 4 and 1e-6 < abs(value * factor) < 0.5 / 10**decimals:
            decimals += 1
        return f"{value * factor:+z.{decimals}f}{unit}"

    def interval(self, low: float, high: float) -> str:
        """Of a difference."""
        return " to ".join(self.change(end).partition(" ")[0] for end in (low, high))


def _sound(prefix: str, whose: str) -> dict[str, Measure]:
    return {
        f"{prefix}snr_db": Measure(f"{whose} signal over noise", "decibels", "lower"),
        f"{prefix}speech_level_db": Measure(f"{whose} speech level", "decibels", None),
        f"{prefix}noise_level_db": Measure(f"{whose} noise level", "decibels"),
        f"{prefix}clipping_share": Measure(f"{whose} clipping", "share"),
    }


CALL_MEASURES = {
    "duration": Measure("Length", "seconds", None),
    "turns": Measure("Turns", "count", None),
    "system_latency_median": Measure("System's usual reply time", "seconds"),
    "system_latency_p90": Measure("System's slow reply time (90th percentile)", "seconds"),
    "caller_latency_median": Measure("Caller's usual reply time", "seconds"),
    "caller_latency_p90": Measure("Caller's slow reply time (90th percentile)", "seconds"),
    "caller_interruptions": Measure("Interruptions by the caller", "count"),
    "system_interruptions": Measure("Interruptions by the system", "count"),
    "system_time_to_stop": Measure("System's time to stop when interrupted", "seconds"),
    "caller_time_to_stop": Measure("Caller's time to stop when interrupted", "seconds", None),
    "dead_air": Measure("Dead air", "seconds"),
    "caller_share_of_talk": Measure("Caller's share of the talk", "share", None),
    "caller_words": Measure("Caller's words", "count", None),
    "system_words": Measure("System's words", "count", None),
    "caller_repeats": Measure("Repeats by the caller", "count"),
    "system_repeats": Measure("Repeats by the system", "count"),
    "caller_rephrasings": Measure("Rephrasings by the caller", "count"),
    "system_rephrasings": Measure("Rephrasings by the system", "count"),
    "misheard_turns": Measure("Misheard turns", "count"),
    "misheard_share": Measure("Share of turns misheard", "share"),
    "word_error_rate": Measure("Word error rate", "share"),
    **_sound("caller_", "Caller's"),
    **_sound("system_", "System's"),
}

HEADLINE_MEASURES = ("system_latency_median", "misheard_share", "caller_repeats", "dead_air", "caller_snr_db")
"""Those that are shown first, where a study has them."""

TURN_MEASURES = {
    "latency": Measure("Reply time", "seconds"),
    "interrupts": Measure("Interrupts", "yes or no"),
    "time_to_stop": Measure("The other's time to stop", "seconds"),
    "dead_air": Measure("Dead air before", "seconds"),
    "words": Measure("Words", "count", None),
    "repeats": Measure("Repeats", "yes or no"),
    "rephrases": Measure("Rephrases", "yes or no"),
    "misheard": Measure("Misheard", "yes or no"),
    "word_errors": Measure("Word errors", "count"),
    **_sound("", "Speaker's"),
}
