"""Why a set that is for one language does not describe a call in another."""

from callgauge_workers.extractors.contract import Unusable


def language_name(code: str) -> str:
    from iso639 import Lang, is_language  # Its tables take a while to load.

    return Lang(code).name if is_language(code) else code


def other_language(spoken: str, wanted: str) -> Unusable:
    return Unusable(
        f"it is in {language_name(spoken)}, and the feature set is for {language_name(wanted)} only"
    )
