"""Every table, by subject. A change here needs a migration; a test compares the two."""

from importlib import import_module
from pkgutil import iter_modules

# Foreign keys cross subjects, so no table is usable until all are defined.
for _subject in iter_modules(__path__):
    import_module(f"{__name__}.{_subject.name}")
