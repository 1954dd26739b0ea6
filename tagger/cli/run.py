"""In `tagger run`, a recipe's tables are the commands, and their keys are the commands' arguments and options."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import typer

from tagger.cli.outputs import check_not_among
from tagger.runtime.errors import InputError
from tagger.runtime.notices import log
from tagger.runtime.parsing import read_toml

EXAMPLE = "tagger run configs/quickstart.toml"
_STEPS = ("train", "evaluate", "tag")
_INPUTS = ("corpus", "dev", "unlabeled", "gazetteer", "vectors", "rules", "ignore", "files")
_OUTPUTS = ("output", "html")


def run_command(
    context: typer.Context,
    config: Annotated[Path, typer.Argument(metavar="CONFIG.toml", help="Paths in it start from its own folder.")],
) -> None:
    """Train, evaluate and tag from one recipe."""
    steps = parse(config, context.find_root().command)
    itself = config.resolve()
    if config.parent != Path():
        log.info("The paths below start from the recipe's folder, %s.", config.parent)
    with chdir(config.parent):
        inputs = [str(itself), *_paths(steps, _INPUTS)]
        for output in _paths(steps, _OUTPUTS):
            if Path(output).is_file():
                check_not_among(output, inputs)
        for step in steps:
            with _as_recipe_error(config, step.info_name):
                step.command.invoke(step)
            sys.stdout.flush()  # `tag` writes bytes, which would overtake the text before them.


def parse(config: Path, program: Any) -> list[Any]:
    """Return the recipe's commands with their arguments, all checked before any runs."""
    recipe = read_toml(config)
    _check_keys(recipe, _STEPS, "at the top", config)
    if not recipe or not all(isinstance(table, dict) for table in recipe.values()):
        raise InputError("a recipe holds one or more of the tables [train], [evaluate] and [tag]", config)
    trained = {"model": recipe["train"]["output"]} if "output" in recipe.get("train", {}) else {}
    return [
        _parse_step(program.commands[name], name, (trained if name != "train" else {}) | recipe[name], config)
        for name in _STEPS
        if name in recipe
    ]


def _paths(steps: list[Any], keys: tuple[str, ...]) -> Iterator[str]:
    for value in filter(None, (step.params.get(key) for step in steps for key in keys)):
        yield from map(str, value if isinstance(value, list | tuple) else [value])


def _parse_step(command: Any, name: str, table: dict[str, Any], config: Path) -> Any:
    parameters = {_key(max(parameter.opts, key=len)): parameter for parameter in command.params}
    table = {_key(key): value for key, value in table.items()}
    _check_keys(table, parameters, f"in [{name}]", config)
    named = []
    positional = []
    for key, parameter in parameters.items():
        values = table.get(key, [])
        values = values if isinstance(values, list) else [values]
        flag = getattr(parameter, "is_flag", False)
        if parameter.required and not values:
            raise InputError(f"[{name}] needs the key {key!r}", config)
        if len(values) > 1 and not (parameter.multiple or parameter.nargs == -1):
            raise InputError(f"{key!r} in [{name}] takes one value", config)
        for value in values:
            if isinstance(value, dict | list) or isinstance(value, bool) != flag:
                raise InputError(
                    f"{key!r} in [{name}] takes {'true or false' if flag else 'a string or number'}", config
                )
            if flag:
                named += (parameter.opts if value else parameter.secondary_opts)[:1]
            elif parameter.param_type_name == "argument":
                positional.append(str(value))
            else:
                named += [parameter.opts[0], str(value)]
    with _as_recipe_error(config, name):
        return command.make_context(name, [*named, "--", *positional])


@contextmanager
def _as_recipe_error(config: Path, name: str) -> Iterator[None]:
    """Report the wrong usage of a command as a fault of the recipe."""
    try:
        yield
    except typer.BadParameter as error:
        raise InputError(f"in [{name}]: {error.format_message()}", config) from None


def _key(name: str) -> str:
    return name.lstrip("-").replace("-", "_")


def _check_keys(table: dict[str, Any], known: Iterable[str], where: str, config: Path) -> None:
    for key in table:
        if key not in known:
            near = get_close_matches(key, list(known), 1)
            hint = f"did you mean {near[0]!r}?" if near else f"the keys are {', '.join(known)}"
            raise InputError(f"unknown key {key!r} {where}; {hint}", config)
