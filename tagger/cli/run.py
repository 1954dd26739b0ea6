EXAMPLE = ""


def run() -> None:
    raise NotImplementedError
