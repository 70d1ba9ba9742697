"""One game in the replay viewer, as a piece of HTML for a notebook's cell."""

from markupsafe import Markup

from arena.results.store import StoredGame
from arena.web.frames import game_frames
from arena.web.rendering import content_security_policy, render

# A frame keeps the viewer's ids, styles and keys apart from the notebook's, and from those of other viewers.
_FRAME = Markup(
    '<iframe title="Game {}" sandbox="allow-scripts" srcdoc="{}" '
    'style="width: 100%; height: 760px; border: 0; resize: vertical"></iframe>'
)


def embedded_viewer(stored: StoredGame) -> str:
    replay = game_frames(stored, notes_for=range(stored.terms.seats))
    page = render("notebook.html", policy=content_security_policy(), replay=replay)
    return str(_FRAME.format(stored.record.game, page))
