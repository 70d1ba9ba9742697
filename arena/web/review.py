"""A page that replays the games of a review's worst decisions, with every finding in them marked."""

from typing import Any

from arena.results.store import Store
from arena.review.review import Finding, Review
from arena.web.frames import game_frames
from arena.web.rendering import content_security_policy, render
from arena.web.report_games import MOST_GAMES


def review_page(store: Store, review: Review) -> str:
    # A page can be sent round, so it must not show cards that are still to be played in another rotation.
    worst = [each for each in review.worst if store.deal_is_complete(each.decision.game)][:MOST_GAMES]
    games = dict.fromkeys(finding.decision.game for finding in worst)
    return render(
        "review.html",
        policy=content_security_policy(),
        bot=review.sample.bot,
        worst=[(finding.decision, _mark(finding, review)) for finding in worst],
        replays=[_marked_replay(store, game, review) for game in games],
    )


def _marked_replay(store: Store, number: int, review: Review) -> dict[str, Any]:
    game = store.game(number)
    findings = {each.decision.move + 1: each for each in review.findings if each.decision.game == number}
    linked = [each.decision.move for each in review.worst if each.decision.game == number]
    replay = game_frames(game, notes_for=game.seats_of(review.sample.bot), stderr=False, linked=linked)
    for frame in replay["frames"]:
        if "seat" in frame and frame["move"] in findings:
            frame["mark"] = _mark(findings[frame["move"]], review)
    return replay


def _mark(finding: Finding, review: Review) -> str:
    return f"{finding.better} was better by {finding.cost.text(review.sample.scale)}"
