"""Trains a policy for ethiopian-crazy with sb3-contrib's MaskablePPO, and saves it as a bot.

docs/learning.md says how to run it, and docs/measurements.md what came of it.
"""

import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, SupportsFloat

import gymnasium
import numpy
import torch
import typer
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor

from arena.env import gym_env
from arena_bot.encoding import parts

VARIANT = "ethiopian-crazy"
TABLES = 64
POINTS_FOR_A_REWARD_OF_ONE = 50


class PointsWon(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Rewards the margin of a hand, since a game is won on points and not on the number of hands."""

    def step(self, action: int) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, is_over, is_cut_short, info = self.env.step(action)
        if "scores" in info:
            own, other = info["scores"][info["seat"]], info["scores"][1 - info["seat"]]
            reward = (other - own) / POINTS_FOR_A_REWARD_OF_ONE
        return observation, reward, is_over, is_cut_short, info


def make_env() -> gymnasium.Env[Any, Any]:
    # An episode of one hand tells a move sooner what came of it than a whole game would.
    env = PointsWon(gym_env(VARIANT, opponents=["builtin:greedy"], rules={"target": 0}))
    # The root keeps large counts, such as the stock's, from drowning out single cards.
    return gymnasium.wrappers.TransformObservation(env, numpy.sqrt, env.observation_space)


def save_bot(model: MaskablePPO, folder: Path) -> None:
    network = [*model.policy.mlp_extractor.policy_net, model.policy.action_net]
    arrays = {}
    for number, layer in enumerate(each for each in network if isinstance(each, torch.nn.Linear)):
        arrays[f"weight{number}"] = layer.weight.detach().numpy().copy()
        arrays[f"bias{number}"] = layer.bias.detach().numpy()
    # No move of a single hand has seen a score, so these weights are still the random ones of the start.
    arrays["weight0"][:, parts(VARIANT, 2)["scores"]] = 0
    numpy.savez(folder / "policy.npz", **arrays)
    shutil.copy(Path(__file__).with_name("bot.py"), folder / "main.py")


def main(
    folder: Annotated[Path, typer.Argument(help="A new folder for the bot.")],
    steps: int = 2_000_000,
    seed: int = 1,
) -> None:
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise typer.BadParameter(f"cannot make the folder {folder}: {error.strerror}") from None
    torch.set_num_threads(1)  # A network this small gains nothing from more.
    model = MaskablePPO(
        "MlpPolicy",
        VecMonitor(DummyVecEnv([make_env] * TABLES)),
        learning_rate=lambda share_left: 1e-3 * max(share_left, 0),
        n_steps=64,
        batch_size=512,
        n_epochs=3,
        gamma=1,
        gae_lambda=0.8,
        ent_coef=0.01,
        policy_kwargs={"net_arch": [128, 128], "activation_fn": torch.nn.ReLU},
        stats_window_size=20_000,
        seed=seed,
        device="cpu",
        verbose=1,
    )
    with suppress(KeyboardInterrupt):  # Ctrl-C saves the policy as it is.
        model.learn(steps, log_interval=10)
    save_bot(model, folder)
    print(f"Wrote {folder}, after {model.num_timesteps:,} steps and {time.process_time():.0f} s of CPU time.")


if __name__ == "__main__":
    typer.run(main)
