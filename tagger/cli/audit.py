EXAMPLE = ""


def audit() -> None:
    raise NotImplementedError
