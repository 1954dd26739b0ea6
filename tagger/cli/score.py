EXAMPLE = ""


def score() -> None:
    raise NotImplementedError
