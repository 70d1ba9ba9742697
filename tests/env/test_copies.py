"""Environments that are pickled, copied, registered and run in other processes."""

import pickle
from copy import deepcopy

import gymnasium
import pytest

from arena.env import aec_env, gym_env
from tests.support import ROOT

HOUSE_RULE = ROOT / "benchmarks" / "house_rule.py"
each_way = pytest.mark.parametrize("duplicate", [deepcopy, lambda env: pickle.loads(pickle.dumps(env))])


@pytest.fixture
def house_rule(tmp_path):
    path = tmp_path / "crazy-eights.py"  # A game is named after its file.
    path.write_text(HOUSE_RULE.read_text(encoding="utf-8"), encoding="utf-8")
    return path


def last_move(request):
    return request.legal[-1]


def learners_steps(env, count):
    seen = []
    for _ in range(count):
        observation, reward, is_over, _, _ = env.step(env.action_masks().argmax())
        seen.append((observation.tobytes(), reward, is_over))
        if is_over:
            env.reset()
    return seen


def agents_steps(env, count):
    seen = []
    for agent in env.agent_iter(count):
        observed, reward, is_over, _, _ = env.last()
        seen.append((agent, observed["observation"].tobytes(), reward))
        env.step(None if is_over else observed["action_mask"].argmax())
    return seen


@each_way
def test_a_learners_copy_goes_on_alike_and_alone(duplicate, house_rule):
    for variant in ("ethiopian-crazy", house_rule):
        env = duplicate(gym_env(variant, ["builtin:counter", "builtin:random", last_move]))
        env.reset(seed=1)
        learners_steps(env, 15)
        twin = duplicate(env)
        ahead = learners_steps(twin, 100)
        assert ahead == learners_steps(env, 100) and any(is_over for *_, is_over in ahead)


@each_way
def test_a_copy_with_agents_goes_on_alike_and_alone(duplicate, house_rule):
    for variant in ("ethiopian-crazy", house_rule):
        env = duplicate(aec_env(variant, render_mode=None))
        env.reset(seed=1)
        agents_steps(env, 30)
        assert agents_steps(duplicate(env), 1000) == agents_steps(env, 1000)
        assert not env.agents


def test_it_can_be_registered(monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec(
        "Crazy-v0", "arena.env:gym_env", kwargs={"variant": "ethiopian-crazy"}
    )
    monkeypatch.setitem(gymnasium.registry, spec.id, spec)
    env = gymnasium.make(spec.id, render_mode=None)
    _, info = env.reset(seed=1)
    assert env.step(info["action_mask"].argmax())[1:3] == (0, False)
    with pytest.raises(TypeError, match="render_mode must be None, not 'rgb_array'"):
        gymnasium.make(spec.id, render_mode="rgb_array")


@pytest.mark.slow
def test_a_game_goes_on_in_spawned_processes(house_rule):
    env = gym_env(house_rule, "builtin:counter")
    env.reset(seed=1)
    learners_steps(env, 10)
    vector = gymnasium.vector.AsyncVectorEnv([lambda: env] * 2, context="spawn")
    try:
        action = env.action_masks().argmax()
        observations, *_ = vector.step([action] * 2)
        assert observations.tobytes() == env.step(action)[0].tobytes() * 2
    finally:
        vector.close()
