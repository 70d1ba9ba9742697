"""The learning environments against their peers. docs/learning.md explains the figures."""

import sys
from functools import partial

import typer

from benchmarks.speed import print_ratios, script_rate

OURS = {
    "aec_env, crazy-eights, steps": ["env_rate.py", "crazy-eights"],
    "aec_env, crazy-eights, moves": ["env_rate.py", "crazy-eights", "--moves"],
    "aec_env, ethiopian-crazy, steps": ["env_rate.py", "ethiopian-crazy"],
    "aec_env, ethiopian-crazy, moves": ["env_rate.py", "ethiopian-crazy", "--moves"],
    "gym_env, ethiopian-crazy, steps": ["env_rate.py", "ethiopian-crazy", "--gym"],
    "gym_env, ethiopian-crazy, moves": ["env_rate.py", "ethiopian-crazy", "--gym", "--moves"],
}
PEERS = {
    "RLCard with its RandomAgent": ["peers/rlcard_rate.py"],
    "RLCard in our loop": ["peers/rlcard_rate.py", "--step"],
    "OpenSpiel with observations": ["peers/openspiel_rate.py", "--observe"],
}


def main(peers: str, rounds: int = 5) -> None:
    """PEERS is a Python that has peers/requirements.txt."""
    measures = {
        name: partial(script_rate, python, *command, seconds=1)
        for python, commands in ((sys.executable, OURS), (peers, PEERS))
        for name, command in commands.items()
    }
    print_ratios(measures, [(name, peer) for name in OURS for peer in PEERS], rounds)


if __name__ == "__main__":
    typer.run(main)
