EXAMPLE = ""


def convert() -> None:
    raise NotImplementedError
