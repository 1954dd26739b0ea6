EXAMPLE = ""


def inspect() -> None:
    raise NotImplementedError
