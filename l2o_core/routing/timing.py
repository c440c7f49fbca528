"""The functions behind the speed benchmark's routing cells. Rivals are timed one after another in one process."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from l2o_core.errors import requiring_benchmark
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.routing import benchmarks
from l2o_core.routing.elg.network import Network
from l2o_core.routing.elg.recipe import HEAD_WIDTH, published, shapes
from l2o_core.routing.elg.training import ElgTrainer
from l2o_core.routing.generator import TEST_STREAM, classic
from l2o_core.routing.instance import Instance
from l2o_core.routing.runs import timed
from l2o_core.workbook.cells import Outcome
from l2o_core.workbook.footprint import cpu_timed, first_process, fresh_process

_SOLVE = """
import numpy as np
from l2o_core.routing import solve
from l2o_core.routing.generator import TEST_STREAM, varied
solve(varied("cvrp", {size}, np.random.default_rng((TEST_STREAM, {seed}))))
"""


def rl4co_pomo(network: Network, size: int, starts: int) -> Any:
    """rl4co's POMO for the CVRP with our network's weights, so that both make the same choices."""
    with requiring_benchmark():
        from rl4co.envs import CVRPEnv
        from rl4co.models import POMO
    shape, d = network.shape, network.shape.width
    sizes = {
        "embed_dim": d,
        "num_heads": d // HEAD_WIDTH,
        "num_encoder_layers": shape.layers,
        "feedforward_hidden": 4 * d,
    }
    environment = CVRPEnv(generator_params={"num_loc": size, "capacity": 50}, check_solution=False)
    with warnings.catch_warnings(action="ignore"):  # about what a Lightning checkpoint would hold
        pomo = POMO(environment, policy_kwargs={**sizes, "out_bias_pointer_attn": True}, num_starts=starts)
    key, value, out, last = network.decode
    maps = {
        "encoder.init_embedding.init_embed": (network.embed.T, network.embed_bias),
        "encoder.init_embedding.init_embed_depot": (network.depot.T, network.depot_bias),
        "decoder.context_embedding.project_context": (torch.cat([last, network.load]).T,),
        "decoder.pointer.project_out": (out.T, network.decode_bias),
        "decoder.project_node_embeddings": (torch.cat([key.T, value.T, shape.gain * torch.eye(d)]),),
        "decoder.project_fixed_context": (torch.zeros(d, d),),  # POMO does not use it
    }
    for i in range(shape.layers):
        parts = {
            "0.module.Wqkv": (network.qkv[i].T, torch.zeros(3 * d)),
            "0.module.out_proj": (network.out[i].T, network.out_bias[i]),
            "1.normalizer": (network.scale[2 * i], network.shift[2 * i]),
            "2.module.lins.0": (network.up[i].T, network.up_bias[i]),
            "2.module.lins.1": (network.down[i].T, network.down_bias[i]),
            "3.normalizer": (network.scale[2 * i + 1], network.shift[2 * i + 1]),
        }
        maps |= {f"encoder.net.layers.{i}.{name}": part for name, part in parts.items()}
    state = {
        f"{name}.{role}": tensor
        for name, part in maps.items()
        for role, tensor in zip(("weight", "bias"), part, strict=False)
    }
    pomo.policy.load_state_dict(state)
    return pomo


@torch.inference_mode()
def rl4co_cost(pomo: Any, instance: Instance) -> float:
    """The best of its greedy rollouts on the eight symmetries."""
    from tensordict import TensorDict

    xy, demand = (
        torch.tensor(part[None], dtype=torch.float32) for part in (instance.xy, instance.demand / instance.capacity)
    )
    batch = pomo.augment(
        pomo.env.reset(TensorDict({"depot": xy[:, 0], "locs": xy[:, 1:], "demand": demand[:, 1:]}, [1]))
    )
    return -float(pomo.policy(batch, pomo.env, phase="test", num_starts=pomo.num_starts)["reward"].max())


def pomo_inference(problem: str, seed: int, size: int, starts: int, warm_ups: int, model: Checkpoint | None) -> Outcome:
    """Seconds for one uniform instance. Without a `model`, the network is of the published size and untrained."""
    torch.set_num_threads(1)
    network, rng = (
        Network.of(model) if model else Network(shapes("cvrp")["pomo"], seed),
        np.random.default_rng((TEST_STREAM, seed)),
    )
    instance, pomo = classic("cvrp", size, rng), rl4co_pomo(network, size, starts)
    for _ in range(warm_ups):  # rl4co pays a one-off cost that a smaller instance does not set off
        rl4co_cost(pomo, instance)
    _, ours = timed("pomo", instance, seed, model=network.checkpoint(np.float32), starts=starts, scaling="none")
    return Outcome({"ours_s": ours, "rl4co_s": cpu_timed(lambda: rl4co_cost(pomo, instance))[1]})


def pomo_training(problem: str, seed: int, size: int, batch: int, steps: int) -> Outcome:
    """Seconds per instance of REINFORCE at the published size, from equal weights, with a rollout from every node."""
    torch.set_num_threads(1)
    recipe = replace(published(shapes("cvrp")["pomo"]), size=size, starts=size, batch=batch, seed=seed)
    pomo = rl4co_pomo(Network(recipe.shape, seed), size, size)
    pomo.log_metrics = lambda *_, **__: {}  # it would need a Lightning trainer
    optimizer = torch.optim.Adam(pomo.policy.parameters(), recipe.learning_rate)

    def theirs() -> None:
        pomo.shared_step(pomo.env.generator(batch), 0, "train")["loss"].backward()
        optimizer.step()
        optimizer.zero_grad()

    rivals = {"ours_s": ElgTrainer(recipe).advance, "rl4co_s": theirs}
    return Outcome(
        {name: sum([cpu_timed(step)[1] for _ in range(1 + steps)][1:]) / steps / batch for name, step in rivals.items()}
    )


def elg_protocol(problem: str, seed: int, data: str, starts: int, model: Checkpoint) -> Outcome:
    """Seconds of ELG's test protocol with `model`, and with an untrained network of the published size."""
    models = {"shipped_s": model, "published_size_s": Network(shapes("cvrp")["elg"], seed).checkpoint()}
    instance = benchmarks.instance(problem)
    return Outcome({name: timed("elg", instance, seed, model=one, starts=starts)[1] for name, one in models.items()})


def plus_footprint(problem: str, seed: int, size: int, cold: bool) -> Outcome:
    """What a new process pays for `solve` with its defaults, from the kernel cache and, if `cold`, without."""
    code, metrics = _SOLVE.format(size=size, seed=seed), {}
    if cold:
        metrics["first_s"] = first_process(code)
    fresh_process(_SOLVE.format(size=10, seed=seed))
    metrics["later_s"], metrics["later_mb"] = fresh_process(code)
    return Outcome(metrics)
