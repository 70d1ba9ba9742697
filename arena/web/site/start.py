"""The page that takes a newcomer to a first entry, and the files that it has them fetch."""

import io
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote

import trio
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arena.classroom.handout import BOT_NAME, CONFIG_NAME, handout, has_public_rubric, usual_opponent
from arena.config import Config
from arena.errors import BadInput
from arena.games.registry import is_built_in
from arena.rubric import read_rubric
from arena.system.shell import quote_for_any_shell
from arena.web.site.context import page, site_of
from arena.web.site.wheel import build_wheel, wheel_name

_ZIP_NAME = "handout.zip"


async def start(request: Request) -> Response:
    config = _with_sound_rubric(site_of(request).config)
    game_file = config.game_file and config.game_file.name
    return await page(
        request,
        "start",
        origin=str(request.base_url).rstrip("/"),
        wheel=wheel_name(),
        config_name=CONFIG_NAME,
        bot_name=BOT_NAME,
        zip_name=_ZIP_NAME,
        has_rubric=has_public_rubric(config),
        game_file=game_file,
        game_word=game_file and quote_for_any_shell(game_file),
        game_route=game_file and f"/start/{quote(game_file)}",
        is_built_in=is_built_in(config.terms.game_type()),
        has_own_python=bool(config.python),
        rival=usual_opponent(config),
    )


async def download(request: Request) -> Response:
    site, name = site_of(request), request.path_params["name"]
    config = _with_sound_rubric(site.config)
    if name == wheel_name():
        content = await trio.to_thread.run_sync(_wheel, config.private_paths(), limiter=site.game_threads)
    elif name == _ZIP_NAME:
        content = _zipped(handout(config))
    elif name in (files := handout(config)):
        content = files[name]
    else:
        raise HTTPException(HTTPStatus.NOT_FOUND)
    return Response(
        content, media_type="application/octet-stream", headers={"Content-Disposition": "attachment"}
    )


def _with_sound_rubric(config: Config) -> Config:
    """Leaves out a rubric that has a mistake. The site gives no marks, so `arena grade` reports that."""
    try:
        read_rubric(config)
    except BadInput:
        return replace(config, grading={})
    return config


@cache
def _wheel(private: tuple[Path, ...]) -> bytes:
    return build_wheel(private)


def _zipped(files: Mapping[str, bytes]) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    return archive.getvalue()


ROUTES = [Route("/start", start), Route("/start/{name}", download)]
