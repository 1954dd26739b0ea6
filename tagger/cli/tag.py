EXAMPLE = ""


def tag() -> None:
    raise NotImplementedError
