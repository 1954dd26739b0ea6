from ipaddress import ip_address
from pathlib import Path
from typing import Annotated

import typer

from tagger.cli import options
from tagger.runtime.notices import log

EXAMPLE = "tagger serve en-ner --port 8000"


@options.loads_models
def serve_command(
    loading: options.Loading,
    model: options.Model,
    host: Annotated[str, typer.Option(metavar="H", help="The address to listen on.")] = "127.0.0.1",
    port: options.Port = 8000,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A name by which clients reach the server. Repeatable.")
    ] = None,
    rules: options.RulesFiles = None,
    ignore: options.IgnoreFile = None,
    key: options.Key = None,
) -> None:
    """Tag and redact texts over HTTP, with a page to try the model on."""
    from tagger.web import server  # isort: skip  # This names the extra, if it is missing.
    from tagger.features.rules.ignoring import IgnoreList
    from tagger.features.rules.matching import Rules
    from tagger.jobs.redacting.placeholders import read_key
    from tagger.models.loading import load
    from tagger.models.options import TagOptions
    from tagger.web.serving import serving_app

    with server.listen(host, port) as listener:
        tag_options = TagOptions(
            rules=Rules(rules) if rules else None, ignore=IgnoreList.of(ignore) if ignore else None
        )
        secret = read_key(key) if key else None
        app = serving_app(load(model, **loading), Path(model).name, tag_options, secret, [host, *(allow_host or [])])
        if not ip_address(listener.getsockname()[0]).is_loopback:
            log.warning("The server has no password and no encryption, and other machines can reach it.")
        log.info("Serving %s at %s until Ctrl-C.", model, server.address(listener))
        server.run(app, listener)
