"""The one attention block."""

from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention


def attend(
    query: Tensor, key: Tensor, value: Tensor, heads: int, allowed: Tensor | None = None, causal: bool = False
) -> Tensor:
    """Attention on [batch, item, width], with heads as consecutive channels. `allowed` is [batch, query, key]."""
    query, key, value = (part.unflatten(2, (heads, -1)).transpose(1, 2) for part in (query, key, value))
    mask = None if allowed is None else allowed[:, None]
    return scaled_dot_product_attention(query, key, value, mask, is_causal=causal).transpose(1, 2).flatten(2)
