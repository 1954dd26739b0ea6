EXAMPLE = ""


def train() -> None:
    raise NotImplementedError
