"""Plays any legal move, each as likely as the next."""

from arena_bot import Request, run


def choose(request: Request) -> str:
    return request.rng.choice(request.legal)


if __name__ == "__main__":
    run(choose)
