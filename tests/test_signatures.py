"""The public functions spell out their parameters."""

import inspect
from typing import Any

import pytest

import tagger
from tagger import evaluation, explaining, markov, results

FORWARDING = {"Settings.set_params", "distill"}  # These take the keywords of a model's class, and check them.


def public_functions():
    for module in tagger, markov, evaluation, explaining, results:
        for value in (getattr(module, name) for name in module.__all__):
            members = inspect.getmembers(value) if inspect.isclass(value) else [("", value)]
            for name, member in members:
                is_ours = inspect.isfunction(member) and member.__module__.startswith("tagger")
                if is_ours and (name == "__init__" or not name.startswith("_")):
                    yield member


def test_no_parameter_is_any_or_a_bag_of_keywords():
    functions = {function for function in public_functions() if function.__qualname__ not in FORWARDING}
    vague = [
        f"{function.__qualname__}({parameter.name})"
        for function in functions
        for parameter in inspect.signature(function).parameters.values()
        if parameter.annotation is Any or parameter.kind == parameter.VAR_KEYWORD
    ]
    assert len(functions) > 50 and vague == []


@pytest.mark.parametrize("method", ["tag", "predict", "predict_marginals", "log_scores", "decode"])
def test_a_mistyped_keyword_names_the_method(method):
    with pytest.raises(TypeError, match=rf"Tagger\.{method}\(\) .* 'contxt'"):
        getattr(tagger.load("pii"), method)([], contxt=False)
