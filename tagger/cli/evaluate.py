EXAMPLE = ""


def evaluate() -> None:
    raise NotImplementedError
