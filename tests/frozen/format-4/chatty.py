from arena_bot import run


def choose(request):
    print("choosing from", *request.legal)
    return request.legal[0]


run(choose)
