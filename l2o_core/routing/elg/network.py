"""POMO's encoder and decoder, and ELG's local policy and penalty. Matrices are [in, out], stacked by layer."""

from dataclasses import asdict

import numpy as np
import torch
from torch import Tensor, nn

from l2o_core.nn.attention import attend
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.routing.elg.recipe import HEAD_WIDTH, LOCAL_HEADS, LOCAL_WIDTH, Shape
from l2o_core.routing.elg.rollout import Decoder
from l2o_core.routing.elg.view import PLACES


def positional_encoding() -> Tensor:
    """[place, 32]: sixteen sines, then sixteen cosines."""
    angles = torch.arange(PLACES)[:, None] * 10_000 ** -(torch.arange(16) / 15)
    return torch.cat([angles.sin(), angles.cos()], dim=1)


def _instance_norm(h: Tensor, scale: Tensor, shift: Tensor) -> Tensor:
    centred = h - h.mean(dim=1, keepdim=True)
    return torch.addcmul(shift, centred, scale * ((centred * centred).mean(dim=1, keepdim=True) + 1e-5).rsqrt())


class Network(nn.Module):
    def __init__(self, shape: Shape, seed: int = 0) -> None:
        super().__init__()
        self.shape, generator = shape, torch.Generator().manual_seed(seed)
        d, layers, e, cvrp = shape.width, shape.layers, LOCAL_WIDTH, shape.kind == "cvrp"

        def draw(fan_in: float, *size: int) -> nn.Parameter:  # as `nn.Linear` starts
            return nn.Parameter((2 * torch.rand(*size, generator=generator) - 1) / fan_in**0.5)

        self.embed, self.embed_bias = draw(2 + cvrp, 2 + cvrp, d), draw(2 + cvrp, d)
        self.qkv, self.out, self.out_bias = draw(d, layers, d, 3 * d), draw(d, layers, d, d), draw(d, layers, d)
        self.up, self.up_bias = draw(d, layers, d, 4 * d), draw(d, layers, 4 * d)
        self.down, self.down_bias = draw(4 * d, layers, 4 * d, d), draw(4 * d, layers, d)
        self.scale, self.shift = nn.Parameter(torch.ones(2 * layers, d)), nn.Parameter(torch.zeros(2 * layers, d))
        self.decode = draw(d, 4 + (not cvrp), d, d)  # key, value, output, the query from the last node and the first
        self.decode_bias = draw(d, d)
        if cvrp:
            self.depot, self.depot_bias, self.load = draw(2, 2, d), draw(2, d), draw(0.1, 1, d)
            self.embed.data[2] *= 5  # the load and the small demands start loud enough to be learned from quickly
        if shape.local:
            self.local_embed, self.local_embed_bias, self.local_query = draw(3, 3, e), draw(3, e), draw(1, e)
            self.local = draw(e, 4, e, e)  # query, key, value, output
            self.local_bias = nn.Parameter(torch.zeros(e))
            self.local.data[3] /= 100  # so that it joins a trained global policy without upsetting it

    @classmethod
    def of(cls, checkpoint: Checkpoint) -> Network:
        network = cls(Shape(**checkpoint.config["shape"]))
        network.load_state_dict({name: torch.tensor(tensor) for name, tensor in checkpoint.tensors.items()})
        return network

    def checkpoint(self, dtype: type = np.float16) -> Checkpoint:
        tensors = {name: tensor.cpu().numpy().astype(dtype) for name, tensor in self.state_dict().items()}
        return Checkpoint(tensors, {"shape": asdict(self.shape), "kind": self.shape.kind}, {})

    def encode(self, inputs: Tensor) -> tuple[Tensor, ...]:
        """From [batch, node, 2 or 3]: keys, values, logit weights, logit bias and the query's two parts."""
        h, d = inputs @ self.embed + self.embed_bias, self.shape.width
        if self.shape.kind == "cvrp":
            h = torch.cat([inputs[:, :1, :2] @ self.depot + self.depot_bias, h[:, 1:]], dim=1)
        norms = list(zip(self.scale, self.shift, strict=True))
        stacks = self.qkv, self.out, self.out_bias, self.up, self.up_bias, self.down, self.down_bias
        for qkv, out, out_bias, up, up_bias, down, down_bias in zip(*stacks, strict=True):
            query, key, value = (h @ qkv).chunk(3, dim=2)
            h = _instance_norm(
                h + nn.functional.linear(attend(query, key, value, d // HEAD_WIDTH), out.T, out_bias), *norms.pop(0)
            )
            hidden = nn.functional.linear(h, up.T, up_bias).relu()
            h = _instance_norm(h + nn.functional.linear(hidden, down.T, down_bias), *norms.pop(0))
        key, value, out, last, *first = self.decode
        other = h @ first[0] if first else self.load.expand(len(h), 1, d)
        gain = self.shape.gain / d**0.5
        return h @ key, h @ value, h @ (gain * out.T), h @ (gain * self.decode_bias), h @ last, other

    def fold(self) -> tuple[Tensor, Tensor, Tensor]:
        """The local policy as `Decoder`'s three small tables.

        Its query is a constant, and each embedding is affine in three features plus a term for the position. So
        every score and logit is too, and no embedding need ever be formed.
        """
        fixed = self.local_embed_bias + positional_encoding().to(self.local.device) * self.shape.positions
        (query, key, value, out), heads = self.local, (LOCAL_HEADS, LOCAL_WIDTH // LOCAL_HEADS)
        asked = (key * (self.local_query @ query)).unflatten(1, heads).sum(dim=2) / heads[1] ** 0.5
        keys = (torch.cat([self.local_embed, fixed]) @ asked).T
        by_position = (fixed @ value).T.unflatten(0, heads)
        values = torch.cat([by_position.new_ones(LOCAL_HEADS, 4, PLACES), by_position], dim=1)
        out = out.unflatten(0, heads)
        by_feature = (self.local_embed @ value).unflatten(1, heads).transpose(0, 1) @ out
        summary = torch.cat([by_feature, self.local_bias.expand(LOCAL_HEADS, 1, -1) / LOCAL_HEADS, out], dim=1)
        return keys, values, summary.flatten(0, 1) @ torch.cat([fixed[:-3], self.local_embed]).T / LOCAL_WIDTH**0.5

    @torch.no_grad()
    def decoders(self, encoded: tuple[Tensor, ...], local: bool = True) -> list[Decoder]:
        """What `roll_out` needs, for each instance of the batch."""
        shape, (keys, values, pointers, bias, last, other) = self.shape, encoded
        local &= shape.local
        table = torch.cat([keys / HEAD_WIDTH**0.5, values, pointers, bias[..., None]], dim=2).mT
        folded = self.fold() if local else (torch.zeros(2, 2), torch.zeros(2, 2, 2), torch.zeros(2, 2))
        arrays = [part.detach().contiguous().cpu().numpy() for part in (table, last, other, *folded)]
        rules = shape.neighbours * (local or shape.penalty), local, shape.penalty, shape.clip
        return [Decoder(*own, *arrays[3:], *rules) for own in zip(*arrays[:3], strict=True)]  # type: ignore[call-arg]

    def _local_logits(self, features: Tensor, present: Tensor) -> Tensor:
        """[state, 3, place] and [state, place] to [state, place]."""
        keys, values, out = self.fold()
        scores = keys[:, :3] @ features + keys[:, 3:] + torch.where(present, 0, -1e30)[:, None]
        weights = scores.softmax(dim=2)
        pooled = torch.cat([weights @ features.mT, torch.einsum("shp,hcp->shc", weights, values[:, 3:])], dim=2)
        logits = pooled.flatten(1) @ out
        return logits + (logits[:, -3:, None] * features).sum(dim=1)

    def log_probabilities(self, encoded: tuple[Tensor, ...], states: list[Tensor], local: bool = True) -> Tensor:
        """[batch, state, node], for the fields of `States` stacked over the batch."""
        (keys, values, pointers, bias, last, other), (first, at, load, valid, listed, features) = encoded, states
        shape, rows = self.shape, torch.arange(len(at), device=at.device)[:, None]
        query = last[rows, at] + (load[..., None] * other if shape.kind == "cvrp" else other[rows, first])
        logits = torch.baddbmm(
            bias[:, None], attend(query, keys, values, shape.width // HEAD_WIDTH, valid), pointers.mT
        )
        if shape.penalty or (local and shape.local):
            near = (1 - features[:, :, 0]) * shape.penalty
            if local and shape.local:
                present = nn.functional.pad(valid, (0, 1)).gather(2, listed)
                near = near + self._local_logits(features.flatten(0, 1), present.flatten(0, 1)).view_as(near)
            logits = nn.functional.pad(logits - float(shape.penalty), (0, 1)).scatter_add(2, listed, near)[..., :-1]
        return torch.where(valid, shape.clip * logits.tanh(), -1e30).log_softmax(dim=2)
