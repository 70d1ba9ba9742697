"""Renews the pictures in docs/images, from a small made-up class: `python -m tests.web.screenshots`.

It needs `pip install pillow`, which shrinks each picture to 256 colours.
"""

import io
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from tests.support import ROOT, arena, write, write_config
from tests.web.browsers import launch
from tests.web.practice_support import playing_locally
from tests.web.site_support import Contest

NAMES = ["otter", "heron", "lynx", "gecko", "bison", "marmot", "puffin", "newt"]
BOT = """from arena_bot import run

def choose(request):
    if request.rng.random() < {noise}:
        return request.rng.choice(request.legal)
    held = "".join(request.view["hand"])
    return min(request.legal, key=lambda move: (
        move == "pass", move[-2] in "8J", "dump" not in move, -held.count(move[-1])))

run(choose)
"""
RUBRIC = """
[grading]
check = 40
beat = [{ bot = "random", share = 0.6, points = 30 }, { bot = "greedy", share = 0.45, points = 20 }]
faults = [{ share = 0.01, points = 10 }]
"""


def save(page, name, height=None, top=None):
    """Saves the page from its start, or from the element `top`, which also gives the default height."""
    box = page.locator(top).bounding_box() if top else {"y": 0}
    clip = page.viewport_size | {"x": 0, "y": box["y"] + page.evaluate("scrollY") - (12 if top else 0)}
    clip["height"] = height or box["height"] + 24
    picture = Image.open(io.BytesIO(page.screenshot(clip=clip, full_page=True))).convert("RGB")
    picture.quantize(method=Image.Quantize.FASTOCTREE).save(ROOT / f"docs/images/{name}.png", optimize=True)


def report_of(config):
    arena("tournament", config, "--workers", 1)
    arena("report", config, "--output", config.with_suffix(".html"))
    return config.with_suffix(".html").as_uri()


def take_all(page, folder):
    bots = [f"{name}.py" for name in NAMES]
    for place, bot in enumerate(bots):
        write(folder / bot, BOT.format(noise=place / 10))
    terms = {"rules": {"target": 50}}

    league = [*bots[::2], "builtin:greedy", "builtin:random"]
    config = write_config(folder, league, name="Class cup", deals=25, **terms)
    write(config, config.read_text() + RUBRIC)
    page.goto(report_of(config))
    save(page, "standings", 626)
    arena("feedback", config, "--output", folder / "pages")
    page.goto(next((folder / "pages").glob("*lynx*")).as_uri())
    save(page, "feedback", 525)

    eights = {"variant": "crazy-eights", "name": "Class cup", "deals": 1}
    page.goto(report_of(write_config(folder, bots[:4], "eights.toml", **eights)) + "#move-30")
    save(page, "viewer", top="#viewer")

    with playing_locally("--variant", "ethiopian-crazy", "--seats", "3", "--seed", "1") as local:
        page.goto(local.url)
        page.wait_for_timeout(600)  # A button that has just appeared takes no click.
        page.click("#practice-deal")
        page.wait_for_timeout(4000)
        save(page, "play", 684)

    contest = Contest(folder / "site", ["builtin:greedy"], name="Class cup")
    contest.enter("otter", BOT.format(noise=0))
    contest.enter("heron", BOT.format(noise=0.2))
    contest.enter("lynx", BOT.format(noise=0).replace('"hand"', '"cards"'))
    contest.token("gecko")
    token = contest.organiser_token()
    with contest.serving():
        contest.wait_until_played()
        page.goto(f"{contest.url}/organiser")
        page.fill("#token", token)
        page.press("#token", "Enter")
        page.wait_for_selector("#entrants")
        save(page, "organiser", 612)

    final = write_config(
        folder, bots, "final.toml", name="Class final", schedule="knockout", deals=8, **terms
    )
    address = report_of(final)
    page.goto(address)
    save(page, "bracket", 620)
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(f"{address}#show")
    for _ in range(3):
        page.wait_for_timeout(600)
        page.keyboard.press("ArrowRight")
    page.wait_for_timeout(1000)
    save(page, "show", 720)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        take_all(
            launch(playwright, "chromium").new_page(viewport={"width": 1100, "height": 800}), Path(folder)
        )
