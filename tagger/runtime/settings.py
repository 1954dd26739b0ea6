"""This module gives models the methods that scikit-learn's `clone` and searches call, without importing it."""

from dataclasses import dataclass, fields
from typing import Any, Self

from tagger.runtime.errors import InputError


@dataclass(eq=False)
class Settings:
    """A model's dataclass fields are its settings, which `fit` reads and never changes."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **settings: Any) -> Self:
        known = self.get_params()
        if unknown := [name for name in settings if name not in known]:
            raise InputError(f"{type(self).__name__} has no setting {unknown[0]!r}; it has {', '.join(known)}")
        vars(self).update(settings)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn import utils

        return utils.Tags(None, utils.TargetTags(required=False))
